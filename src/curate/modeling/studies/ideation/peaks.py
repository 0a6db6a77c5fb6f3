"""`analyse peaks`: when an author's scores rise above their own usual level (Figure 3a and b)."""

from functools import partial
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Plot, new_figure
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.evaluation.scores import Estimate
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.studies.cohorts import LEVELS, require_groups
from curate.modeling.studies.evaluation import columns, raw_folds, resampled
from curate.modeling.studies.findings import SMALL_CELL, SUPPRESSED, Findings, tabulate, tally
from curate.modeling.studies.ideation.model import Saiph

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SPANS = (4, 7, 14, 21)
HORIZON = 120
LEADS = (1, 3, 6, 10, 15, 20, 30, 40, 60, 80)
_TABLED = (1, 6, 10, 20, 40, 80)
#: A threshold needs this many earlier posts, and a peak this many standard errors above the author's usual share.
FEWEST_POSTS, EXCESS = 5, 1.645


def daily_scores(leads: np.ndarray, scores: np.ndarray, span: int) -> dict[str, np.ndarray]:
    """For each day from 1 to `HORIZON` before an event, what its window of `span` days shows.

    `leads` is how many days each post came before the event. The window of day d holds the leads in
    [d, d + span), and its `threshold` is the mean score of the `HORIZON` days before that, so nothing later
    is used. `frequency` is the share of the window's posts above the threshold. `peak` is 1 where that exceeds
    the earlier posts' own share by more than chance, and `mean` is the window's mean score. NaN is undefined.
    """
    days = np.arange(1, HORIZON + 1)[:, None]
    inside = (leads >= days) & (leads < days + span)
    earlier = (leads >= days + span) & (leads < days + span + HORIZON)
    posts, history = inside.sum(axis=1), earlier.sum(axis=1)
    threshold = ratio(earlier @ scores, np.where(history >= FEWEST_POSTS, history, 0))
    above = scores > threshold[:, None] + 1e-12
    frequency = ratio((above & inside).sum(axis=1), np.where(np.isnan(threshold), 0, posts))
    usual = ((above & earlier).sum(axis=1) + 1) / (history + 2)
    error = np.sqrt(usual * (1 - usual) * (1 / np.maximum(posts, 1) + 1 / np.maximum(history, 1)))
    peak = np.where(np.isnan(frequency), np.nan, frequency > usual + EXCESS * error)
    return {
        "threshold": threshold,
        "frequency": frequency,
        "peak": peak,
        "mean": ratio(inside @ scores, posts),
    }


def odds_ratios(peaks: np.ndarray, lead: int, weights: np.ndarray) -> np.ndarray:
    """The odds that a day with a peak is within `lead` days of the event, over those of a day with none.

    `peaks` is events by days, and each row of `weights` counts the events. Half is added to each cell.
    """
    near = np.arange(1, peaks.shape[1] + 1) <= lead
    a, b, c, d = (
        weights @ (peaks[:, when] == value).sum(axis=1) + 0.5 for value in (1, 0) for when in (near, ~near)
    )
    return np.asarray(a * d / (b * c))


