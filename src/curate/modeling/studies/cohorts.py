"""What the three cohort tasks share: who is a case, and keeping the future out of an example."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from curate.curation.release import Release
from curate.curation.tables import as_text, fold_name
from curate.modeling.examples import Corpus, Examples
from curate.modeling.studies.findings import SMALL_CELL
from curate.modeling.tasks.base import with_authors
from curate.schemas import TIME_DTYPE, CurateError, shown, some

LEVELS = ("control", "case")
DAY = pd.Timedelta(days=1)
#: The fields that say what happened to an author, which no model may see.
_OUTCOMES = ["group", "anchor_at", "candidate"]
_RESPONSES = ["score", "replies", "reply_words", "reply_delay"]


def cohort_posts(release: Release, task: str, recipe: str) -> pd.DataFrame:
    """The posts that have an author, a time, a group and an anchor, in order, with `is_case` and `label`."""
    posts = release.posts
    if lacking := [
        n for n in ("created_at", "group", "anchor_at") if n not in posts or posts[n].isna().all()
    ]:
        raise CurateError(
            f"The task '{task}' needs a cohort, and the release's posts have no {' or '.join(lacking)}. "
            f"Run `curate cohort {recipe}`, and release the file that it writes."
        )
    posts = posts.dropna(subset=["author", "created_at", "group", "anchor_at"])
    posts = posts.assign(is_case=~posts["group"].map(fold_name).isin(["control", "controls"]))
    if (mixed := (posts.groupby("author")["is_case"].nunique() > 1).sum()) > 0:
        raise CurateError(f"{mixed:,} authors are both a case and a control. Give each author one group.")
    if posts["is_case"].nunique() < 2:
        raise CurateError(
            f"The task '{task}' needs cases, and a group called 'control', each with an anchor. The release has "
            f"{some(map(shown, posts['group'].unique())) or 'none'}. Run `curate cohort {recipe}` with --controls."
        )
    return posts.sort_values(["author", "created_at"], kind="stable")


def one_anchor(posts: pd.DataFrame, task: str) -> None:
    """Refuse a cohort of another recipe, in which an author has several anchors."""
    if (several := (posts.groupby("author")["anchor_at"].nunique() > 1).sum()) > 0:
        raise CurateError(
            f"The task '{task}' needs one anchor an author, and {several:,} authors have several. "
            "A cohort of events goes with the task 'ideation'."
        )


def windows(posts: pd.DataFrame, spans: pd.DataFrame, *, fewest: int = 1) -> Examples:
    """An example for each row of `spans` in which the author `key` has `fewest` posts in [`since`, `cutoff`).

    `posts` are in order of author and time. A missing `since` reaches back to the first post. The corpus holds
    only the posts of some example, and `is_case`, if `spans` has it, becomes the target.
    """
    posts = with_authors(posts).reset_index(drop=True)
    times, own = posts["created_at"].dt.tz_localize(None).to_numpy(), posts.groupby("author").indices
    opens, closes = (spans[end].dt.tz_localize(None).to_numpy() for end in ("since", "cutoff"))
    rows = []
    for author, since, cutoff in zip(spans["key"], opens, closes, strict=True):
        mine = np.asarray(own.get(author, []), dtype=np.int64)
        first = 0 if np.isnat(since) else np.searchsorted(times[mine], since)
        rows.append(mine[first : np.searchsorted(times[mine], cutoff)])
    enough = np.array([len(found) >= fewest for found in rows], dtype=bool)
    rows = [found for found, kept in zip(rows, enough, strict=True) if kept]
    table = spans[enough].reset_index(drop=True)
    used = np.unique(np.concatenate([np.zeros(0, np.int64), *rows]))
    corpus = Corpus(posts.iloc[used].drop(columns=[*_OUTCOMES, "is_case"], errors="ignore"))
    targets = table.pop("is_case").to_numpy(np.int64) if "is_case" in table else None
    return Examples(corpus, table, [np.searchsorted(used, found) for found in rows], LEVELS, targets)


def anchored(posts: pd.DataFrame) -> pd.DataFrame:
    """A row for each anchor of each author, in order: `key`, `cluster`, `is_case` and `anchor`."""
    anchors = posts[["author", "cluster", "is_case", "anchor_at"]].drop_duplicates(["author", "anchor_at"])
    anchors = anchors.rename(columns={"author": "key", "anchor_at": "anchor"})
    return anchors.sort_values(["key", "anchor"], ignore_index=True)


def without_late_responses(posts: pd.DataFrame) -> pd.DataFrame:
    """Erase the votes and replies of a post from the last day before the anchor, or first answered after it."""
    left = (posts["anchor_at"] - posts["created_at"]).dt.total_seconds()
    late = left < DAY.total_seconds()
    if "reply_delay" in posts:
        late |= (posts["reply_delay"] >= left).fillna(False).astype(bool)
    return posts.assign(**{name: posts[name].mask(late) for name in _RESPONSES if name in posts})


def counted(
    examples: Examples, release: Release, reason: str, more: Mapping[str, int] | None = None
) -> Examples:
    """The examples, with a count of the release's authors who gave none."""
    lost = release.posts["author"].nunique() - examples.table["key"].nunique()
    return replace(examples, counts={f"authors left out, {reason}": lost, **(more or {})})


