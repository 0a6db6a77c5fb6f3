"""Checking what people answered, and appending whatever is new to the ledger."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from curate.curation.exports import FLAGS_FIELD, Annotation
from curate.curation.ledger import Ledger, now, timestamp
from curate.curation.rounds.form import IDENTIFIER_FLAG, OFF_TOPIC_FLAG
from curate.curation.rounds.reassignment import close_repeats, replace_lapsed
from curate.curation.rounds.records import Round, givens_in, rounds_in
from curate.curation.study import Study
from curate.schemas import SET_SEPARATOR, Question, Unit

_NOT_THEIRS = "made by someone else"


@dataclass
class Pulled:
    """What a pull added to the ledger."""

    answers: int = 0
    revisions: int = 0
    skips: int = 0
    set_aside: dict[str, int] = field(default_factory=dict)
    """How many, by reason. They are kept, and count for nothing."""
    known: int = 0
    """Annotations that an earlier pull had stored."""
    flagged: int = 0
    """Annotations that report an identifier."""
    reassigned: int = 0
    strangers: int = 0
    """Annotations of items that are not in the study. They are not stored."""
    problems: list[str] = field(default_factory=list)
    """Servers and projects that could not be read."""


class Response(NamedTuple):
    """A row of the ledger's `responses`, less the time of the pull."""

    task: str
    status: str
    reason: str | None
    answers: str
    identifier: bool
    off_topic: bool
    rated_at: str | None
    seconds: float | None

    @property
    def key(self) -> tuple[object, ...]:
        """What two copies of an annotation share.

        A flat export has lost the editor, and must not bring back work set aside for that. But naming a
        person's right account does bring back what seemed to be someone else's.
        """
        kind = self.status == "skip", self.reason == _NOT_THEIRS
        return self.task, self.answers, self.identifier, self.off_topic, self.rated_at, *kind


class Checker:
    """Turns annotations into responses, by the scheme that their round froze."""

    def __init__(self, ledger: Ledger) -> None:
        self.rounds: dict[str, Round] = rounds_in(ledger)
        rows = ledger.rows("SELECT task, round, rater, unit, item FROM assignments")
        self.tasks: dict[str, tuple[str, str, Unit, str]] = {task: tuple(rest) for task, *rest in rows}
        disputes = givens_in(ledger, "votes")
        self._disputed = set(zip(disputes["round"], disputes["item"], disputes["question"], strict=True))
        self._parsed: dict[tuple[str, str, Unit, tuple[str, ...]], str | None] = {}

    def check(self, task: str, made: Annotation, *, whole_form: bool, account: str | None = None) -> Response:
        """`whole_form` says that the person saw every question, and `account` who they are on the server."""
        round, _, unit, item = self.tasks[task]
        plan, flags = self.rounds[round], made.answers.get(FLAGS_FIELD, ())
        off_topic = OFF_TOPIC_FLAG in flags and unit == "post"
        answers, reason = {}, None
        for question in plan.scheme.asked_of(unit):
            needed = whole_form and not off_topic
            needed &= plan.kind != "adjudication" or (round, item, question.name) in self._disputed
            if chosen := made.answers.get(question.name):
                if (value := self._parse(round, question, unit, tuple(chosen))) is None:
                    reason = f"not an answer to {question.name}"
                answers[question.name] = SET_SEPARATOR.join(chosen)[:100] if value is None else value
            elif needed and question.kind == "set":
                answers[question.name] = ""
            elif needed:
                reason = reason or f"no answer to {question.name}"
        if not (answers or off_topic):
            reason = reason or "no answer"
        if made.skipped:
            answers, reason = {}, None
        if account is not None and made.rater != account:
            reason = _NOT_THEIRS
        elif made.editor not in (None, made.rater):
            reason = "edited by someone else"
        status = "set aside" if reason else "skip" if made.skipped else "answer"
        stored = json.dumps(answers, ensure_ascii=True)
        return Response(
            task,
            status,
            reason,
            stored,
            IDENTIFIER_FLAG in flags,
            off_topic,
            _time(made.rated_at),
            made.seconds,
        )

    def _parse(self, round: str, question: Question, unit: Unit, chosen: tuple[str, ...]) -> str | None:
        if (key := (round, question.name, unit, chosen)) not in self._parsed:
            if question.kind == "set":
                value = question.parse(SET_SEPARATOR.join(chosen))
            else:
                value = question.parse(chosen[0]) if len(set(chosen)) == 1 else None
                value = value if value in [level.name for level in question.levels_for(unit)] else None
            self._parsed[key] = value
        return self._parsed[key]


def _time(text: str | None) -> str | None:
    if text is None:
        return None
    moment = datetime.fromisoformat(text)
    return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def record(ledger: Ledger, study: Study, responses: Iterable[Response], pulled: Pulled) -> None:
    """Append the responses that the ledger lacks, and find someone else for what was skipped.

    A response is known by its time and content, so one annotation pulled from a server and again from an
    export is stored once. One with no time is new if it changes the person's current answer.
    """
    seen, current = set(), defaultdict[str, dict[str, str]](dict)
    answered = set()
    for row in ledger.rows(
        f"SELECT {', '.join(Response._fields)} FROM responses ORDER BY coalesce(rated_at, pulled_at), id"
    ):
        old = Response(*row)
        seen.add(old.key)
        if old.status == "answer":
            answered.add(old.task)
            current[old.task] |= json.loads(old.answers)
    new, aside, at = [], Counter(pulled.set_aside), now()
    for one in responses:
        known = one.key in seen
        if one.rated_at is None and one.status == "answer" and (answers := json.loads(one.answers)):
            known = answers.items() <= current[one.task].items() and (
                known or not (one.identifier or one.off_topic)
            )
            current[one.task] |= answers
        if known:
            pulled.known += 1
            continue
        seen.add(one.key)
        new.append((None, *one, at))
        pulled.flagged += one.identifier
        if one.status == "skip":
            pulled.skips += 1
        elif one.status == "set aside":
            aside[str(one.reason)] += 1
        elif one.task in answered:
            pulled.revisions += 1
        else:
            pulled.answers += 1
            answered.add(one.task)
    pulled.set_aside = dict(aside)
    ledger.append("responses", new)
    close_repeats(ledger)
    if any(row[2] != "answer" for row in new):
        pulled.reassigned += replace_lapsed(ledger, study)
