"""A run on disk: JSON and safetensors, so that opening one executes nothing."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, Self

import numpy as np
import safetensors.numpy
from pydantic import Field, ValidationError

from curate.curation.files import sha256
from curate.curation.release import Release
from curate.modeling.catalogue import Recipe
from curate.modeling.evaluation.fitting import Fitted
from curate.modeling.evaluation.paired import Difference
from curate.modeling.evaluation.scores import Estimate
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.evaluation.summary import Data, Result
from curate.schemas import CurateError, DeidentifySettings, check_format, invalid
from curate.schemas import Model as Frozen

RUN_FORMAT: Final = 1
RECORD, WEIGHTS, REPORT, CARD, HELD_OUT = (
    "run.json",
    "model.safetensors",
    "report.html",
    "card.md",
    "held_out.csv",
)
_STATE = "model/"


class Source(Frozen):
    """The release that a run was trained on."""

    name: str
    version: str
    checksum: str
    synthetic: bool
    deidentify: DeidentifySettings

    @classmethod
    def of(cls, release: Release) -> Self:
        return cls(checksum=release.checksum, **release.manifest.model_dump(include=set(cls.model_fields)))


class Screening(Frozen):
    """How well "this level or higher" is found, and what that would mean at the run's base rate."""

    level: str
    sensitivity: float | None
    specificity: float | None
    positive_predictive_value: float | None


class RunRecord(Data, Result):
    """`run.json`, which is also what `curate train --json` prints."""

    format_version: int = RUN_FORMAT
    task: str
    task_settings: dict[str, Any]
    levels: tuple[str, ...]
    release: Source
    protocol: Protocol
    splits: int
    floors: dict[str, dict[str, Estimate]]
    differences: list[Difference]
    floors_not_beaten: dict[str, list[str]] = Field(description="For each metric.")
    base_rate: float
    screening: list[Screening]
    weights_checksum: str


@dataclass(frozen=True)
class Run:
    """An open run."""

    path: Path
    record: RunRecord

    def load(self) -> Fitted:
        """The saved model, ready to predict."""
        record, weights = self.record, self.path / WEIGHTS
        if not weights.is_file() or sha256(weights) != record.weights_checksum:
            raise CurateError(
                f"{weights} is missing or has changed. Restore the run from a copy, or train again."
            )
        arrays = safetensors.numpy.load_file(weights)
        model = Recipe.parse(record.model, record.settings).new(record.levels, record.protocol.seed)
        model.state = {name.removeprefix(_STATE): a for name, a in arrays.items() if name.startswith(_STATE)}
        return Fitted(model, arrays.get("calibration"))


def save_weights(fitted: Fitted, folder: Path) -> str:
    """Write a model's state and calibration, and return the file's checksum."""
    arrays = {_STATE + name: array for name, array in fitted.model.state.items()}
    if fitted.calibration is not None:
        arrays["calibration"] = fitted.calibration
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    (folder / WEIGHTS).write_bytes(safetensors.numpy.save(contiguous))
    return sha256(folder / WEIGHTS)


def open_run(path: str | Path) -> Run:
    """Open the folder that `train` wrote."""
    file = Path(path) / RECORD
    if not file.is_file():
        raise CurateError(f"{path} is not a run: it has no {RECORD}. Make one with `curate train`.")
    try:
        fields = json.loads(file.read_bytes())
        check_format(file, fields.get("format_version"), RUN_FORMAT)
        return Run(Path(path), RunRecord.model_validate(fields))
    except ValidationError as error:
        raise invalid(file, error) from None
    except (ValueError, AttributeError, RecursionError):
        raise CurateError(f"{file} is damaged. Restore the run from a copy, or train again.") from None
