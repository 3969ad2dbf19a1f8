"""Bytes to text."""

import unicodedata

from bs4 import UnicodeDammit


class Unreadable(Exception):
    """A file, or a row of a table, cannot be used. The message says why."""


def decode(data: bytes) -> str:
    """The text, with Unix line ends, plain spaces and accents composed."""
    # A byte-order mark, or else these two in turn. Statistical guessing misreads UTF-8 that mixes scripts.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise Unreadable("it holds zero bytes, so it is not plain text")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").replace("\ufeff", "")
    return unicodedata.normalize("NFC", text)
