"""The resource-concept graph as plain tables. Neo4j is loaded from one of these, and a snapshot reads one back."""

from dataclasses import dataclass
from typing import NamedTuple

from tcpl.ingest.catalog import Course, Order, Resource, Skipped


class Concept(NamedTuple):
    id: str
    name: str
    aliases: list[str]


class Mention(NamedTuple):
    resource: str
    concept: str
    times: int
    first_seconds: float | None
    teaches: bool


class Similarity(NamedTuple):
    resource: str
    other: str
    score: float


class Label(NamedTuple):
    """A curated edge or, where `holds` is false, a rejection."""

    prerequisite: str
    concept: str
    holds: bool


class Passage(NamedTuple):
    """About half a minute of speech. Passages are in teaching order, and are never stored in Neo4j."""

    resource: str
    text: str
    concepts: list[str]  # one id for each mention


class Prediction(NamedTuple):
    prerequisite: str
    concept: str
    score: float


@dataclass
class Extraction:
    concepts: list[Concept]  # the user's first, then best first
    mentions: list[Mention]
    passages: list[Passage]
    labels: list[Label]
    stranded: list[Label]  # rows that name a concept no longer listed; what they loaded before is kept
    skipped: list[Skipped]


@dataclass
class Graph:
    courses: list[Course]
    resources: list[Resource]
    concepts: list[Concept]
    mentions: list[Mention]
    resource_order: list[Order]
    course_order: list[Order]
    similarities: list[Similarity]
    labels: list[Label]
    passages: list[Passage]

    def canonical(self) -> "Graph":
        """In one fixed order, so that the same graph trains the same model wherever it was read from."""
        return Graph(
            courses=sorted(self.courses),
            resources=sorted(self.resources, key=lambda r: (r.course or "", r.position or 0, r.id)),
            concepts=sorted(self.concepts),
            mentions=sorted(self.mentions),
            resource_order=sorted(set(self.resource_order)),
            course_order=sorted(set(self.course_order)),
            similarities=sorted(self.similarities),
            labels=sorted(set(self.labels)),
            passages=self.passages,
        )
