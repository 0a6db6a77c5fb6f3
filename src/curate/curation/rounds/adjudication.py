"""Settling what the annotators disagree on: by an adjudicator, or by their votes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

import numpy as np
import pandas as pd

from curate.curation.ledger import Ledger, now, open_ledger
from curate.curation.rounds.dawid_skene import posteriors
from curate.curation.rounds.labels import VOTE_SEPARATOR, dropped_in, settle, standing
from curate.curation.rounds.planning import CONTEXT, add_givens, assign, choose_raters, freeze, severe_items
from curate.curation.rounds.reassignment import close
from curate.curation.rounds.records import LABEL_KEY, WAITING, Round, answers_in, assignments_in, rounds_in
from curate.curation.study import Study
from curate.curation.tables import among

#: The reasons for which a label needs a decision, as opposed to more time.
UNDECIDED: Final = ("disputed", "no votes")
#: Dawid-Skene's best value must lead the next by this much probability, or it is a tie.
MARGIN: Final = 0.1


@dataclass(frozen=True)
class Voted:
    """The outcome of a vote. Tied labels stay unsettled."""

    settled: int
    tied: int


def tally(votes: object) -> str:
    """Votes without names, as in `ideation ×2, behavior ×1`."""
    if not isinstance(votes, str):
        return "no votes"
    counts = Counter(votes.split(VOTE_SEPARATOR)).most_common()
    return ", ".join(f"{value or 'none'} ×{count}" for value, count in counts)


def adjudications_in(ledger: Ledger, work: pd.DataFrame) -> pd.DataFrame:
    """The assignments of the adjudication rounds."""
    return work[
        work["round"].isin([name for name, one in rounds_in(ledger).items() if one.kind == "adjudication"])
    ]


def plan_adjudication(
    study: Study,
    *,
    raters: Sequence[str] = (),
    name: str | None = None,
    context: int = CONTEXT,
    seed: int = 0,
) -> Round | None:
    """Share the disputed items among the experts, or among `raters`. None if there is nothing new to share.

    An adjudicator sees the votes without names. Nobody is given an item that they have skipped.
    """
    with open_ledger(study, write=True) as ledger:
        (labels, _), work = standing(ledger, study.scheme), assignments_in(ledger)
        earlier = adjudications_in(ledger, work)
        disputes = labels[labels["reason"].isin(UNDECIDED)]
        disputes = disputes[~disputes["item"].isin(earlier.loc[earlier["state"].isin(WAITING), "item"])]
        if disputes.empty:
            return None
        raters, rng = choose_raters(study, raters, experts=True), np.random.default_rng(seed)
        items = work[among(work["item"], disputes["item"])].drop_duplicates(["unit", "item"])
        items = items.assign(
            severe=items["item"].isin(severe_items(study, [answers_in(ledger)])), replaces=None
        )
        items = items.iloc[rng.permutation(len(items))].sort_values(["unit", "severe"], kind="stable")
        skipped = set(
            work.loc[work["state"] == "skipped", ["rater", "item"]].itertuples(index=False, name=None)
        )
        load, chosen = Counter[str | None](), []
        for item in items["item"]:
            willing = (rater for rater in raters if (rater, item) not in skipped)
            chosen.append(min(willing, key=load.__getitem__, default=None))
            load[chosen[-1]] += 1
        items = items.assign(rater=pd.array(chosen, dtype="str")).dropna(subset="rater")
        if items.empty:
            return None
        plan = freeze(
            ledger,
            study,
            "adjudication",
            name,
            items["unit"].unique(),
            raters=raters,
            overlap=1,
            selection="disputed",
            seed=seed,
            context=context,
            suggestions=False,
        )
        assign(ledger, study, plan.name, items, rng)
        shown = labels[among(labels["item"], items["item"])]
        disputed = shown["reason"].isin(UNDECIDED)
        add_givens(ledger, plan.name, shown[disputed].assign(kind="votes", value=shown["votes"].map(tally)))
        add_givens(ledger, plan.name, shown[shown["reason"].isna()].assign(kind="settled"))
    return plan


def settle_by_vote(study: Study, method: Literal["majority", "dawid-skene"]) -> Voted:
    """Settle disputed labels by the value with most votes, or by Dawid-Skene. A tie is never broken."""
    with open_ledger(study, write=True) as ledger:
        labels, votes = settle(ledger, study.scheme)
        disputes = labels[(labels["reason"] == "disputed") & ~labels["item"].isin(dropped_in(ledger, labels))]
        decided = []
        for (unit, question), own in disputes.groupby(["unit", "question"]):
            cast = votes[(votes["unit"] == unit) & (votes["question"] == question)]
            counts = cast.groupby(["item", "value"]).size().unstack(fill_value=0).loc[own["item"]]
            if method == "majority":
                scores = counts
            else:  # Only a value that somebody chose may win.
                scores = posteriors(cast).loc[counts.index, counts.columns].where(counts > 0, 0)
            top = np.sort(scores.to_numpy(), axis=1)
            decided.append(
                own.assign(value=scores.idxmax(axis=1).to_numpy())[top[:, -1] - top[:, -2] >= MARGIN]
            )
        won = pd.concat(decided) if decided else disputes
        decide(ledger, study, won, method)
    return Voted(len(won), len(disputes) - len(won))


def decide(ledger: Ledger, study: Study, labels: pd.DataFrame, method: str) -> None:
    """Store decisions, and take back the adjudications that they make needless."""
    rows = labels.assign(method=method, votes=labels["votes"].fillna(""), at=now())
    ledger.append("decisions", rows[[*LABEL_KEY, "value", "method", "votes", "at"]].to_numpy().tolist())
    work = adjudications_in(ledger, assignments_in(ledger))
    if not (waiting := work[work["state"].isin(WAITING)]).empty:
        after, _ = standing(ledger, study.scheme)
        close(
            ledger,
            waiting.loc[~waiting["item"].isin(after.loc[after["reason"].notna(), "item"]), "task"],
            "settled",
        )
