"""A comparison as plain data: `comparison.json`."""

from typing import Any, Final

from pydantic import Field

from curate.modeling.evaluation.paired import Difference
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.evaluation.summary import Data, Result
from curate.modeling.runs.folder import Source
from curate.schemas import Model as Frozen

COMPARISON_FORMAT: Final = 1


class Variant(Data):
    """Every model's result at one combination of the varied settings."""

    varied: dict[str, Any]
    task_settings: dict[str, Any]
    splits: int
    models: dict[str, Result]
    floors: dict[str, Result]
    seconds: dict[str, float] = Field(description="Each model's time over all the splits.")
    differences: list[Difference]
    floors_not_beaten: dict[str, dict[str, list[str]]] = Field(description="For each model and metric.")

    @property
    def name(self) -> str:
        """The varied settings, as a heading."""
        return ", ".join(
            f"{name} {'unset' if value is None else value}" for name, value in self.varied.items()
        )


class Comparison(Frozen):
    """The first model is the one against which the others are tested."""

    format_version: int = COMPARISON_FORMAT
    task: str
    release: Source
    protocol: Protocol
    variants: list[Variant]
