"""Authors with posts that may express suicidal thoughts, and controls matched by month (Roy et al.)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from curate.curation.cohort.expressions import MENTION, Patterns, expresses_ideation
from curate.curation.cohort.population import CASE, CONTROL, Cohort, Filters, Population, Source
from curate.curation.cohort.review import Rejected, turned_down
from curate.curation.cohort.shift import CRISIS
from curate.curation.ingest.outline import month_number
from curate.curation.ingest.selection import fold
from curate.curation.tables import TableOptions


def select_ideation(
    posts: Source,
    *,
    patterns: Sequence[Patterns] = (),
    controls: int = 1,
    rejected: Rejected | None = None,
    filters: Filters | None = None,
    seed: int = 0,
    table: TableOptions | None = None,
) -> Cohort:
    """Each matching post is an event, and its author a case. `patterns` replace the built-in rules.

    A control has no match, and one event: a random post in the month of a case's latest event. Each post's
    anchor is its author's next event, or their last one, so the distinct anchors are the events. `rejected`
    gives the matches that people have found to express no ideation: their ids, or the study that labelled them.
    """

    def read(chunk: pd.DataFrame) -> pd.DataFrame:
        likely = chunk if patterns else chunk[chunk["text"].str.contains(MENTION, case=False)]
        matches = [
            any(find(text) for find in patterns)
            if patterns
            else expresses_ideation(text, wish_to_die=kind != "tweet")
            for text, kind in zip(likely["text"], likely["kind"], strict=True)
        ]
        return pd.DataFrame({"match": chunk.index.isin(likely.index[np.array(matches, bool)])}, chunk.index)

    people = Population(posts, table, filters, needs=("created_at",), mark=read)
    found = people.posts
    matched = found["match"]
    people.count(f"With a candidate post ({matched.sum():,} such posts)", people.authors(matched))
    if rejected is not None:
        refused = turned_down(found.loc[matched, "id"], rejected, below_ideation=True)
        matched = matched & ~found.index.isin(refused)
        people.count(
            f"With one that was not rejected ({matched.sum():,} such posts)", people.authors(matched)
        )
    dated = found[found["created_at"].notna()].sort_values(["created_at", "id"])
    dated["month"] = month_number(dated)
    events = dated[matched[dated.index]]
    latest = events.drop_duplicates("author", keep="last")
    cases = people.count("Cases: with the time of such a post", pd.Index(latest["author"]))
    pool = people.count("With no candidate post", people.authors().difference(people.authors(matched)))
    # The rules miss many posts, and most that open a thread in a crisis community do express ideation.
    seeking_help = found["community"].isin(list(map(fold, CRISIS))) & found["kind"].ne("comment")
    if seeking_help.any():
        pool = people.count(
            "  and no post in a crisis community", pool.difference(people.authors(seeking_help))
        )

    wanted = latest["month"].value_counts() * controls
    stand_ins = _match(dated[dated["author"].isin(pool)], wanted, np.random.default_rng(seed))
    chosen = people.count(
        f"Controls: matched by month ({wanted.sum():,} sought)", pd.Index(stand_ins["author"])
    )

    groups = pd.concat([pd.Series(CASE, cases), pd.Series(CONTROL, chosen)])
    return people.cohort("ideation", groups, _anchors(found, pd.concat([events, stand_ins])), events.index)


def _match(posts: pd.DataFrame, wanted: pd.Series, rng: np.random.Generator) -> pd.DataFrame:
    """One post each from distinct authors, as many in each month as `wanted` asks, or as there are."""
    posts = posts[posts["month"].isin(wanted.index)]
    # Shuffled twice: first for the post, then so that a busy author is no likelier than a quiet one.
    offers = (
        posts.sample(frac=1, random_state=rng)
        .drop_duplicates(["author", "month"])
        .sample(frac=1, random_state=rng)
    )
    taken: dict[str, int] = {}
    # Months with the fewest authors to spare choose first.
    for month, offered in sorted(
        offers.groupby("month"), key=lambda item: len(item[1]) / max(1, wanted[item[0]])
    ):
        free = offered[~offered["author"].isin(list(taken))].head(wanted[month])
        taken.update(zip(free["author"], free.index, strict=True))
    return posts.loc[list(taken.values())]


def _anchors(posts: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    posts = posts[posts["author"].isin(events["author"])].sort_values("created_at", kind="stable")
    is_event = pd.Series(posts.index.isin(events.index), posts.index)
    # A post made in the same instant as an event belongs to that event.
    is_event = (
        is_event.groupby([posts["author"], posts["created_at"]]).transform("any").fillna(False).astype(bool)
    )
    coming = posts["created_at"].where(is_event).groupby(posts["author"]).bfill()
    return coming.groupby(posts["author"]).ffill()
