"""Finds what must be learned before what in a course catalog."""
