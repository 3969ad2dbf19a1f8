"""SRT, WebVTT and SBV. All three are a timing line followed by words, so one tolerant grammar reads them."""

import html
import re
from typing import NamedTuple

from tcpl.ingest.decoding import Unreadable

SUFFIXES = (".vtt", ".webvtt", ".srt", ".sbv")

_TIME = r"(?:(\d{1,4}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,9}))?"
_TIMING = re.compile(rf"\s*{_TIME}\s*(?:-{{1,2}}>\s*{_TIME}.*|,\s*{_TIME}\s*)")
_DAMAGED_TIMING = re.compile(r"\d:\d\d.{0,20}-->|-->.{0,20}\d:\d\d")
_SIDE_BLOCK = re.compile(r"NOTE(\s|$)|(STYLE|REGION|WEBVTT)\s*$")
# Only the tags that the formats define, so that "n < 5 and k > 2" and "List<int>" stay.
_TAG = re.compile(
    r"</?(?:[biuc]|ruby|rt)(?:\.[\w.-]+)?>|<(?:v|lang|font|span)[ .][^<>]{0,200}>|</(?:v|lang|font|span)>"
    r"|<\d[\d:.]+>|\{\\[^{}]{0,80}\}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w+;")
# A bracket that touches a word, or holds a short name or a number, is an index: a[i], [x], [1, 2].
_SOUND = re.compile(r"(?<![\w\])])\[[A-Za-z][A-Za-z' -]{3,60}\]|\((?i:laughter|laughs|applause|music|inaudible)\)|[♪♫]")
_SPEAKER = re.compile(r"^(?:>>+\s*)?(?:[A-Z][A-Z.'-]{3,}(?: [A-Z\d][A-Z.'-]*){0,3}:(?:\s+|$))?")


class Cue(NamedTuple):
    seconds: float
    text: str


class Captions(NamedTuple):
    cues: list[Cue]
    damaged_lines: list[int]  # timing lines that could not be read; their words join the cue before


def parse_captions(text: str) -> Captions:
    blocks, damaged = _blocks(text)
    if not blocks:
        raise Unreadable("it has no SRT, WebVTT or SBV cue" if text.strip() else "it is empty")
    cues = []
    shown: list[str] = []
    for seconds, raw_lines in blocks:
        lines = [line for line in map(_spoken, raw_lines) if line]
        if words := " ".join(lines[_carried_over(shown, lines) :]):
            cues.append(Cue(seconds, words))
        shown = lines or shown
    if not cues:
        raise Unreadable("its cues hold no speech")
    return Captions(cues, damaged)


def _blocks(text: str) -> tuple[list[tuple[float, list[str]]], list[int]]:
    """Each cue's start and lines, without cue numbers, identifiers and comments."""
    lines = text.split("\n")
    timings = [_TIMING.fullmatch(line) for line in lines]
    starts = [bool(timing or _DAMAGED_TIMING.search(line)) for timing, line in zip(timings, lines, strict=True)]
    is_vtt = text.lstrip().startswith("WEBVTT")
    blocks: list[tuple[float, list[str]]] = []
    damaged = []
    in_side_block = False
    for index, (line, timing) in enumerate(zip(lines, timings, strict=True)):
        after_gap = index == 0 or not lines[index - 1].strip()
        if timing:
            hours, minutes, seconds, fraction = timing.groups("0")[:4]
            blocks.append((int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}"), []))
            in_side_block = False
        elif starts[index]:
            damaged.append(index + 1)
            blocks = blocks or [(0.0, [])]
        elif not line.strip():
            in_side_block = False
        elif in_side_block or (is_vtt and after_gap and _SIDE_BLOCK.match(line)):
            in_side_block = True
        elif blocks:
            before_timing = index + 1 < len(lines) and starts[index + 1]
            is_number = line.strip().isdigit() and not starts[index - 1]
            if not (before_timing and (is_number or (is_vtt and after_gap))):
                blocks[-1][1].append(line)
    return blocks, damaged


def _spoken(line: str) -> str:
    line = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub("", line.replace("[br]", " ")))
    return " ".join(_SOUND.sub(" ", _SPEAKER.sub("", line.strip())).split())


def _carried_over(shown: list[str], lines: list[str]) -> int:
    """How many lines only stay on screen from the cue before, as they do in automatic captions."""
    for count in range(min(len(shown), len(lines), 3), 0, -1):
        if shown[-count:] == lines[:count]:
            return count
    return 0
