"""Settings of concept extraction."""

from pydantic import BaseModel, Field


class ConceptOptions(BaseModel, extra="forbid", frozen=True):
    max_concepts: int | None = Field(
        default=None, ge=1, description="How many concepts to extract. Left empty, it follows the amount of text."
    )
    add_extracted: bool = Field(default=False, description="Extract concepts even when concepts.csv lists some.")
    pipeline: str | None = Field(
        default=None, description="An installed spaCy pipeline whose tagger decides which words are nouns."
    )
