"""Settings of publishing."""

from pydantic import BaseModel, Field


class PublishOptions(BaseModel, extra="forbid", frozen=True):
    min_score: float = Field(default=0.5, ge=0, le=1, description="Pairs that score lower are not published.")
    max_prerequisites: int = Field(default=3, ge=1, description="The most predicted edges into one concept.")
