"""The report's interval plots and heat maps."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from curate.curation.agreement.advice import RELIABLE, TENTATIVE, answer_name
from curate.curation.agreement.results import Coefficient, Coincidences, Group, RaterProfile
from curate.curation.agreement.scale import Floats
from curate.curation.report import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NUMBERED = 12
_MOST_NAMED = 40


def _short(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:23]}…"


def intervals(
    found: Mapping[str, Coefficient], *, marks: Sequence[float] = (TENTATIVE, RELIABLE)
) -> "Figure":
    """A point and its interval on each line, against dotted reference lines."""
    figure = new_figure(height=0.7 + 0.26 * len(found))
    axes = figure.subplots()
    for at, one in enumerate(found.values()):
        if one.value is None:
            axes.text(
                0.01, at, "undefined", transform=axes.get_yaxis_transform(), va="center", color="#525d6b"
            )
            continue
        if one.low is not None and one.high is not None:
            axes.plot([one.low, one.high], [at, at], color="C0", linewidth=2)
        axes.plot(one.value, at, "o", color="C0", markersize=5)
    for mark in marks:
        axes.axvline(mark, color="#555555", linestyle=":", linewidth=1)
    if RELIABLE in marks:
        axes.set_xlim(min(axes.get_xlim()[0], 0), 1.02)
    axes.set_yticks(range(len(found)), [_short(name) for name in found])
    axes.set_ylim(len(found) - 0.4, -0.6)
    return figure


def _heat_map(shades: Floats, names: Sequence[str], label: str, numbers: Floats, form: str) -> "Figure":
    figure = new_figure(height=min(2.4 + 0.2 * len(names), 4.6))
    axes = figure.subplots()
    mesh = axes.pcolormesh(
        np.ma.masked_invalid(shades), cmap="Blues", vmin=0, vmax=1, rasterized=len(names) > _MOST_NAMED
    )
    figure.colorbar(mesh, label=label)
    ticks = np.arange(len(names) if len(names) <= _MOST_NAMED else 0) + 0.5
    shown = [_short(name) for name in names[: len(ticks)]]
    size = 9 if len(names) <= 8 else 6.5
    slanted = sum(map(len, shown)) > 36
    axes.set_xticks(ticks, shown, rotation=40 * slanted, ha="right" if slanted else "center", fontsize=size)
    axes.set_yticks(ticks, shown, fontsize=size)
    axes.invert_yaxis()
    for row, column in np.argwhere(~np.isnan(numbers)) if len(names) <= _MOST_NUMBERED else ():
        colour = "white" if shades[row, column] > 0.6 else "black"
        text = format(numbers[row, column], form)
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, fontsize=size)
    return figure


def pair_map(pairs: Sequence[Group]) -> "Figure":
    """Alpha between each two raters."""
    places = {name: at for at, name in enumerate(sorted({name for pair in pairs for name in pair.raters}))}
    grid = np.full((len(places), len(places)), np.nan)
    for pair in pairs:
        one, other = (places[name] for name in pair.raters)
        grid[one, other] = grid[other, one] = pair.coefficients["alpha"].value
    return _heat_map(grid, list(places), "alpha", grid, "z.2f")


def confusion_map(found: Coincidences) -> "Figure":
    """Given one rater's answer, in the row, the share of other raters who gave each answer."""
    counts = np.array(found.counts)
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, np.nan)
    return _heat_map(
        shares, [answer_name(level) for level in found.levels], "share of the row", shares, ".0%"
    )


def timelines(raters: Sequence[RaterProfile]) -> "Figure":
    """Each rater's agreement with the others, through the quarters of their work."""
    figure = new_figure(height=2.8)
    axes = figure.subplots()
    lines = [axes.plot(range(1, 5), rater.timeline, marker="o")[0] for rater in raters]
    axes.set(xticks=range(1, 5), xlabel="quarter of their ratings", ylabel="agreement", ylim=(0, 1.02))
    figure.legend(lines, [_short(rater.rater) for rater in raters], loc="outside right upper")
    return figure
