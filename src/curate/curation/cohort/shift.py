"""Authors who move from mental-health communities to a crisis community (De Choudhury et al.)."""

from collections.abc import Collection
from datetime import date, timedelta

import numpy as np
import pandas as pd

from curate.curation.cohort.population import CASE, CONTROL, Cohort, Filters, Population, Source, sample
from curate.curation.ingest.selection import Selection, midnight
from curate.curation.tables import TableOptions
from curate.schemas import CurateError, some

#: The paper's communities.
MENTAL_HEALTH = (
    *("depression", "mentalhealth", "traumatoolbox", "BipolarReddit", "BPD", "ptsd", "psychoticreddit"),
    *("EatingDisorders", "StopSelfHarm", "survivorsofabuse", "rapecounseling", "hardshipmates"),
    *("panicparty", "socialanxiety"),
)
CRISIS = ("SuicideWatch",)


def select_shift(
    posts: Source,
    *,
    split: date,
    since: date | None = None,
    until: date | None = None,
    communities: Collection[str] | None = None,
    crisis: Collection[str] | None = None,
    controls: int = 1,
    filters: Filters | None = None,
    seed: int = 0,
    table: TableOptions | None = None,
) -> Cohort:
    """Cases post in `communities` before `split`, and first post in `crisis` from `split` to `until`.

    Controls, `controls` a case, do the first and not the second. Only posts that open a thread count, since
    those who merely comment are mostly giving support. Everyone's anchor is the start of the day `split`.
    """
    wards = set(Selection(communities or MENTAL_HEALTH).communities or ())
    urgent = set(Selection(crisis or CRISIS).communities or ())
    if both := wards & urgent:
        raise CurateError(f"{some(sorted(both))} cannot be both a --community and a --crisis community.")
    anchor = midnight(split)
    if (since and midnight(since) >= anchor) or (until and midnight(until) < anchor):
        raise CurateError(
            "--split is the second period's first day. Put it after --since and not after --until."
        )

    people = Population(posts, table, filters, needs=("created_at", "community"))
    found = people.posts
    time, opens = found["created_at"], found["kind"].ne("comment")
    first = (time < anchor) & (time >= midnight(since) if since else True)
    second = (time >= anchor) & (time < midnight(until) + timedelta(days=1) if until else True)
    in_crisis = opens & found["community"].isin(urgent)

    early = people.authors(opens & first & found["community"].isin(wards))
    people.count(f"Who post in a mental-health community before {anchor.date()}", early)
    # A crisis post with no time may have come first.
    at_risk = early.difference(people.authors(in_crisis & ~(time >= anchor)))
    people.count("With no post in a crisis community by then", at_risk)
    cases = people.count(
        "Cases: post in one in the second period", at_risk.intersection(people.authors(in_crisis & second))
    )
    pool = people.count("Who do not", at_risk.difference(cases))
    chosen = people.count(
        "Controls: sampled", sample(pool, controls * len(cases), np.random.default_rng(seed))
    )

    groups = pd.concat([pd.Series(CASE, cases), pd.Series(CONTROL, chosen)])
    moves = found[in_crisis & second].sort_values("created_at", kind="stable").drop_duplicates("author")
    return people.cohort("shift", groups, pd.Series(anchor, found.index), moves.index)
