"""Recording ratings that come from files or a DataFrame, with no server."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from curate.curation.exports import FLAGS_FIELD, Annotation, read_annotations
from curate.curation.ledger import Ledger, open_ledger
from curate.curation.rounds.planning import CONTEXT, assign, freeze
from curate.curation.rounds.ratings_table import ratings_of
from curate.curation.rounds.records import find_person, find_round, people, rounds_in
from curate.curation.rounds.responses import Checker, Pulled, Response, record
from curate.curation.study import Study
from curate.curation.tables import parse_times, parse_values, read_table
from curate.schemas import SET_SEPARATOR, CurateError, Scheme, TableOptions, Unit, shown, some

_EMPTY_SET = "[]"


@dataclass
class _Batch:
    source: object
    annotations: list[Annotation]
    tasks: dict[int, str] = field(default_factory=dict)
    """The task of each annotation that names a post and a person, by its place in the list."""


def pull_files(
    study: Study,
    files: Iterable[str | Path],
    *,
    round: str | None = None,
    raters: Mapping[str, str] | None = None,
    adopt: bool = False,
    ignore_unknown: bool = False,
    options: TableOptions | None = None,
) -> Pulled:
    """Record Label Studio or doccano exports, or tables of ratings. If any file is faulty, nothing is recorded.

    A task that curate made says whose it is. Any other needs the study's id of the post or author, and the
    person: `raters` gives the study's name for each name or number in the files. It goes to that person's
    assignment, and `round` says which if they had several. With `adopt`, unassigned work is taken too.
    An item that is not in the study is an error, since its id may be mistyped, unless `ignore_unknown` is set.
    """
    options, paths = options or TableOptions(), [Path(file) for file in files]
    scheme = study.scheme if round is None else find_round(study, round).scheme
    batches = []
    for path in paths:
        hints = [question.name for question in scheme.questions]
        table = None if path.suffix.lower() == ".zip" else read_table(path, options, hints=hints)
        found = read_annotations(path, scheme, options, table=table)
        if found is None and table is not None:
            found = _from_table(table, scheme, options, path, rater=path.stem)
        else:
            _tidy(found or [], scheme, options, path)
        batches.append(_Batch(path, found or []))
    with open_ledger(study, write=True) as ledger:
        ledger.append("files", ((stored_path(study, path), False) for path in paths), once=True)
        return _record(
            ledger, study, batches, round, raters or {}, adopt=adopt, ignore_unknown=ignore_unknown
        )


def record_ratings(
    study: Study, ratings: pd.DataFrame, *, round: str | None = None, adopt: bool = False
) -> Pulled:
    """As `pull_files`, for a DataFrame of item, rater, question and value, with or without rated_at."""
    scheme = study.scheme if round is None else find_round(study, round).scheme
    found = _from_table(ratings.reset_index(drop=True), scheme, TableOptions(), "The ratings", rater="")
    with open_ledger(study, write=True) as ledger:
        return _record(
            ledger, study, [_Batch("The ratings", found)], round, {}, adopt=adopt, ignore_unknown=False
        )


def stored_path(study: Study, path: Path) -> str:
    """A path as the ledger keeps it: relative inside the study, so that the study can move."""
    path = path.resolve()
    return str(path.relative_to(study.root) if path.is_relative_to(study.root) else path)


def _from_table(
    table: pd.DataFrame, scheme: Scheme, options: TableOptions, source: object, *, rater: str
) -> list[Annotation]:
    ratings = ratings_of(table, scheme, options, source=source)
    times = ratings["rated_at"].astype("str").astype(object).where(ratings["rated_at"].notna(), None)
    columns = [ratings["item"], ratings["rater"].fillna(rater), ratings["question"], ratings["value"], times]
    found: dict[tuple[str, str, str | None], Annotation] = {}
    for row, item, name, question, value, time in zip(
        ratings.index, *(c.tolist() for c in columns), strict=True
    ):
        key = (item, name.casefold(), time)
        made = found.get(key) or found.setdefault(key, Annotation(row, item, name, {}, rated_at=time))
        if made.answers.setdefault(question, [value or _EMPTY_SET]) != [value or _EMPTY_SET]:
            raise CurateError(
                f"{source}, row {row}: this person gives the item another {question} in an earlier row. "
                "Delete one, or add a rated_at column so that the later counts."
            )
    return list(found.values())


def _tidy(found: list[Annotation], scheme: Scheme, options: TableOptions, path: Path) -> None:
    """Check an export's labels and times as any table's are checked, so that --map applies."""
    done = [made for made in found if not made.skipped]
    for question in scheme.questions:
        given = [made for made in done if question.name in made.answers]
        if question.kind == "set":
            cells = [(made, [SET_SEPARATOR.join(made.answers[question.name])]) for made in given]
        else:
            cells = [(made, made.answers[question.name]) for made in given]
        rows = [made.row for made, chosen in cells for _ in chosen]
        typed = pd.Series(
            [one for _, chosen in cells for one in chosen], rows, dtype="str", name=question.name
        )
        values = iter(parse_values(typed, question, options, source=path).tolist())
        for made, chosen in cells:
            parsed = [next(values) for _ in chosen]
            made.answers[question.name] = [value or _EMPTY_SET for value in parsed if isinstance(value, str)]
        if question.kind == "set" and given:  # The form had this question, so the rest ticked nothing.
            for made in done:
                if made.answers.keys() - {FLAGS_FIELD}:
                    made.answers.setdefault(question.name, [_EMPTY_SET])
    stamps = pd.Series(
        [made.rated_at for made in found], [made.row for made in found], dtype=object, name="updated_at"
    )
    for made, time in zip(
        found, parse_times(stamps, source=path, order=options.date_order).tolist(), strict=True
    ):
        made.rated_at = None if pd.isna(time) else time.isoformat()


def _record(
    ledger: Ledger,
    study: Study,
    batches: list[_Batch],
    round: str | None,
    raters: Mapping[str, str],
    *,
    adopt: bool,
    ignore_unknown: bool,
) -> Pulled:
    pulled, checker = Pulled(), Checker(ledger)
    round = (
        None
        if round is None
        else next(name for name in checker.rounds if name.casefold() == round.casefold())
    )
    loose = _match(study, checker, batches, round, raters)
    if loose and adopt:
        _adopt(ledger, study, loose, round)
        checker = Checker(ledger)
        loose = _match(study, checker, batches, round, raters)
    if loose:
        batch, made, rater, _, _ = loose[0]
        raise CurateError(
            f"{batch.source}, row {made.row}: {rater} was not assigned this item{f' in {round}' if round else ''} "
            f"({len(loose):,} such in all). Check the names, or add --adopt to take the work as it is."
        )
    projects = ledger.rows("SELECT round, rater, unit, account FROM projects ORDER BY rowid")
    accounts = {(name, rater, unit): str(account) for name, rater, unit, account in projects}
    responses: list[Response] = []
    for batch in batches:
        unknown = []
        for place, made in enumerate(batch.annotations):
            if made.item in checker.tasks:
                account = accounts.get(checker.tasks[made.item][:3]) if made.rater.isdigit() else None
                responses.append(checker.check(made.item, made, whole_form=True, account=account))
            elif place in batch.tasks:
                responses.append(checker.check(batch.tasks[place], made, whole_form=False))
            else:
                unknown.append(made.row)
        if not batch.annotations:
            raise CurateError(f"{batch.source} holds no annotation.")
        if unknown and not ignore_unknown:
            raise CurateError(
                f"{batch.source}, row {some(dict.fromkeys(unknown))}: the item is not in this study. It needs the "
                "id that posts.parquet has for its post or author (see --column item=NAME), or the post's exact "
                "text. To leave such rows out, add --ignore-unknown."
            )
        pulled.strangers += len(unknown)
    record(ledger, study, responses, pulled)
    return pulled


def _match(
    study: Study,
    checker: Checker,
    batches: list[_Batch],
    round: str | None,
    raters: Mapping[str, str],
) -> list[tuple[_Batch, Annotation, str, Unit, str]]:
    """Find each annotation's assignment, and return those that have none."""
    posts = study.posts()
    units: dict[str, Unit] = dict.fromkeys(posts["author"].dropna(), "author")
    units.update((post, "post") for post in posts["id"].tolist())
    lone = posts.drop_duplicates("text", keep=False)
    by_text = dict(zip(lone["text"].str.strip(), lone["id"], strict=True))
    names = {name.casefold(): name for name in (*people(study), *(one[1] for one in checker.tasks.values()))}
    names |= {typed.strip().casefold(): find_person(study, name) for typed, name in raters.items()}
    tasks: dict[tuple[str, str], dict[str, str]] = {}
    for task, (name, holder, _, item) in checker.tasks.items():
        if round in (None, name):
            tasks.setdefault((holder, item), {})[name] = task
    loose = []
    for batch in batches:
        strangers, matched = set[str](), {}
        for place, made in enumerate(batch.annotations):
            if made.item in checker.tasks:
                continue
            item = made.item if made.item in units else by_text.get((made.text or "").strip(), "")
            rater = names.get(made.rater.casefold()) or names.get(made.rater.casefold().split("@")[0])
            if not item:
                continue
            if rater is None:
                strangers.add(made.rater)
            elif (rater, item) in tasks:
                matched[place] = tasks[rater, item]
            else:
                loose.append((batch, made, rater, units[item], item))
        if strangers:
            raise CurateError(
                f"{batch.source} names {some(map(shown, sorted(strangers)))}, and the study has "
                f"{some(people(study), most=12)}. Say who is who with --rater TYPED=NAME."
            )
        batch.tasks = _one_round(batch, matched)
    return loose


