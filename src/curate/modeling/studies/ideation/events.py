"""`analyse events`: how well held-out scores tell events of ideation from controls' (Figure 2)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Text
from curate.curation.tables.values import parse_flags
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.metrics import from_probabilities
from curate.modeling.evaluation.scores import Estimate
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.studies.cohorts import author_column, require_groups
from curate.modeling.studies.evaluation import case_chances, columns, raw_results, resampled, roc_plot
from curate.modeling.studies.features import mean_by_example
from curate.modeling.studies.findings import SMALL_CELL, SUPPRESSED, Findings, tabulate, tally
from curate.modeling.studies.text.sentiment import sentiment_of

PERMUTATIONS = 10_000
_AT_ONCE = 500
_RIVALS = {"without sentiment": "saiph/no-sentiment", "post count (floor)": "post_count"}
_HEADERS = {"comparison": "", "positives": "Events", "negatives": "Against", "auc": "ROC area", "p": "p"}


def permutation_p(truth: np.ndarray, scores: np.ndarray, authors: np.ndarray, seed: int) -> float:
    """How often shuffled labels give as high a ROC area. An author's events keep one label between them."""
    ranks, rng = stats.rankdata(scores), np.random.default_rng(seed)
    _, first, owner = np.unique(authors, return_index=True, return_inverse=True)
    totals = np.c_[np.bincount(owner, ranks), np.bincount(owner)]

    def areas(labels: np.ndarray) -> np.ndarray:
        rank_sum, count = (labels @ totals).T
        return np.asarray((rank_sum - count * (count + 1) / 2) / (count * (len(ranks) - count)))

    labels = np.tile(truth[first] * 1.0, (_AT_ONCE, 1))
    seen = areas(labels[:1])[0] - 1e-12
    as_high = sum(
        (areas(rng.permuted(labels, axis=1)) >= seen).sum() for _ in range(PERMUTATIONS // _AT_ONCE)
    )
    return float((1 + as_high) / (1 + PERMUTATIONS))


def analyse_events(
    release: Release,
    *,
    by: Sequence[str] = (),
    attempt: str | None = None,
    settings: Mapping[str, Any] | None = None,
    protocol: Protocol | None = None,
) -> Findings:
    """Evaluate `saiph` on the task `ideation`, whose `settings` choose the split.

    `by` names columns of groups, such as sex. `attempt` names a yes-or-no column for a past attempt or plan. By
    default that comes from the labels, if there are any: an author with one of behavior or attempt has one.
    """
    protocol, task = protocol or Protocol(), make_task("ideation", settings)
    examples = task.examples(release)
    cases, controls = require_groups(examples)
    groups = {name: _large(author_column(release, name)) for name in by}
    attempted = _attempted(release, attempt)
    splits = task.splits(examples, protocol)
    events = examples.table.assign(truth=examples.y == 1)
    for name, model in {"score": "saiph", **_RIVALS}.items():
        events[name] = case_chances(examples, raw_results(Recipe.parse(model), examples, splits, protocol))
    events["polarity alone"] = -mean_by_example(examples, sentiment_of(examples.corpus)[:, 0])
    events = events.dropna(subset="score")

    overall = {"saiph": events} | {
        name: events.assign(score=events[name]) for name in (*_RIVALS, "polarity alone")
    }
    parts = {
        "authors with one event": events[~events["truth"] | (events["events"] == 1)],
        "authors with several": events[~events["truth"] | (events["events"] > 1)],
    }
    for name, values in groups.items():
        parts |= {f"{name}: {value}": own for value, own in events.groupby(events["key"].map(values))}
    severity = {}
    if attempted is not None:
        latest = events.drop_duplicates("key", keep="last")
        latest = latest.assign(attempted=latest["key"].map(attempted).astype("boolean"))
        among = latest[latest["truth"]].dropna(subset="attempted")
        among = among.assign(truth=among["attempted"].astype(bool))
        severity = {
            "attempt or plan against ideation": among,
            "the same, from the number of events": among.assign(score=among["events"]),
            "attempt or plan against controls": latest[~latest["truth"] | latest["attempted"].fillna(False)],
        }
        for name, values in groups.items():
            severity |= {
                f"against ideation, {name}: {v}": own for v, own in among.groupby(among["key"].map(values))
            }

    families = {"Models": overall, "Groups": parts, "Attempt or plan": severity}
    table = pd.DataFrame(
        [
            {"family": family, "comparison": name, **_compared(rows, protocol)}
            for family, members in families.items()
            for name, rows in members.items()
        ],
        columns=["family", "comparison", "positives", "negatives", "auc", "auc_low", "auc_high", "p"],
    ).astype({"positives": "Int64", "negatives": "Int64"})
    note = f"Intervals resample authors, and p shuffles their labels {PERMUTATIONS:,} times. {SUPPRESSED}"
    sections: dict[str, list[Any]] = {}
    for family, members in families.items():
        own = table[table["family"] == family]
        curves = {
            name: (members[name]["truth"].to_numpy(), members[name]["score"].to_numpy())
            for name in own.dropna()["comparison"][:8]
        }
        sections[family] = [tabulate("Held-out events", own, _HEADERS, note)] if len(own) else []
        sections[family] += [roc_plot("ROC curves", curves)] if curves else []
    thresholds = _thresholds(events)
    if not severity:
        sections["Attempt or plan"] = [
            Text("No author is labelled so. Name a yes-or-no column with --attempt.")
        ]
    if lacking := Recipe.parse("saiph").new(examples.levels, 0).lacks(examples):
        sections["Models"].insert(0, Text(lacking, "warning"))
    headers = ("Score from", "Sensitivity", "Specificity", "PPV here", "PPV at 10%", "PPV at 1%")
    sections["Thresholds"] = [
        tabulate(
            "At the scores' quantiles",
            thresholds,
            dict(zip(thresholds.columns, headers, strict=True)),
            "The positive predictive value (PPV) falls with the share of people who are cases.",
        )
    ]
    summary = f"{len(examples):,} events of {cases:,} cases and {controls:,} controls, split by {task.settings.split}."
    tables = {"comparisons": table, "thresholds": thresholds}
    return Findings.of(
        release, "Events of ideation", summary, sections | {"Left out": tally(examples.counts)}, tables
    )


def _large(groups: pd.Series) -> pd.Series:
    """The name of a small group may itself say who is in it."""
    return groups[groups.map(groups.value_counts()) >= SMALL_CELL]


def _attempted(release: Release, column: str | None) -> pd.Series | None:
    if column:
        values = author_column(release, column)
        rows = pd.RangeIndex(1, len(values) + 1)  # An error names rows, which must not be pseudonyms.
        return parse_flags(values.set_axis(rows), source=release.path).set_axis(values.index)
    labels = release.labels[release.labels["question"] == release.scheme.risk.name]
    authors = labels["item"].where(
        labels["unit"] == "author", labels["item"].map(release.posts.set_index("id")["author"])
    )
    found = labels["value"].isin(["behavior", "attempt"]).groupby(authors).any()
    return found if found.any() else None


def _compared(events: pd.DataFrame, protocol: Protocol) -> dict[str, Any]:
    truth, authors = events["truth"].to_numpy(bool), pd.factorize(events["key"])[0]
    if min(len(np.unique(authors[side])) for side in (truth, ~truth)) < SMALL_CELL:
        return {}
    ranks = stats.rankdata(events["score"]) / (len(events) + 1)
    weights = resampled(pd.factorize(events["cluster"])[0], protocol)
    areas = from_probabilities(np.c_[1 - ranks, ranks], truth.astype(int), weights)["roc_auc"]
    p = permutation_p(truth, ranks, authors, protocol.seed)
    return {
        "positives": truth.sum(),
        "negatives": (~truth).sum(),
        **columns("auc", Estimate.of(areas)),
        "p": p,
    }


def _thresholds(events: pd.DataFrame) -> pd.DataFrame:
    cuts, truth = np.unique(events["score"].quantile([0.1, 0.3, 0.5, 0.7, 0.9])), events["truth"].to_numpy()
    flagged = events["score"].to_numpy() >= cuts[:, None]
    hits, alarms = flagged[:, truth].mean(axis=1), flagged[:, ~truth].mean(axis=1)
    rates = {"ppv": truth.mean(), "ppv_at_10": 0.1, "ppv_at_1": 0.01}
    values = {name: rate * hits / (rate * hits + (1 - rate) * alarms) for name, rate in rates.items()}
    return pd.DataFrame({"threshold": cuts, "sensitivity": hits, "specificity": 1 - alarms, **values})
