"""The ordered scale that a task predicts, and a release's labels placed on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from curate.curation.release import Release
from curate.modeling.examples import UNLABELLED, PostLabels
from curate.modeling.tasks.base import TaskSettings
from curate.schemas import SET_SEPARATOR, CurateError, Question, Scheme, Unit


class ScaleSettings(TaskSettings):
    """Which question is predicted, and how finely."""

    question: str | None = Field(default=None, description="By default, the scheme's first ordinal question.")
    levels: int | None = Field(default=None, ge=2, description="Merge the scale to this many levels.")


@dataclass(frozen=True)
class Scale:
    """A question's levels after merging, and the place of each original level. Off-scale levels have none."""

    question: Question
    levels: tuple[str, ...]
    places: dict[str, int]

    @classmethod
    def of(cls, scheme: Scheme, settings: ScaleSettings) -> Self:
        """Merge as Lee et al. do: what lies below `indicator` joins it, and then the highest levels join."""
        question = scheme.question(settings.question) if settings.question else scheme.risk
        names = question.scale
        if question.kind == "set" or (question.kind == "nominal" and len(names) > 2):
            raise CurateError(
                f"Models predict an ordered scale, and the question '{question.name}' is not ordinal. "
                "Name another with --set question=NAME."
            )
        count = settings.levels or len(names)
        if count > len(names):
            raise CurateError(f"--levels is {count}, but '{question.name}' has only {len(names)} levels.")
        below = min(names.index("indicator"), len(names) - count) if "indicator" in names else 0
        places = {name: min(max(at - below, 0), count - 1) for at, name in enumerate(names)}
        merged = ("+".join(name for name in names if places[name] == place) for place in range(count))
        return cls(question, tuple(merged), places)

    def place(self, release: Release, unit: Unit, items: pd.Series) -> np.ndarray:
        """Each item's place on the scale, or `UNLABELLED`."""
        values = release.values(unit, self.question.name).reindex(items)
        return values.map(self.places).astype(float).fillna(UNLABELLED).to_numpy(dtype=np.int64)

    def post_labels(self, release: Release, ids: pd.Series) -> PostLabels:
        """The posts' own levels, and their answers to each other question that has any."""
        questions, columns = [], []
        for question in release.scheme.asked_of("post"):
            values = release.values("post", question.name).reindex(ids)
            if question.name != self.question.name and values.notna().any():
                questions.append(question)
                members = {
                    value: value.split(SET_SEPARATOR) if question.kind == "set" else [value]
                    for value in values.dropna().unique()
                }
                columns += [
                    values.map({value: float(name in held) for value, held in members.items()}).to_numpy(
                        float
                    )
                    for name in question.names
                ]
        symptoms = np.array(columns, dtype=np.float32).reshape(len(columns), len(ids)).T
        return PostLabels(self.place(release, "post", ids), symptoms, tuple(questions))
