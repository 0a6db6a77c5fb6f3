"""Fitting one model on one training fold: the search, the validation authors and the calibration."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from curate.modeling.catalogue import Recipe
from curate.modeling.evaluation.calibration import calibrated, fit_calibration
from curate.modeling.evaluation.metrics import from_confusion
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.examples import Examples
from curate.modeling.models.base import Model
from curate.modeling.progress import steps
from curate.schemas import CurateError

#: The values to try for each setting.
Search = Mapping[str, Sequence[Any]]
_LARGEST_GRID = 100_000


@dataclass(frozen=True)
class Fitted:
    """A fitted model, its calibration, and the settings that a search chose."""

    model: Model
    calibration: np.ndarray | None
    chosen: Mapping[str, Any] = field(default_factory=dict)

    def predict(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Each example's label, as a place in the levels, and its calibrated probabilities."""
        raw = _raw(self.model, examples)
        return self.model.decide(raw), raw if self.calibration is None else calibrated(raw, self.calibration)


def candidates(recipe: Recipe, search: Search, protocol: Protocol) -> list[dict[str, Any]]:
    """The settings that a search tries: its whole grid, or a seeded sample of `protocol.trials` points."""
    names, sizes = list(search), [len(values) for values in search.values()]
    if not all(sizes):
        raise CurateError("Give each searched setting some values, as in --search hidden=16,32.")
    grid = list(itertools.islice(itertools.product(*search.values()), _LARGEST_GRID + 1))
    if len(grid) > _LARGEST_GRID:
        raise CurateError(f"The search has more than {_LARGEST_GRID:,} points. Give it fewer values.")
    picked = sorted(np.random.default_rng(protocol.seed).permutation(len(grid))[: protocol.trials])
    points = [dict(zip(names, grid[at], strict=True)) for at in picked]
    return [recipe.changed(point).settings.model_dump(include=set(names)) for point in points]


def fit(recipe: Recipe, examples: Examples, protocol: Protocol, search: Search | None = None) -> Fitted:
    """Fit on `examples` alone. A search keeps the settings with the best macro F1 on validation authors."""
    kind, levels = recipe.kind, examples.levels

    def fitted(settings: Mapping[str, Any], train: Examples, validation: Examples | None = None) -> Model:
        model = recipe.changed(settings).new(levels, protocol.seed)
        model.fit(train, validation if kind.stops_early else None)
        return model

    if kind.self_calibrating and not search:
        return Fitted(fitted({}, examples), None)
    train, validation = protocol.hold_back(examples)
    best = None
    for settings in steps(candidates(recipe, search or {}, protocol), "Search"):
        model = fitted(settings, train, validation)
        raw = _raw(model, validation)
        confusion = np.zeros((len(levels), len(levels)))
        np.add.at(confusion, (validation.y, model.decide(raw)), 1)
        merit = (
            from_confusion(confusion)["macro_f1"] if model.predicts_risk else -min(v for _, v in model.curve)
        )
        if best is None or merit > best[0]:
            best = (merit, settings, model, raw)
    if best is None:
        raise ValueError("A search has at least one candidate.")
    _, settings, model, raw = best
    shares = (np.bincount(examples.y, minlength=len(levels)) + 0.5) / (len(examples) + len(levels) / 2)
    calibration = (
        None if kind.self_calibrating else fit_calibration(raw, validation.y, validation.clusters, shares)
    )
    return Fitted(model if kind.stops_early else fitted(settings, examples), calibration, settings)


def _raw(model: Model, examples: Examples) -> np.ndarray:
    return model.predict(examples if model.reads_labels else examples.blind())
