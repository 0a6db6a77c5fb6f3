"""What the ledger says of rounds: their frozen plans, their assignments and the current ratings."""

import json
from typing import Final, Literal

import pandas as pd
from pydantic import AwareDatetime, Field

from curate.curation.ledger import Ledger, open_ledger
from curate.curation.study import Study
from curate.schemas import TIME_DTYPE, CurateError, Model, Scheme, Unit, some

RoundKind = Literal["calibration", "main", "expert", "adjudication"]

#: The columns that name one label, and the states of an assignment that still awaits its answer.
LABEL_KEY: Final = ["unit", "item", "question"]
WAITING: Final = ("planned", "open")


class Round(Model):
    """A round's plan. It is frozen, so a later change to the scheme or the codebook leaves it alone."""

    name: str
    kind: RoundKind
    created_at: AwareDatetime
    raters: tuple[str, ...]
    overlap: float = Field(description="The mean number of people who rate an item.")
    selection: str = Field(description="How the items were chosen, in words.")
    seed: int
    context: int = Field(description="How many of the author's earlier posts are shown.")
    suggestions: bool = Field(description="Whether annotators saw a model's suggestions.")
    scheme: Scheme
    forms: dict[Unit, str]
    codebook: str
    codebook_version: str


def rounds_in(ledger: Ledger) -> dict[str, Round]:
    """Every round by name, oldest first."""
    plans = ledger.rows("SELECT name, plan FROM rounds ORDER BY rowid")
    return {name: Round.model_validate_json(plan) for name, plan in plans}


def list_rounds(study: Study) -> list[Round]:
    """The study's rounds, oldest first."""
    with open_ledger(study) as ledger:
        return list(rounds_in(ledger).values())


def find_round(study: Study, name: str) -> Round:
    """The round of that name, in any letter case."""
    rounds = {one.name.casefold(): one for one in list_rounds(study)}
    if name.casefold() not in rounds:
        known = f"It has {some(rounds, most=12)}." if rounds else "Plan one with `curate round`."
        raise CurateError(f"The study has no round '{name}'. {known}")
    return rounds[name.casefold()]


def people(study: Study) -> dict[str, str]:
    """Each person's role, by name."""
    settings = study.settings
    return dict.fromkeys(settings.annotators, "annotator") | dict.fromkeys(settings.experts, "expert")


def find_person(study: Study, name: str) -> str:
    """A person's name as the study spells it."""
    for known in people(study):
        if known.casefold() == name.strip().casefold():
            return known
    raise CurateError(
        f"The study has nobody called '{name}'. Add them to annotators or experts in study.toml."
    )


def assignments_in(ledger: Ledger) -> pd.DataFrame:
    """Every assignment with its state, in the order of work."""
    table = ledger.frame(
        """
        SELECT a.*, CASE
            WHEN EXISTS (SELECT 1 FROM responses r WHERE r.task = a.task AND status = 'answer') THEN 'done'
            WHEN EXISTS (SELECT 1 FROM responses r WHERE r.task = a.task AND status = 'skip') THEN 'skipped'
            WHEN c.task IS NOT NULL THEN 'closed'
            WHEN d.task IS NOT NULL THEN 'open'
            ELSE 'planned' END AS state
        FROM assignments a LEFT JOIN closures c USING (task) LEFT JOIN deliveries d USING (task)
        ORDER BY a.rowid
        """
    )
    return table.astype(dict.fromkeys(table.columns, "str") | {"severe": "bool"})


def round_assignments(study: Study, round: str | None = None) -> pd.DataFrame:
    """Who is to rate what, in one round or in all.

    The columns are task, round, rater, role, unit, item, author, severe, replaces and state. The state is
    planned, open (sent to a server), done, skipped or closed (taken back).
    """
    with open_ledger(study) as ledger:
        table = assignments_in(ledger)
    if round is not None:
        table = table[table["round"] == find_round(study, round).name]
    return table.reset_index(drop=True)


def givens_in(ledger: Ledger, kind: str) -> pd.DataFrame:
    """The gold values, suggestions or shown votes of every round."""
    query = "SELECT round, unit, item, question, value FROM givens WHERE kind = ? ORDER BY rowid"
    return ledger.frame(query, kind).astype("str")


def answers_in(ledger: Ledger, round: str | None = None) -> pd.DataFrame:
    """A row for each question of each answer, oldest revision first.

    An answer that only flags its post as off topic has one row, with no question.
    """
    answers = ledger.frame(
        """
        SELECT item, rater, unit, round, author, role, answers, off_topic, coalesce(rated_at, pulled_at) AS at,
            rated_at
        FROM responses r JOIN assignments USING (task)
        WHERE status = 'answer' AND (? IS NULL OR round = ?) ORDER BY at, r.id
        """,
        round,
        round,
    )
    answers = answers.astype(dict.fromkeys(answers.columns, "str") | {"off_topic": "bool"})
    answers["rated_at"] = pd.to_datetime(answers["rated_at"], format="ISO8601", utc=True).astype(TIME_DTYPE)
    # There are few distinct answers, however many people gave them.
    distinct = pd.DataFrame(
        [(text, *pair) for text in answers["answers"].unique() for pair in json.loads(text).items()],
        columns=["answers", "question", "value"],
        dtype="str",
    )
    return answers.merge(distinct, on="answers", how="left").drop(columns="answers")


def round_ratings(study: Study, round: str | None = None) -> pd.DataFrame:
    """The current ratings of one round, or of all: the latest revisions, without skips or set-aside work.

    The columns are item, rater, question, value and unit, then round, kind (the round's), author, rated_at,
    role (annotator or expert), gold (the gold value, if any) and suggested (what a model proposed, if shown).
    """
    name = None if round is None else find_round(study, round).name
    with open_ledger(study) as ledger:
        ratings = answers_in(ledger, name)
        # A later "off topic" with no labels takes back the earlier labels.
        person = ["round", "rater", "unit", "item"]
        bare = ratings["question"].isna()
        if bare.any():
            taken_back = bare[::-1].groupby([ratings[column] for column in person]).cummax()
            ratings = ratings[~taken_back[::-1]]
        ratings = ratings.drop_duplicates([*person, "question"], keep="last")
        kinds = {name: one.kind for name, one in rounds_in(ledger).items()}
        ratings["kind"] = ratings["round"].map(kinds).astype("str")
        for column, kind in (("gold", "gold"), ("suggested", "suggestion")):
            given = givens_in(ledger, kind).rename(columns={"value": column})
            ratings = ratings.merge(given, on=["round", *LABEL_KEY], how="left")
    shape = ["item", "rater", "question", "value", "unit"]
    return ratings[[*shape, "round", "kind", "author", "rated_at", "role", "gold", "suggested"]]
