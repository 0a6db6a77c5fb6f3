"""The choices that a measurement of agreement leaves to its user."""

from typing import Literal

from pydantic import Field

from curate.schemas import Model

Measurement = Literal["nominal", "ordinal", "interval", "ratio", "masi", "jaccard"]
Repeats = Literal["first", "last"]


class AgreementSettings(Model):
    """How to measure. The same settings and ratings give the same result, in whatever order the rows come."""

    levels: dict[str, Measurement] = Field(
        default={}, description="A question's level of measurement, where it is not that of its kind."
    )
    repeats: Repeats | None = Field(
        default=None, description="Which of a rater's conflicting ratings counts."
    )
    experts: tuple[str, ...] = Field(default=(), description="Raters to compare with the team's labels.")
    resamples: int = Field(default=1000, ge=100, le=100_000)
    seed: int = Field(default=0, ge=0)
    width: float = Field(default=0.1, gt=0, description="The width of interval to plan more items for.")
    top: int = Field(default=10, ge=0, description="How many disputed items and suspect labels to list.")
