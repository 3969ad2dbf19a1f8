"""Bytes to text."""

import unicodedata

from charset_normalizer import from_bytes


class Unreadable(Exception):
    """A file, or a row of a table, cannot be used. The message says why."""


def decode(data: bytes) -> str:
    """The text, with Unix line ends and accents composed."""
    # Only the encodings that English is saved in: given more choice, short files are misjudged.
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, enable_fallback=False).best()
    if match is None or "\0" in (text := str(match)):
        raise Unreadable("it is not text in UTF-8, UTF-16 or Windows-1252")
    return unicodedata.normalize("NFC", text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n"))
