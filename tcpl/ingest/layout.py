"""What a file's path says: its course, its title, its role and its place in the order."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from natsort import natsort_keygen

_PART = re.compile(
    r"(week|wk|module|unit|chapter|ch|part|section|lecture|lec|lesson|session|day|topic)[\W_]*\d.*"
    r"|\d+[a-z]?|captions|subtitles|transcripts|videos|lectures|notes|slides|docs",
    re.IGNORECASE,
)
_DESCRIPTION = re.compile(r"(course[\W_]*)?(description|about|syllabus|overview|readme|index)|course", re.IGNORECASE)
_LEGAL = re.compile(r"(licen[cs]e|copying|notice)s?", re.IGNORECASE)
_LANGUAGE_TAG = re.compile(r"\.en(-\w+)?$", re.IGNORECASE)
_WORD = re.compile(r"\d+[a-z]?(?![a-z])|\d+|[^\W\d_]+")
_natural = natsort_keygen()


def is_hidden(path: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.split("/"))


def is_description(path: str) -> bool:
    return bool(_DESCRIPTION.fullmatch(PurePosixPath(path).stem))


def is_legal(path: str) -> bool:
    return bool(_LEGAL.fullmatch(PurePosixPath(path).stem))


def title_of(path: str) -> str:
    stem = _LANGUAGE_TAG.sub("", PurePosixPath(path).stem)
    title = " ".join((stem if " " in stem else re.sub(r"[-_]+", " ", stem)).split())
    return title[:1].upper() + title[1:]


def without_suffix(path: str) -> str:
    return path.removesuffix(PurePosixPath(path).suffix)


def order_key(name: str) -> list[Any]:
    """2 before 10, and 24 before 24b, whatever the letter case or the marks between words."""
    return [[_natural(word) for word in _WORD.findall(part)] for part in name.casefold().split("/")]


def courses_of(paths: Collection[str], catalog: str) -> dict[str, str | None]:
    """Each path's course. A sub-folder is a course, unless it is named as a part of one, such as `week2`.

    None marks a description at the root of several courses, which belongs to none of them.
    """

    def course(path: str) -> str:
        top, _, rest = path.partition("/")
        return top if rest and not _PART.fullmatch(top) else catalog

    found = {course(path) for path in paths if "/" in path or not is_description(path)}
    if len(found) <= 1:
        return dict.fromkeys(paths, found.pop() if found and all("/" in path for path in paths) else catalog)
    return {path: course(path) if course(path) in found else None for path in paths}