def analyse_peaks(release: Release, *, protocol: Protocol | None = None) -> Findings:
    """Score each post with a model that never saw its author, and relate peaks to the time left to an event.

    Controls' events are random posts, so their odds ratios show what the method gives when nothing happens.
    """
    protocol, task = protocol or Protocol(), make_task("ideation", {"days": 2 * HORIZON + max(SPANS)})
    examples = task.examples(release)
    cases, controls = require_groups(examples)
    scores = np.zeros(len(examples.corpus.posts))
    for fitted, split in raw_folds(
        Recipe.parse("saiph"), examples, task.splits(examples, protocol), protocol
    ):
        rows = examples.take(split.test).flat_rows
        scores[rows] += cast(Saiph, fitted).score_posts(examples.corpus, rows)[:, 1] / protocol.repeats

    odds, areas, authors = [], [], examples.table["key"].to_numpy()
    ages, weights = examples.ages(), resampled(examples.clusters, protocol)
    for span in SPANS:
        daily = [
            daily_scores(age + task.settings.gap, scores[own], span)
            for age, own in zip(ages, examples.rows, strict=True)
        ]
        peaks, means = (np.array([days[name] for days in daily]) for name in ("peak", "mean"))
        for lead in LEADS:
            for level, group in enumerate(LEVELS):
                own = examples.y == level
                seen = min(
                    len(set(authors[own & ~np.isnan(part).all(axis=1)])) for part in np.hsplit(peaks, [lead])
                )
                draws = (
                    odds_ratios(peaks[own], lead, weights[:, own])
                    if seen >= SMALL_CELL
                    else np.full(1, np.nan)
                )
                odds.append(
                    {"group": group, "span": span, "lead": lead, **columns("odds", Estimate.of(draws))}
                )
        for lead, values in enumerate(means.T, start=1):
            sides = [(examples.y == level) & ~np.isnan(values) for level in (1, 0)]
            if min(len(set(authors[side])) for side in sides) >= SMALL_CELL:
                wins = stats.mannwhitneyu(values[sides[0]], values[sides[1]]).statistic
                areas.append((span, lead, wins / sides[0].sum() / sides[1].sum()))
    table = pd.DataFrame(odds).astype(dict.fromkeys(("odds", "odds_low", "odds_high"), float))
    by_lead = pd.DataFrame(areas, columns=["span", "lead", "auc"])

    def grid(group: str) -> pd.DataFrame:
        own = table[(table["group"] == group) & table["lead"].isin(_TABLED)]
        parts = (
            own.pivot(index="lead", columns="span", values=f"odds{end}").add_suffix(end)
            for end in ("", "_low", "_high")
        )
        return pd.concat(parts, axis=1).reset_index()

    headers = {"lead": "Event within, days", **{str(span): f"{span}-day window" for span in SPANS}}
    note = (
        f"Against the rest of the {HORIZON} days before the event. Intervals resample authors. {SUPPRESSED}"
    )
    return Findings.of(
        release,
        "Peaks before an event of ideation",
        f"{len(examples):,} events of {cases:,} cases and {controls:,} controls. A peak is a day whose window has "
        "an unusual share of posts above a threshold set by the author's earlier posts.",
        {
            "Odds ratios": [tabulate(f"After a peak, in {g}s", grid(g), headers, note) for g in LEVELS[::-1]],
            "By lead time": [
                Plot(
                    "Odds ratio after a peak",
                    partial(_odds, table),
                    "Solid lines are cases, and dotted controls.",
                ),
                Plot("Cases against controls, by a window's mean score", partial(_areas, by_lead)),
            ],
            "Left out": tally(examples.counts),
        },
        {"odds": table, "areas": by_lead},
    )


def _odds(table: pd.DataFrame) -> "Figure":
    figure = new_figure()
    axes = figure.subplots()
    axes.axhline(1, color="0.7", linewidth=0.8)
    for place, span in enumerate(SPANS):
        for group, style in (("case", "-"), ("control", ":")):
            own = table[(table["span"] == span) & (table["group"] == group)]
            axes.plot(
                own["lead"], own["odds"], style, color=f"C{place}", label=f"{span} days" * (group == "case")
            )
    axes.set(xlabel="Event within this many days", ylabel="Odds ratio", yscale="log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" if f"{value:e}"[0] in "25" else "")
    axes.legend(title="Window")
    return figure


def _areas(by_lead: pd.DataFrame) -> "Figure":
    figure = new_figure()
    axes = figure.subplots()
    axes.axhline(0.5, color="0.7", linewidth=0.8)
    for span in SPANS:
        own = by_lead[by_lead["span"] == span]
        axes.plot(own["lead"], own["auc"], label=f"{span} days", linewidth=1)
    axes.set(xlabel="Days from the window's end to the event", ylabel="ROC area")
    axes.legend(title="Window", ncols=2)
    return figure
