"""Where every label stands. It is worked out from the ledger each time, so it can never be out of date."""

from typing import Final, NamedTuple

import numpy as np
import pandas as pd

from curate.curation.ledger import Ledger, open_ledger
from curate.curation.rounds.records import (
    LABEL_KEY,
    WAITING,
    answers_in,
    assignments_in,
    givens_in,
    rounds_in,
)
from curate.curation.study import Study
from curate.schemas import LABEL_COLUMNS, Scheme

#: Flagging a post as an advert or off topic counts as this vote on each of its questions.
OFF_TOPIC: Final = "(off topic)"
#: Between the votes in a label's `votes`. No level's name holds a line break.
VOTE_SEPARATOR: Final = "\n"
BY_VOTE: Final = ("majority", "dawid-skene")


def _questions(scheme: Scheme) -> pd.DataFrame:
    asked = [(unit, question.name) for question in scheme.questions for unit in question.units]
    return pd.DataFrame(asked, columns=["unit", "question"], dtype="str")


def _in_scheme(table: pd.DataFrame, scheme: Scheme) -> pd.DataFrame:
    """Values as the study's scheme now spells them. One that it no longer has is no longer an answer."""
    table = table.merge(_questions(scheme), on=["unit", "question"])
    pairs = table[["question", "value"]].drop_duplicates()
    current = [
        value if value == OFF_TOPIC else scheme.question(question).parse(value)
        for question, value in zip(pairs["question"], pairs["value"], strict=True)
    ]
    table = table.merge(
        pairs.assign(current=pd.array(current, dtype="str")), on=["question", "value"], how="left"
    )
    return table.assign(value=table["current"]).drop(columns="current").dropna(subset="value")


def _opinions(ledger: Ledger, scheme: Scheme) -> pd.DataFrame:
    """Each person's latest word on each label in each round."""
    answers = answers_in(ledger).reset_index(names="order")
    flagged = answers[answers["off_topic"]].drop(columns="question").merge(_questions(scheme), on="unit")
    both = pd.concat([answers[~answers["off_topic"]], flagged.assign(value=OFF_TOPIC)]).sort_values("order")
    latest = both.drop_duplicates(["round", "rater", *LABEL_KEY], keep="last")
    return _in_scheme(_unless_kept(ledger, latest[["round", "rater", *LABEL_KEY, "value", "at"]]), scheme)