def require_groups(examples: Examples) -> tuple[int, int]:
    """The numbers of authors who are cases and controls, if each is large enough to report on."""
    cases, controls = (examples.table["key"][examples.y == level].nunique() for level in (1, 0))
    if min(cases, controls) < SMALL_CELL:
        reasons = "".join(f" {reason.capitalize()}: {n:,}." for reason, n in examples.counts.items() if n)
        raise CurateError(
            f"This analysis needs {SMALL_CELL} authors in each group, and has {cases:,} and {controls:,}.{reasons}"
        )
    return cases, controls


def author_column(release: Release, name: str) -> pd.Series:
    """Each author's value in a question asked of authors, or else in a column of the posts."""
    for question in release.scheme.asked_of("author"):
        if fold_name(question.name) == fold_name(name) and len(
            found := release.values("author", question.name)
        ):
            return found
    column = post_column(release, name)
    values = release.posts.groupby("author")[column]
    if (several := (values.nunique() > 1).sum()) > 0:
        raise CurateError(f"The column {shown(column)} must hold one value an author; {several:,} have more.")
    return one_spelling(as_text(values.first()).dropna())


def one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case, spelt as the first of them is."""
    return names.groupby(names.str.casefold()).transform("first")


def post_column(release: Release, name: str) -> str:
    """The column of that name, in any spelling, unless it would put posts or authors in a report."""
    private = {"id", "author", "text", "cluster", "thread_id", "parent_id"}
    columns = [column for column in release.posts if column not in private]
    for column in columns:
        if fold_name(column) == fold_name(name):
            return str(column)
    raise CurateError(
        f"The release has no column {shown(name)} to group by. It has: {some(columns, most=20)}. "
        "To carry a column of your own, release the file with --keep NAME."
    )


def new_spans(
    posts: pd.DataFrame, task: str, gap: pd.Timedelta = 0 * DAY
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """New posts in order, and a span an author. It ends `gap` before their last anchor, or else at their last post."""
    posts = (
        with_authors(posts).dropna(subset="created_at").sort_values(["author", "created_at"], kind="stable")
    )
    if posts.empty:
        raise CurateError(
            f"The task '{task}' needs the time of each post. Give the table a created_at column."
        )
    authors = posts.groupby("author")
    cutoff = authors["created_at"].max() + pd.Timedelta(seconds=1)
    if "anchor_at" in posts:
        cutoff = (authors["anchor_at"].max() - gap).fillna(cutoff)
    spans = pd.DataFrame({"cluster": authors["cluster"].first(), "cutoff": cutoff}).reset_index(names="key")
    return posts, spans.assign(since=never(spans))


def never(spans: pd.DataFrame) -> pd.Series:
    """A missing time for each span."""
    return pd.Series(pd.NaT, spans.index, dtype=TIME_DTYPE)
