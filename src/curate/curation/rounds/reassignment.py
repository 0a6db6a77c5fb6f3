"""Finding someone else for work that was skipped, set aside or left behind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curate.curation.ledger import Ledger, now, open_ledger
from curate.curation.rounds.planning import assign
from curate.curation.rounds.records import WAITING, assignments_in, find_person, find_round, people, rounds_in
from curate.curation.study import Study
from curate.schemas import CurateError


@dataclass(frozen=True)
class Reassigned:
    """Where a person's unfinished work went."""

    to: dict[str, int]
    unplaced: int
    """Items that everyone else already had. They go on with one rating fewer."""


def close(ledger: Ledger, tasks: Iterable[str], reason: str) -> None:
    """Take assignments back. The next push removes them from the servers."""
    at = now()
    ledger.append("closures", ((task, reason, at) for task in tasks), once=True)


def reassign(study: Study, rater: str, *, to: Sequence[str] = (), round: str | None = None) -> Reassigned:
    """Give a person's unfinished work to others: those in `to`, or else the rest of each round's team.

    Their finished work stays. They get no more of these rounds' skips.
    """
    takers = [find_person(study, name) for name in to]
    name = None if round is None else find_round(study, round).name
    with open_ledger(study, write=True) as ledger:
        work = assignments_in(ledger)
        left = work[(work["rater"].str.lower() == rater.strip().lower()) & work["state"].isin(WAITING)]
        left = left if name is None else left[left["round"] == name]
        if left.empty:
            raise CurateError(f"'{rater}' has no unfinished work. `curate status` shows who has.")
        close(ledger, left["task"], "reassigned")
        placed = _place(ledger, study, work, left, takers)
    return Reassigned(dict(placed), len(left) - placed.total())


def close_repeats(ledger: Ledger) -> None:
    """Take back the fresh copy of a set-aside task whose first copy has since been put right."""
    repeats = ledger.rows(
        "SELECT again.task FROM assignments again JOIN assignments old ON again.replaces = old.task "
        "JOIN responses ON responses.task = old.task WHERE again.rater = old.rater AND status = 'answer'"
    )
    close(ledger, (task for (task,) in repeats), "settled")


def replace_lapsed(ledger: Ledger, study: Study) -> int:
    """Give each skipped item to someone else, and each set-aside one back to its owner as a fresh task."""
    work = assignments_in(ledger)
    fresh = ~work["task"].isin(work["replaces"].dropna())
    closed = {task for (task,) in ledger.rows("SELECT task FROM closures")}
    skipped = work[(work["state"] == "skipped") & fresh & ~work["task"].isin(closed)]
    close(ledger, skipped["task"], "skipped")
    placed = _place(ledger, study, work, skipped, []).total()
    aside = {task for (task,) in ledger.rows("SELECT task FROM responses WHERE status = 'set aside'")}
    spoilt = work[work["task"].isin(aside) & work["state"].isin(WAITING)]
    close(ledger, spoilt["task"], "set aside")
    for name, again in spoilt.groupby("round"):
        assign(ledger, study, str(name), again.assign(replaces=again["task"]), np.random.default_rng(0))
    return placed


def _place(
    ledger: Ledger, study: Study, work: pd.DataFrame, lapsed: pd.DataFrame, takers: Sequence[str]
) -> Counter[str]:
    """Give each item to the least loaded person who has not had it in its round, and has never skipped it."""
    gone = set(
        ledger.rows(
            "SELECT round, rater FROM closures JOIN assignments USING (task) WHERE reason = 'reassigned'"
        )
    )
    rounds, placed = rounds_in(ledger), Counter[str]()
    for name, items in lapsed.groupby("round"):
        own = work[work["round"] == name]
        team = takers or [
            rater
            for rater in dict.fromkeys([*rounds[str(name)].raters, *own["rater"].unique()])
            if rater in people(study) and (name, rater) not in gone
        ]
        load = Counter(own.loc[own["state"].isin([*WAITING, "done"]), "rater"])
        holders = defaultdict(set)
        had = work["item"].isin(items["item"]) & ((work["round"] == name) | (work["state"] == "skipped"))
        for item, rater in work.loc[had, ["item", "rater"]].to_numpy():
            holders[item].add(rater)
        chosen = []
        for item in items["item"]:
            taker = min(
                (rater for rater in team if rater not in holders[item]), key=load.__getitem__, default=None
            )
            chosen.append(taker)
            if taker is not None:
                holders[item].add(taker)
                load[taker] += 1
                placed[taker] += 1
        moved = items.assign(rater=pd.array(chosen, dtype="str"), replaces=items["task"]).dropna(
            subset="rater"
        )
        assign(ledger, study, str(name), moved, np.random.default_rng(0))
    return placed
