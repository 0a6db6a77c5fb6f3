"""The one protocol, as the analyses call it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from curate.curation.report import Plot, new_figure
from curate.modeling.catalogue import Recipe
from curate.modeling.evaluation.fitting import Fitted, fit
from curate.modeling.evaluation.held_out import HeldOut, pooled
from curate.modeling.evaluation.scores import Estimate, score
from curate.modeling.evaluation.splits import Protocol, Split, check_splits
from curate.modeling.examples import Examples
from curate.modeling.models.base import Model
from curate.modeling.progress import steps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: The headers of `case_scores`.
SCORE_HEADERS = {"auc": "ROC area", "precision": "Precision", "recall": "Recall", "f1": "F1"}


def fitted_folds(
    recipe: Recipe, examples: Examples, splits: Sequence[Split], protocol: Protocol
) -> Iterator[tuple[Fitted, Split]]:
    """Each split's model, for an analysis that scores its test authors on other windows than the task's."""
    check_splits(examples, list(splits))
    for split in steps(splits, recipe.name):
        yield fit(recipe, examples.take(split.train), protocol), split


def raw_folds(
    recipe: Recipe, examples: Examples, splits: Sequence[Split], protocol: Protocol
) -> Iterator[tuple[Model, Split]]:
    """As `fitted_folds`, with no calibration. Where only ranks matter, a fold's own calibration adds noise."""
    check_splits(examples, list(splits))
    for split in steps(splits, recipe.name):
        model = recipe.new(examples.levels, protocol.seed)
        model.fit(examples.take(split.train), None)
        yield model, split


def raw_results(
    recipe: Recipe, examples: Examples, splits: Sequence[Split], protocol: Protocol
) -> list[HeldOut]:
    """Held-out results with no calibration, which costs a second fit and changes no label or area."""
    return [
        HeldOut(split, *Fitted(model, None).predict(examples.take(split.test)), np.zeros((0, 2)), 0, {})
        for model, split in raw_folds(recipe, examples, splits, protocol)
    ]


def case_chances(examples: Examples, results: Sequence[HeldOut]) -> np.ndarray:
    """Each example's held-out probability of being a case, averaged over repeats. NaN if it was not tested."""
    repeats = pooled(results)
    chances = np.full((len(repeats), len(examples)), np.nan)
    for row, (tested, _, probabilities) in zip(chances, repeats, strict=True):
        row[tested] = probabilities[:, 1]
    return np.asarray(chances.mean(axis=0))


def case_scores(examples: Examples, results: Sequence[HeldOut], protocol: Protocol) -> dict[str, Any]:
    """The protocol's ROC area and accuracy, and its precision, recall and F1 for cases, as table columns."""
    scores = score(examples, results, protocol)
    found = {"auc": scores.metrics["roc_auc"], "accuracy": scores.metrics["accuracy"]}
    found |= {name: scores.levels[examples.levels[1]][name] for name in ("precision", "recall", "f1")}
    return {column: value for name, one in found.items() for column, value in columns(name, one).items()}


def columns(name: str, estimate: Estimate) -> dict[str, Any]:
    """An estimate as the three columns that `tabulate` joins."""
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def resampled(clusters: np.ndarray, protocol: Protocol) -> np.ndarray:
    """How often each row counts: once in the first line, and in each other as a resample of clusters has it."""
    names, places = np.unique(clusters, return_inverse=True)
    shares = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(protocol.seed).multinomial(len(names), shares, protocol.resamples)
    return np.asarray(np.r_[np.ones((1, len(names))), draws][:, places])


def roc_plot(title: str, curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Plot:
    """A ROC curve for each named pair of truths and scores."""
    return Plot(title, partial(_curves, curves), "From authors that each model was not fitted on.")


def _curves(curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> "Figure":
    from sklearn.metrics import roc_curve

    figure = new_figure(4.6, 4.2)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.75", linewidth=0.8)
    for name, (truth, scores) in curves.items():
        axes.plot(*roc_curve(truth, scores)[:2], label=name, linewidth=1.3)
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    axes.legend(loc="lower right", fontsize=8, frameon=True, edgecolor="none")
    return figure
