"""Where a model looks: the two panels of Lee et al. (2023), Figure 6."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from curate.curation.report import Plot, new_figure
from curate.modeling.evaluation.held_out import HeldOut
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.examples import Examples
from curate.modeling.runs.plots import heat_map

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEGIBLE = 7  # Posts whose labels fit across the plot.
_FEWEST_POSTS = 5


def attention_plots(examples: Examples, results: Sequence[HeldOut]) -> list[Plot]:
    """Attention along two timelines and by symptom, if the model has attention and there are timelines."""
    if results[0].attention is None or examples.sizes.max() < 2:
        return []
    has_symptoms = examples.post_labels is not None and bool(examples.post_labels.names)
    return [_along(examples, results[0]), *([_by_symptom(examples, results)] if has_symptoms else [])]


def _along(examples: Examples, result: HeldOut) -> Plot:
    test = examples.take(result.split.test)
    weights = np.split(np.asarray(result.attention), test.sizes.cumsum()[:-1])
    misfit = np.abs(test.sizes - test.sizes.clip(4, _LEGIBLE))
    suitable = np.flatnonzero(misfit == misfit.min())
    risk = result.probabilities[suitable] @ np.arange(len(test.levels))
    labels, ages, dated = test.post_labels, test.ages(), test.table["cutoff"].notna().all()

    def draw() -> "Figure":
        figure = new_figure(height=4.2)
        for axes, at in zip(figure.subplots(2), suitable[[risk.argmax(), risk.argmin()]], strict=True):
            names = [
                "\n".join(
                    [f"{age:.0f}", *(np.array(labels.names)[labels.symptoms[row] == 1] if labels else ())]
                )
                for row, age in zip(test.rows[at][-_LEGIBLE:], ages[at][-_LEGIBLE:], strict=True)
            ]
            axes.bar(range(len(names)), weights[at][-_LEGIBLE:], tick_label=names)
            axes.tick_params(axis="x", labelsize=7)
            said, true = test.levels[result.labels[at]], test.levels[test.y[at]]
            axes.set_title(f"Predicted {said}; true {true}", fontsize=9, loc="left")
            axes.set_ylabel("Attention")
        axes.set_xlabel("Days before the cut-off" if dated else "Posts before the last")
        return figure

    note = (
        "The short held-out timelines of highest and lowest predicted risk, with each post's gold symptoms."
    )
    return Plot("Attention along a timeline", draw, note)


def _by_symptom(examples: Examples, results: Sequence[HeldOut]) -> Plot:
    labels = examples.post_labels
    names = labels.names if labels else []
    sums, counts = np.zeros((2, len(names), len(examples.levels)))
    for result in results:
        test = examples.take(result.split.test)
        if labels and result.attention is not None:
            has = labels.symptoms[test.flat_rows].T == 1
            at_level = np.eye(len(test.levels))[np.repeat(test.y, test.sizes)]
            sums += has @ (at_level * (result.attention * np.repeat(test.sizes, test.sizes))[:, None])
            counts += has @ at_level
    means = np.where(counts < _FEWEST_POSTS, np.nan, ratio(sums, counts))
    cells = [["–" if np.isnan(mean) else f"{mean:.2f}" for mean in row] for row in means]
    return Plot(
        "Attention by symptom",
        lambda: heat_map(np.nan_to_num(means) / 2, cells, names, examples.levels, xlabel="True level"),
        "Mean attention to posts with each gold symptom, where 1 is an even share of the timeline. "
        "It shows what the model used, not what causes risk.",
    )
