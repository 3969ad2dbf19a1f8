"""What a catalog holds, once read."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal["video", "document", "description"]


class Course(NamedTuple):
    id: str
    title: str
    description: str


class Resource(NamedTuple):
    id: str
    course: str | None
    position: int | None  # from 1 within the course; None where the resource has no place in the teaching order
    title: str
    kind: Kind
    uri: str


class Text(NamedTuple):
    """A resource's words. Cue `i` starts at character `cue_offsets[i]` and second `cue_seconds[i]`."""

    resource: str
    text: str
    cue_offsets: list[int]
    cue_seconds: list[float]


class Order(NamedTuple):
    """The ids of two resources, or of two courses."""

    earlier: str
    later: str


class Term(NamedTuple):
    """A row of concepts.csv."""

    name: str
    aliases: list[str]


class KnownPair(NamedTuple):
    """A row of prerequisites.csv, with names as written there."""

    prerequisite: str
    concept: str
    holds: bool
    where: str


class GivenCount(NamedTuple):
    """A row of mentions.csv."""

    resource: str
    concept: str
    times: int
    where: str


class Table(NamedTuple):
    name: str


class Skipped(NamedTuple):
    path: str  # a file, or a file and a row
    reason: str


@dataclass
class Catalog:
    """Resources are in teaching order, and `texts` has one entry for each."""

    courses: list[Course] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    resource_order: list[Order] = field(default_factory=list)
    course_order: list[Order] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)  # those of the five that are present
    terms: list[Term] = field(default_factory=list)
    known_pairs: list[KnownPair] = field(default_factory=list)
    given_counts: list[GivenCount] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
