"""One model's evaluation as plain data, and what a reader needs to know of its examples."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field

from curate.modeling.catalogue import Recipe
from curate.modeling.evaluation.held_out import HeldOut
from curate.modeling.evaluation.paired import Difference
from curate.modeling.evaluation.scores import Estimate, Scores, score, score_symptoms
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.examples import Examples
from curate.schemas import Model as Frozen

_VERDICT_METRICS = {"qwk": "QWK", "macro_f1": "macro F1", "weighted_f1": "weighted F1"}


class Data(Frozen):
    """The examples, in numbers."""

    examples: int
    clusters: int
    level_counts: dict[str, int]
    counts: dict[str, int] = Field(description="What the task left out or noticed.")
    warnings: tuple[str, ...]

    @classmethod
    def describing(cls, examples: Examples, protocol: Protocol) -> Self:
        sizes = dict(
            zip(examples.levels, np.bincount(examples.y, minlength=len(examples.levels)), strict=True)
        )
        rare = [
            f"The level '{name}' is found in {found} independent authors or posts, too few to judge its scores."
            for at, name in enumerate(examples.levels)
            if (found := len(np.unique(examples.clusters[examples.y == at]))) < protocol.folds
        ]
        return cls(
            examples=len(examples),
            clusters=examples.table["cluster"].nunique(),
            level_counts={name: int(size) for name, size in sizes.items()},
            counts={reason: int(count) for reason, count in examples.counts.items() if count},
            warnings=(*examples.warnings, *rare),
        )


class Result(Frozen):
    """One model's scores on held-out authors. A model of symptoms alone has no `metrics`."""

    model: str
    settings: dict[str, Any]
    metrics: dict[str, Estimate]
    per_level: dict[str, dict[str, Estimate]]
    symptoms: Scores | None
    lacks: str = Field(description="What the model could not use in these data.")
    searched: list[dict[str, Any]] = Field(description="The settings that each fold's search chose.")

    @classmethod
    def of(cls, recipe: Recipe, examples: Examples, results: Sequence[HeldOut], protocol: Protocol) -> Self:
        model = recipe.new(examples.levels, protocol.seed)
        scores = score(examples, results, protocol) if model.predicts_risk else Scores(metrics={}, levels={})
        return cls(
            model=recipe.name,
            settings=recipe.settings.model_dump(mode="json"),
            metrics=scores.metrics,
            per_level=scores.levels,
            symptoms=score_symptoms(examples, results, protocol),
            lacks=model.lacks(examples),
            searched=[dict(result.chosen) for result in results if result.chosen],
        )


def floors_not_beaten(
    model: str, floors: Sequence[str], differences: Sequence[Difference]
) -> dict[str, list[str]]:
    """For each metric, the floors that a model is not ahead of by more than chance explains."""
    found: dict[str, list[str]] = {}
    for test in differences:
        if test.model == model and test.other in floors and not test.beats:
            found.setdefault(test.metric, []).append(test.other)
    return found


def verdict(model: str, missed: Mapping[str, Sequence[str]]) -> str:
    """`floors_not_beaten`, in plain words."""
    if not missed:
        return f"{model} beats every floor on {', '.join(_VERDICT_METRICS.values())}."
    parts = (f"{', '.join(floors)} on {_VERDICT_METRICS[metric]}" for metric, floors in missed.items())
    return f"{model} does not beat these floors by more than chance explains: {'; '.join(parts)}."
