"""Plots of held-out predictions."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from curate.curation.report import Plot, new_figure
from curate.modeling.evaluation.metrics import ratio

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Curve = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
_POINTS = 400
_POOLED = "The curves pool the folds. The areas in the tables are means over folds."


def heat_map(
    colours: np.ndarray,
    labels: Sequence[Sequence[str]],
    rows: Sequence[str],
    columns: Sequence[str],
    **names: str,
) -> "Figure":
    """A grid of cells, coloured from 0 to 1, each with its label."""
    figure = new_figure()
    axes = figure.subplots()
    axes.pcolormesh(colours, cmap="Blues", vmin=0, vmax=1)
    for (row, column), colour in np.ndenumerate(colours):
        shade = "white" if colour > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, labels[row][column], ha="center", va="center", color=shade)
    axes.set_xticks(np.arange(len(columns)) + 0.5, [name.replace("+", "+\n") for name in columns])
    axes.set_yticks(np.arange(len(rows)) + 0.5, [name.replace("+", "+\n") for name in rows])
    axes.invert_yaxis()
    axes.set(**names)
    return figure


def confusion(counts: np.ndarray, levels: Sequence[str]) -> Plot:
    """True against predicted levels."""
    shares = ratio(counts, counts.sum(axis=1, keepdims=True), 0)
    labels = [[f"{count:,.0f}" for count in row] for row in counts]
    return Plot(
        "Confusion",
        lambda: heat_map(shares, labels, levels, levels, xlabel="Predicted", ylabel="True"),
        "Examples, averaged over repeats. The colour is the share of the row.",
    )


def roc(targets: np.ndarray, chances: np.ndarray, levels: Sequence[str]) -> Plot:
    """Each level's ROC curve against the rest."""
    from sklearn.metrics import roc_curve

    def curve(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        false, true, _ = roc_curve(truth, scores)
        return false, true

    curves = list(_curves(curve, targets, chances, levels))
    return Plot(
        "ROC", lambda: _lines(curves, "False positive rate", "True positive rate", diagonal=True), _POOLED
    )


def precision_recall(targets: np.ndarray, chances: np.ndarray, levels: Sequence[str]) -> Plot:
    """Each level's precision against its recall."""
    from sklearn.metrics import precision_recall_curve

    def curve(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        precision, recall, _ = precision_recall_curve(truth, scores)
        return recall[:-1], precision[:-1]

    curves = list(_curves(curve, targets, chances, levels))
    return Plot(
        "Precision and recall", lambda: _lines(curves, "Recall", "Precision", diagonal=False), _POOLED
    )


def calibration(targets: np.ndarray, chances: np.ndarray, levels: Sequence[str]) -> Plot:
    """How often each level is true, against the probability that it was given."""
    from sklearn.calibration import calibration_curve

    def curve(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen, said = calibration_curve(truth, scores.clip(0, 1), n_bins=8, strategy="quantile")
        return said, seen

    curves = list(_curves(curve, targets, chances, levels))
    return Plot(
        "Calibration",
        lambda: _lines(curves, "Predicted probability", "Observed share", diagonal=True, marker="o"),
        "Each point is an eighth of the examples.",
    )


def learning(curves: Sequence[np.ndarray]) -> list[Plot]:
    """Each split's losses by epoch, for a model that has epochs."""

    def draw() -> "Figure":
        figure = new_figure()
        axes = figure.subplots()
        for at, curve in enumerate(curves):
            epochs = np.arange(1, len(curve) + 1)
            for side, name in enumerate(("Training", "Validation")):
                axes.plot(epochs, curve[:, side], color=f"C{side}", linewidth=1, label=None if at else name)
            axes.plot(curve[:, 1].argmin() + 1, curve[:, 1].min(), "o", color="C1", markersize=4)
        axes.set(xlabel="Epoch", ylabel="Loss")
        axes.locator_params(axis="x", integer=True)
        axes.legend()
        return figure

    return (
        [Plot("Learning", draw, "A line a split. A dot marks the epoch that was kept.")]
        if curves[0].size
        else []
    )


def _curves(
    curve: Curve, targets: np.ndarray, chances: np.ndarray, levels: Sequence[str]
) -> Iterator[tuple[int, str, np.ndarray, np.ndarray]]:
    for at, level in enumerate(levels):
        if (targets == at).any() and (targets != at).any():
            across, up = curve(targets == at, chances[:, at])
            kept = np.unique(np.linspace(0, len(across) - 1, _POINTS).astype(int))
            yield at, level, across[kept], up[kept]


def _lines(
    curves: Sequence[tuple[int, str, np.ndarray, np.ndarray]],
    across: str,
    up: str,
    *,
    diagonal: bool,
    marker: str = "",
) -> "Figure":
    figure = new_figure()
    axes = figure.subplots()
    if diagonal:
        axes.plot([0, 1], [0, 1], ":", color="grey", linewidth=1)
    lines = [
        axes.plot(x, y, color=f"C{at}", marker=marker, markersize=3, linewidth=1.3)[0]
        for at, _, x, y in curves
    ]
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    figure.legend(lines, [level for _, level, _, _ in curves], loc="outside right upper")
    return figure
