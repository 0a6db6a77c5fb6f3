"""`analyse prodrome`: sliding windows before a diagnosis, and the prodrome filter (Figure 6)."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Block, Plot, Text, new_figure
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.studies import cohorts
from curate.modeling.studies.contrasts import Z95
from curate.modeling.studies.evaluation import fitted_folds
from curate.modeling.studies.findings import SMALL_CELL, SUPPRESSED, Findings, p_text, tabulate, tally
from curate.modeling.studies.onset.task import onset_posts
from curate.schemas import CurateError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WEEKS_A_MONTH = 365.25 / 12 / 7
_BEFORE = "Weeks from the window's end to the anchor"


def prodrome_filter(chances: Sequence[float], lower: float, upper: float) -> list[tuple[int, int]]:
    """The first and last window of each prodrome, given the windows' probabilities in order of time.

    A window within the bounds joins the candidate period. One above them emits that period and clears it. One
    below them changes nothing.

    >>> prodrome_filter([0.1, 0.5, 0.2, 0.6, 0.9, 0.95, 0.5], 0.4, 0.8)
    [(1, 3)]
    """
    periods: list[tuple[int, int]] = []
    candidate: list[int] = []
    for at, chance in enumerate(chances):
        if chance > upper and candidate:
            periods.append((candidate[0], candidate[-1]))
            candidate = []
        elif lower <= chance <= upper:
            candidate.append(at)
    return periods


def analyse_prodrome(
    release: Release,
    *,
    alpha: int = 2,
    months: int = 12,
    lower: float = 0.5,
    upper: float = 0.8,
    settings: Mapping[str, Any] | None = None,
    protocol: Protocol | None = None,
) -> Findings:
    """Score windows of `alpha` months, a week apart, over the `months` before each anchor.

    Each author is scored by the model of the fold that tests them. Controls go through the same filter, to show
    how often it fires with no diagnosis ahead.
    """
    if not 0 <= lower < upper <= 1 or months <= alpha:
        raise CurateError("Expected 0 ≤ --lower < --upper ≤ 1, and more --months than --alpha.")
    protocol, task = protocol or Protocol(), make_task("onset", {"alpha": alpha})
    examples, recipe = task.examples(release), Recipe.parse("huang", settings)
    cohorts.require_groups(examples)
    weeks = pd.DataFrame({"week": np.arange(int((months - alpha) * _WEEKS_A_MONTH), -1, -1)})
    spans = examples.table.assign(is_case=examples.y).merge(weeks, how="cross")
    spans["cutoff"] -= pd.to_timedelta(7 * spans["week"], unit="D")
    spans["since"] = spans["cutoff"] - pd.DateOffset(months=alpha)
    sliding = cohorts.windows(onset_posts(release), spans, fewest=task.settings.min_posts)
    chances = np.zeros(len(sliding))
    for fitted, split in fitted_folds(recipe, examples, task.splits(examples, protocol), protocol):
        tested = np.flatnonzero(sliding.table["key"].isin(examples.table["key"].iloc[split.test]))
        chances[tested] += fitted.predict(sliding.take(tested))[1][:, 1] / protocol.repeats
    scored = sliding.table.assign(chance=chances, group=np.array(cohorts.LEVELS)[sliding.y])

    found = []
    for author, own in scored.groupby("key"):
        periods = [
            own["week"].to_numpy()[list(ends)]
            for ends in prodrome_filter(own["chance"].tolist(), lower, upper)
        ]
        found.append((author, own["group"].iloc[0], periods, *(periods[-1] if periods else (np.nan, np.nan))))
    authors = pd.DataFrame(found, columns=["key", "group", "periods", "start", "lead"])
    groups = authors.groupby("group").agg(
        authors=("lead", "size"),
        with_prodrome=("lead", "count"),
        median_start=("start", "median"),
        median_lead=("lead", "median"),
    )
    hits, sizes = groups["with_prodrome"], groups["authors"]
    p = stats.fisher_exact(np.c_[hits, sizes - hits]).pvalue
    groups.loc[hits < SMALL_CELL, ["median_start", "median_lead"]] = np.nan
    groups["with_prodrome"] = hits.astype("Int64").where((hits >= SMALL_CELL) | (hits == 0))
    groups = groups.reset_index().assign(p=p)
    course = scored.groupby(["group", "week"])["chance"].agg(["size", "mean", "sem"]).reset_index()
    course = course[course["size"] >= SMALL_CELL].rename(columns={"size": "authors", "mean": "chance"})

    plots: list[Block] = [Plot("Mean probability of onset", partial(_course, course), "With 95% bands.")]
    if (
        len(typical := authors[(authors["group"] == "case") & authors["lead"].notna()].sort_values("lead"))
        >= SMALL_CELL
    ):
        one = typical.iloc[len(typical) // 2]
        draw = partial(_one, scored[scored["key"] == one["key"]], one["periods"], (lower, upper))
        plots.append(
            Plot("The filter, on the case with the median end", draw, "Shaded periods are prodromes.")
        )
    headers = {"group": "Group", "authors": "Authors", "with_prodrome": "With a prodrome"}
    lacking = recipe.new(examples.levels, 0).lacks(examples)
    return Findings.of(
        release,
        "Prodromes before a diagnosis",
        f"Windows of {alpha} months, a week apart, with bounds of {lower:g} and {upper:g}. Fisher's test that the "
        f"filter fires as often for controls as for cases: p {p_text(p)}.",
        {
            "Prodromes": [
                *([Text(lacking, "warning")] if lacking else []),
                tabulate(
                    "By group",
                    groups,
                    headers | {"median_start": "Median start", "median_lead": "Median end"},
                    f"Weeks before the anchor at which the last prodrome's first and last windows end. {SUPPRESSED}",
                ),
            ],
            "Course": plots,
            "Left out": tally({**examples.counts, "windows with too few posts": len(spans) - len(sliding)}),
        },
        {"groups": groups, "course": course},
    )


def _course(course: pd.DataFrame) -> "Figure":
    figure = new_figure()
    axes = figure.subplots()
    for name, own in course.groupby("group"):
        axes.plot(own["week"], own["chance"], label=f"{name}s")
        axes.fill_between(
            own["week"], own["chance"] - Z95 * own["sem"], own["chance"] + Z95 * own["sem"], alpha=0.2
        )
    axes.set(xlabel=_BEFORE, ylabel="Probability", ylim=(0, 1))
    axes.invert_xaxis()
    axes.legend()
    return figure


def _one(windows: pd.DataFrame, periods: list[np.ndarray], bounds: tuple[float, float]) -> "Figure":
    figure = new_figure()
    axes = figure.subplots()
    axes.plot(windows["week"], windows["chance"], marker="o", markersize=2.5)
    for bound in bounds:
        axes.axhline(bound, color="0.5", linestyle="--", linewidth=0.8)
    for first, last in periods:
        axes.axvspan(first + 0.5, last - 0.5, color="C1", alpha=0.2, linewidth=0)
    axes.set(xlabel=_BEFORE, ylabel="Probability", ylim=(0, 1.02))
    axes.invert_xaxis()
    return figure