def _unless_kept(ledger: Ledger, table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the verdicts of off topic on posts that the coordinator has since chosen to keep."""
    kept = dict(ledger.rows("SELECT item, max(at) FROM repairs WHERE action = 'kept' GROUP BY item"))
    return table[~((table["value"] == OFF_TOPIC) & (table["at"] < table["item"].map(kept).astype("str")))]


def settle(ledger: Ledger, scheme: Scheme) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every label that the team was asked for, and the votes behind them.

    The first table has unit, item, question, votes, and either value and method, or the reason that it is
    unsettled. An item's votes are those of its main rounds, or failing that of its calibration rounds. Expert
    validation never votes, since it measures the labels. A person's ruling outranks gold, which outranks votes.
    """
    kinds = {name: one.kind for name, one in rounds_in(ledger).items()}
    work = assignments_in(ledger)
    kind = work["round"].map(kinds)
    gold = givens_in(ledger, "gold")

    team = work[kind.isin(["main", "calibration"])]
    team = team.assign(waiting=team["state"].isin(WAITING), live=team["state"] != "closed")
    asked = team.groupby(["round", "unit", "item"], sort=False, as_index=False)[["waiting", "live"]].any()
    asked = asked.merge(_questions(scheme), on="unit").merge(gold, on=["round", *LABEL_KEY], how="left")
    asked = asked[asked["value"].isna() & asked["live"]]
    main = asked["round"].map(kinds) == "main"
    asked = asked[main | ~main.groupby([asked[column] for column in LABEL_KEY]).transform("any")]

    opinions = _opinions(ledger, scheme)
    votes = opinions.merge(asked[["round", *LABEL_KEY]]).drop_duplicates(["rater", *LABEL_KEY], keep="last")
    gold = _in_scheme(gold, scheme).assign(method="gold")
    keys = pd.concat([asked[[*LABEL_KEY, "waiting"]], gold[LABEL_KEY].assign(waiting=False)])
    labels = _count(keys.groupby(LABEL_KEY, sort=False, as_index=False).any(), votes)

    decisions = ledger.frame("SELECT * FROM decisions ORDER BY rowid").astype("str")
    decisions = _in_scheme(_unless_kept(ledger, decisions), scheme)
    voted = decisions[decisions["method"].isin(BY_VOTE)]
    # A vote's outcome lapses when the votes change. A ruling stands.
    _overrule(labels, voted.merge(labels.loc[labels["reason"] == "disputed", [*LABEL_KEY, "votes"]]))
    _overrule(labels, gold)
    ruled = opinions[opinions["round"].map(kinds) == "adjudication"].assign(method="adjudicated")
    rulings = pd.concat([ruled, decisions[~decisions["method"].isin(BY_VOTE)]])
    _overrule(labels, rulings.sort_values("at", kind="stable"), confirms=True)
    return labels, votes[[*LABEL_KEY, "rater", "value"]]


def _count(labels: pd.DataFrame, votes: pd.DataFrame) -> pd.DataFrame:
    """Settle the labels on which everyone has answered alike."""
    places = labels[LABEL_KEY].reset_index(names="place").merge(votes).sort_values("value")
    cast: list[list[str]] = [[] for _ in range(len(labels))]
    for place, value in zip(places["place"].tolist(), places["value"].tolist(), strict=True):
        cast[place].append(value)
    sizes = np.array([len(values) for values in cast], dtype=int)
    split = np.array([bool(values) and values[0] != values[-1] for values in cast], dtype=bool)
    reason = np.select(
        [labels["waiting"].astype(bool), sizes == 0, split], ["waiting", "no votes", "disputed"], ""
    )
    agreed = reason == ""

    def column(values: object) -> pd.Series:
        return pd.Series(values, labels.index, dtype="str")

    return labels[LABEL_KEY].assign(
        votes=column([VOTE_SEPARATOR.join(values) if values else None for values in cast]),
        value=column([values[0] if values else None for values in cast]).where(agreed),
        method=column(np.where(sizes > 1, "unanimous", "single")).where(agreed),
        reason=column(reason).mask(agreed),
    )


def _overrule(labels: pd.DataFrame, by: pd.DataFrame, *, confirms: bool = False) -> None:
    """Give labels the latest value in `by`. One that already has it keeps its method, unless it `confirms`."""
    if by.empty:
        return
    new = labels[LABEL_KEY].merge(by.drop_duplicates(LABEL_KEY, keep="last"), on=LABEL_KEY, how="left")
    changed = (new["value"] != labels["value"]) | (confirms & (labels["method"] != "unanimous"))
    changed &= new["value"].notna()
    labels.loc[changed, ["value", "method"]] = new.loc[changed, ["value", "method"]]
    labels.loc[changed, "reason"] = None


def coordinator_dropped(ledger: Ledger) -> set[str]:
    """The posts that the coordinator has dropped and not brought back."""
    latest = dict(ledger.rows("SELECT item, action FROM repairs ORDER BY rowid"))
    return {item for item, action in latest.items() if action == "dropped"}


def dropped_in(ledger: Ledger, labels: pd.DataFrame) -> dict[str, str]:
    """Why each dropped post was dropped."""
    dropped = dict.fromkeys(labels.loc[labels["value"] == OFF_TOPIC, "item"], "off topic")
    return dropped | dict.fromkeys(coordinator_dropped(ledger), "coordinator")


def standing(ledger: Ledger, scheme: Scheme) -> tuple[pd.DataFrame, dict[str, str]]:
    """The first table of `settle` without the dropped posts, and why each of those was dropped."""
    labels, _ = settle(ledger, scheme)
    dropped = dropped_in(ledger, labels)
    return labels[~labels["item"].isin(dropped)].reset_index(drop=True), dropped


class LabelState(NamedTuple):
    """What `final_labels`, `unsettled` and `dropped_posts` give, from one reading of the ledger."""

    final: pd.DataFrame
    unsettled: pd.DataFrame
    dropped: dict[str, str]


def label_state(study: Study) -> LabelState:
    """Where all of a study's labels stand."""
    with open_ledger(study) as ledger:
        labels, dropped = standing(ledger, study.scheme)
    settled = labels["reason"].isna()
    return LabelState(
        labels.loc[settled, list(LABEL_COLUMNS)].reset_index(drop=True),
        labels.loc[~settled, [*LABEL_KEY, "reason"]].reset_index(drop=True),
        dropped,
    )


def final_labels(study: Study) -> pd.DataFrame:
    """The settled labels: unit, item, question, value and method.

    The method is unanimous, single (one rating), gold, majority, dawid-skene, adjudicated or discussed (a sheet).
    """
    return label_state(study).final


def unsettled(study: Study) -> pd.DataFrame:
    """The labels that were asked for and are not settled: unit, item, question and reason.

    The reason is waiting (someone has yet to answer), disputed, or no votes (everyone skipped it).
    """
    return label_state(study).unsettled


def dropped_posts(study: Study) -> dict[str, str]:
    """The ids of the posts to leave out of a release, each with its reason: off topic or coordinator."""
    return label_state(study).dropped


def severe_levels(scheme: Scheme) -> tuple[str, ...]:
    """The upper half of the scale of risk."""
    scale = scheme.risk.scale if scheme.risk.kind == "ordinal" else ()
    return scale[(len(scale) + 1) // 2 :]
