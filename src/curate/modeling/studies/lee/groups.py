"""`analyse groups`: authors at severe and at low risk compared (Tables 4 and 9)."""

from pathlib import Path

import numpy as np
import pandas as pd

from curate.curation.release import Release
from curate.curation.report import Block
from curate.modeling.catalogue import make_task
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.examples import UNLABELLED, Examples
from curate.modeling.studies.cohorts import require_groups
from curate.modeling.studies.contrasts import contrast, effect_plot, false_discovery
from curate.modeling.studies.features import mean_by_example
from curate.modeling.studies.findings import SIGNIFICANCE, SMALL_CELL, Findings, tabulate, tally
from curate.modeling.studies.text.categories import word_categories
from curate.modeling.studies.text.tokens import tokens_of

_SHOWN = 20
_HEADERS = {
    "measure": "",
    "cases": "Severe",
    "controls": "Low risk",
    "g": "Hedges' g",
    "t": "t",
    "p": "p",
    "q": "q",
}


def analyse_groups(
    release: Release, *, observe: int = 6, forecast: int = 1, liwc: str | Path | None = None
) -> Findings:
    """Compare the labels and word categories of authors whose next month is at severe risk with the rest.

    Each author counts once, by their latest timeline of the task `future`. That choice does not look at the
    outcome, and overlapping timelines would count the same posts many times. Where posts have no times, the
    groups are those of the task `user`.
    """
    dated = release.posts["created_at"].notna().any()
    task, settings = ("future", {"observe": observe, "forecast": forecast}) if dated else ("user", {})
    split = make_task(task, {**settings, "levels": 2}).examples(release)
    latest = np.flatnonzero(~split.table["key"].duplicated(keep="last"))
    authors = split.take(latest)
    severe, low = require_groups(authors)

    # Without times, a post's level is what put its author in the group.
    labels = _label_shares(make_task(task, settings).examples(release).take(latest), levels=bool(dated))
    categories, tokens, members = word_categories(liwc), tokens_of(authors.corpus), authors.membership()
    counts = (members @ categories.count(tokens)).toarray()
    rates = pd.DataFrame(100 * ratio(counts, (members @ tokens.words)[:, None]), columns=categories.names)
    rates = rates.loc[:, ~rates.columns.duplicated()]
    parts = [
        contrast(measures.loc[:, (measures > 0).sum() >= SMALL_CELL], authors.y == 1).assign(family=family)
        for family, measures in (("label", labels), ("words", rates))
    ]
    table = pd.concat(parts, ignore_index=True)
    table["q"] = false_discovery(table["p"])

    annotated, words = table[table["family"] == "label"], table[table["family"] == "words"]
    test = (
        f"p is from the rank-sum test, and q controls false discoveries over all {table['p'].count()} tests."
    )
    strongest = words.nsmallest(_SHOWN, "p").sort_values("g", ascending=False)
    note = f"The {len(strongest)} strongest of {len(words)} that {SMALL_CELL} or more authors use. {test}"
    when = f"in the {forecast} month(s) after their latest {observe}-month timeline" if dated else "overall"
    return Findings.of(
        release,
        "Severe and low-risk authors compared",
        f"{severe:,} authors are at severe risk ({authors.levels[1]}) {when}, and {low:,} at low risk. "
        f"{(table['q'] < SIGNIFICANCE).sum()} measures differ at q < {SIGNIFICANCE}.",
        {
            "Labels": _blocks("Share of an author's posts", annotated, test),
            f"Word categories ({'LIWC' if liwc else 'Empath'})": _blocks(
                "Uses in 100 words", strongest, note
            ),
            "Left out": tally(authors.counts),
        },
        {"measures": table},
    )


def _label_shares(authors: Examples, *, levels: bool) -> pd.DataFrame:
    """The share of each author's labelled posts that have each level and each symptom."""
    labels, shares = authors.post_labels, {}
    if labels is not None:
        for place, level in enumerate(authors.levels if levels else ()):
            shares[f"earlier: {level}"] = np.where(labels.risk == UNLABELLED, np.nan, labels.risk == place)
        for question, name, values in zip(labels.owners, labels.names, labels.symptoms.T, strict=True):
            shares[f"{question}: {name}"] = values
    return pd.DataFrame({name: mean_by_example(authors, values) for name, values in shares.items()})


def _blocks(title: str, table: pd.DataFrame, note: str) -> list[Block]:
    if table.empty:
        return []
    return [tabulate(title, table, _HEADERS, note), effect_plot("Effect sizes", table, "q", "severe risk")]
