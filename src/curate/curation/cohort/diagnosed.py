"""Authors who report a professional diagnosis of bipolar disorder (Lee et al.; Huang et al.)."""

import numpy as np
import pandas as pd

from curate.curation.cohort.population import CONTROL, Cohort, Filters, Population, Source, sample
from curate.curation.cohort.review import Rejected, turned_down
from curate.curation.cohort.self_report import MENTION, find_self_report, retracts
from curate.curation.tables import TableOptions
from curate.schemas import TIME_DTYPE


def select_diagnosed(
    posts: Source,
    *,
    dated: bool = False,
    controls: int = 0,
    rejected: Rejected | None = None,
    filters: Filters | None = None,
    seed: int = 0,
    table: TableOptions | None = None,
) -> Cohort:
    """Group authors by the type that they last stated, and anchor them at the earliest month stated.

    An author who states no type is NOS. `dated` keeps only those who state the month. `controls` authors a case
    are drawn from those who never mention the condition. `rejected` gives the matches that people have
    found to be no self-report: their ids, or the study that dropped them.
    """
    people = Population(posts, table, filters, mark=_read)
    found = people.posts.sort_values("created_at", kind="stable")
    mentioning = people.count("Who mention bipolar disorder", people.authors(found["mention"]))
    reports = found[found["report"]]
    people.count("Who report their own diagnosis", people.authors(found["report"]))
    if rejected is not None:
        reports = reports.drop(turned_down(reports["id"], rejected))
        people.count("With a report that was not rejected", pd.Index(reports["author"].unique()))
    last_word = found[found.index.isin(reports.index) | found["retraction"]].drop_duplicates(
        "author", keep="last"
    )
    standing = last_word.loc[last_word.index.isin(reports.index), "author"]
    reports = reports[reports["author"].isin(standing)]
    cases = reports.groupby("author").agg(type=("type", "last"), month=("month", "min"))
    people.count("Who do not later call it a misdiagnosis", cases.index)
    people.count(
        "Who state its month" if dated else "  of whom state its month", cases.index[cases["month"].notna()]
    )
    if dated:
        cases = cases[cases["month"].notna()]
    for name in ("BD-I", "BD-II", "NOS"):
        people.count(f"Cases: {name}", cases.index[cases["type"] == name])
    people.count("Cases: type not stated, grouped with NOS", cases.index[cases["type"].isna()])

    groups, months = cases["type"].fillna("NOS"), cases["month"]
    if controls:
        rng = np.random.default_rng(seed)
        inside = people.authors(found["community"].str.contains("bipolar|cyclothymi"))
        pool = people.authors().difference(mentioning).difference(inside)
        people.count("Who never mention it or post in its communities", pool)
        chosen = people.count("Controls: sampled", sample(pool, controls * len(cases), rng))
        groups = pd.concat([groups, pd.Series(CONTROL, chosen)])
        months = pd.concat([months, _borrowed(found[found["author"].isin(chosen)], months.dropna(), rng)])
    anchors = months.reindex(found["author"]).set_axis(found.index)
    return people.cohort("diagnosed", groups, anchors, reports.index)


def _read(chunk: pd.DataFrame) -> pd.DataFrame:
    mention = chunk["text"].str.contains(MENTION, case=False)
    texts, times = chunk.loc[mention, "text"], chunk.loc[mention, "created_at"]
    reports = {
        at: report
        for at, text, time in zip(texts.index, texts, times, strict=True)
        if (report := find_self_report(text, time.to_pydatetime() if pd.notna(time) else None))
    }
    doubts = texts[texts.str.contains(r"(?:mis|wrongly|falsely|incorrectly)\W?diag", case=False)]
    return pd.DataFrame(
        {
            "mention": mention,
            "report": chunk.index.isin(list(reports)),
            "retraction": chunk.index.isin([at for at, text in doubts.items() if retracts(text)]),
            "type": pd.Series({at: report.type for at, report in reports.items()}, dtype="str"),
            "month": pd.Series({at: report.month for at, report in reports.items()}, dtype=TIME_DTYPE),
        },
        index=chunk.index,
    )


def _borrowed(posts: pd.DataFrame, months: pd.Series, rng: np.random.Generator) -> pd.Series:
    """For each control, a case's month from inside the control's own timeline.

    Anchoring controls at their last post would let the calendar alone tell them from cases.
    """
    spans = posts.groupby("author")["created_at"].agg(["min", "max"]).dropna()
    ordered = months.sort_values()
    low, high = (ordered.searchsorted(spans[end], side="right") for end in ("min", "max"))
    fits = np.asarray(high > low)
    picks = rng.integers(np.asarray(low)[fits], np.asarray(high)[fits])
    return ordered.iloc[picks].set_axis(spans.index[fits])