def _one_round(batch: _Batch, matched: dict[int, dict[str, str]]) -> dict[int, str]:
    """Where a person had an item in several rounds, the file belongs to the one round that explains all of it."""
    if all(len(tasks) == 1 for tasks in matched.values()):
        return {place: next(iter(tasks.values())) for place, tasks in matched.items()}
    fitting = set.intersection(*map(set, matched.values()))
    if len(fitting) != 1:
        rounds = dict.fromkeys(name for tasks in matched.values() for name in tasks)
        raise CurateError(f"{batch.source} could belong to {some(rounds)}. Say which with --round NAME.")
    (name,) = fitting
    return {place: tasks[name] for place, tasks in matched.items()}


def _adopt(
    ledger: Ledger, study: Study, loose: list[tuple[_Batch, Annotation, str, Unit, str]], round: str | None
) -> None:
    work = pd.DataFrame([one[2:] for one in loose], columns=["rater", "unit", "item"]).drop_duplicates()
    authors = study.posts().set_index("id")["author"]
    work = work.assign(
        author=work["item"].map(authors).mask(work["unit"] == "author", work["item"]), severe=False
    )
    if round is None:
        plan = freeze(
            ledger,
            study,
            "main",
            None,
            work["unit"].unique(),
            raters=tuple(work["rater"].unique()),
            overlap=len(work) / work["item"].nunique(),
            selection="adopted from files",
            seed=0,
            context=CONTEXT,
            suggestions=False,
        )
    else:
        plan = rounds_in(ledger)[round]
        if not set(work["unit"]) <= plan.forms.keys():
            raise CurateError(f"{round} does not ask about both posts and authors. Leave out --round.")
    assign(ledger, study, plan.name, work, np.random.default_rng(0))
