"""Faults that are reported as one message, with no traceback."""


class TcplError(Exception):
    """Something the user can put right. The message gives the value, the reason and the next step."""


class Unavailable(TcplError):
    """A service did not answer. The flow retries these, and only these."""
