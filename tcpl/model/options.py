"""Settings of the two training stages."""

from typing import Literal

from pydantic import BaseModel, Field

Recipe = Literal["default"]


class PretrainOptions(BaseModel, extra="forbid", frozen=True):
    tokens: int = Field(default=150_000, ge=0, description="Tokens to read, over both tasks. 0 skips the stage.")
    layers: int = Field(default=2, ge=1, description="How many of the encoder's top layers learn.")
    learning_rate: float = Field(default=5e-5, gt=0)


class TrainOptions(BaseModel, extra="forbid", frozen=True):
    max_steps: int = Field(default=600, ge=1, description="Training stops here, or when validation stops improving.")
    text_learning_rate: float = Field(default=2e-5, gt=0)
    graph_learning_rate: float = Field(default=3e-3, gt=0)
    eta: float = Field(default=0.9, gt=0, le=1, description="Weight of BCE; the TransE hinge gets the rest.")
    margin: float = Field(default=1.0, gt=0, description="Margin of the TransE hinge.")
    dimensions: int = Field(default=64, ge=2, description="Size of the R-GCN's vectors.")
