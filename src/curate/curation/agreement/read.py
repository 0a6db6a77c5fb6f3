"""Reading files of ratings, in any layout, into the one shape that is measured."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import Field

from curate.curation.agreement.layouts import FINAL, HINTS, ROLE_NAMES, Answers, Sheet
from curate.curation.agreement.questions import EVERY, count_labels, fit, infer_questions, likely_slips
from curate.curation.agreement.scale import SETS
from curate.curation.agreement.settings import Measurement
from curate.curation.exports import read_export
from curate.curation.tables import fold_name, parse_values, read_table
from curate.schemas import CurateError, Model, Question, Scheme, TableOptions, shown, some

_T = TypeVar("_T")
UNNAMED = "label"


class RatingsOptions(Model):
    """What the reader cannot work out from the files alone. The key "" stands for any question that it suits."""

    scheme: Scheme | None = None
    orders: dict[str, tuple[str, ...]] = Field(
        default={}, description="A question's levels, from the lowest."
    )
    levels: dict[str, Measurement] = Field(default={}, description="A question's level of measurement.")
    questions: tuple[str, ...] = Field(default=(), description="Those to measure; a wide table's one name.")
    ignore: tuple[str, ...] = Field(default=(), description="Columns to pass over.")
    table: TableOptions = TableOptions()


@dataclass
class Ratings:
    """What the files hold, in the shapes that `measure_agreement` takes."""

    ratings: pd.DataFrame
    questions: list[Question]
    levels: dict[str, Measurement]
    previous: pd.DataFrame | None = None
    final: pd.DataFrame | None = None
    #: What a report calls each item whose own name is a post's text or an account.
    aliases: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_ratings(
    paths: Sequence[str | Path],
    options: RatingsOptions | None = None,
    *,
    previous: Sequence[str | Path] = (),
    final: str | Path | None = None,
) -> Ratings:
    """Read long or wide tables, a file for each rater, or Label Studio and doccano exports.

    The round before and the final labels are read alongside, so that all share the same questions.
    """
    options = options or RatingsOptions()
    if options.scheme and options.orders:
        raise CurateError("A scheme has its own order. Give --scheme or --order, not both.")
    notes: list[str] = []
    sides = [
        _columns([Path(path) for path in paths], options, notes),
        _columns([Path(path) for path in previous], options, notes),
        _columns([Path(final)] if final else [], options, notes, of_one_rater=True),
    ]
    _name_questions(sides, options)
    names = list(dict.fromkeys(str(column.question) for column in sides[0]))
    every = [q.name for q in options.scheme.questions] if options.scheme else names
    orders, levels = resolve(options.orders, every), resolve(options.levels, every)
    if options.questions:
        names = list(resolve(dict.fromkeys(options.questions), names))
    sides = [[column for column in side if column.question in names] for side in sides]

    if options.scheme:
        questions = [options.scheme.question(name) for name in names]
    else:
        typed = {name: Counter[str]() for name in names}
        for column in (column for side in sides for column in side):
            for cells in (column.cells, *([column.about["gold"]] if "gold" in column.about else [])):
                typed[str(column.question)] += count_labels(cells, options.table.spellings)
        questions = infer_questions(typed, orders, levels, options.table.spellings)
        if slips := [name for question in questions for name in likely_slips(question, typed[question.name])]:
            notes.append(
                f"Rare labels that may be slips count as levels: {some(map(shown, slips))}. See --map."
            )
    ratings, before, labels = (_parsed(side, questions, options.table, notes) for side in sides)
    if ratings is None:
        raise CurateError(f"There is no rating in {some(paths)}.")
    aliases = _aliases([column for side in sides for column in side if column.opaque])
    notes = list(dict.fromkeys(notes))
    return Ratings(ratings, questions, levels_for(questions, levels), before, labels, aliases, notes)


def resolve(given: Mapping[str, _T], names: Sequence[str]) -> dict[str, _T]:
    """`given`, with each key spelt as the question that it names."""
    spelt = {EVERY: EVERY} | {fold_name(name): name for name in names}
    if unknown := [name for name in given if fold_name(name) not in spelt]:
        raise CurateError(
            f"There is no question '{unknown[0]}'. The questions are {some(map(shown, names), most=12)}."
        )
    return {spelt[fold_name(name)]: value for name, value in given.items()}


def levels_for(questions: Sequence[Question], levels: Mapping[str, Measurement]) -> dict[str, Measurement]:
    """The level of each question that has one. A level that names no question goes to those of its kind."""
    found = {question.name: levels[question.name] for question in questions if question.name in levels}
    if level := levels.get(EVERY):
        kind = "set" if level in SETS else "ordinal"
        suited = [question for question in questions if question.kind == kind or level == "nominal"]
        found = {question.name: level for question in suited or questions} | found
    return found


def _columns(
    paths: list[Path], options: RatingsOptions, notes: list[str], *, of_one_rater: bool = False
) -> list[Answers]:
    if len({path.resolve() for path in paths}) < len(paths):
        raise CurateError("The same file is named twice. Name each once.")
    scheme, found, sheets = options.scheme, list[Answers](), list[Sheet]()
    asked = [name for q in (scheme.questions if scheme else ()) for name in (q.name, f"author_{q.name}")]
    if odd := [r for r in options.table.columns if fold_name(r) not in map(fold_name, (*ROLE_NAMES, *asked))]:
        raise CurateError(
            f"--column: '{odd[0]}' is no question of a scheme, nor one of {', '.join(ROLE_NAMES)}."
        )
    for path in paths:
        table = None
        if path.suffix.lower() != ".zip":
            table = read_table(path, options.table, hints=(*HINTS, *asked, *options.questions))
            table = table[
                [name for name in table.columns if fold_name(name) not in map(fold_name, options.ignore)]
            ]
        if (export := read_export(path, scheme, options.table, table=table)) is not None:
            found += _exported(path, export)
        elif table is not None:
            wanted, names = () if scheme else options.questions, FINAL if of_one_rater else ()
            sheets.append(Sheet(path, table, scheme, options.table, wanted=wanted, label_names=names))
    notes += [note for sheet in sheets for note in sheet.notes]

    unsigned = [sheet for sheet in sheets if not sheet.rater]
    each_a_rater = of_one_rater or _one_rater_each(unsigned)
    for sheet in sheets:
        if sheet.rater or each_a_rater or sheet.question or sheet.named or len(sheet.labels) < 2:
            found += sheet.by_question(_rater_of(sheet.path, paths))
        else:
            found += sheet.by_rater()
            if not (scheme or options.orders or options.levels or options.table.spellings):
                sheet.check_one_question()
    return found


def _exported(path: Path, export: pd.DataFrame) -> Iterator[Answers]:
    for name, rows in export.groupby("question", sort=False):
        yield Answers(path, str(name), rows["value"].rename(name), rows.drop(columns=["question", "value"]))


def _one_rater_each(sheets: list[Sheet]) -> bool:
    """Raters' own files have the same columns for the same items. Wide files differ in the one or the other."""
    if len(sheets) < 2 or not set.intersection(*(set(map(fold_name, sheet.labels)) for sheet in sheets)):
        return False
    return bool(pd.concat([sheet.about["item"].drop_duplicates() for sheet in sheets]).duplicated().any())


def _rater_of(path: Path, paths: list[Path]) -> str:
    """A file's name, or its path where `ana/labels.csv` and `ben/labels.csv` share one."""

    def stem(path: Path) -> str:
        return Path(path.stem).stem if path.suffix in (".gz", ".bz2", ".xz", ".zst") else path.stem

    for name in (stem, lambda path: path.resolve().parent.name):
        if len({name(other).casefold() for other in paths}) == len(paths):
            return name(path)
    return str(path)


def _name_questions(sides: list[list[Answers]], options: RatingsOptions) -> None:
    """Give each column its question. Where every file has just one, its name there is free."""
    columns, scheme = [column for side in sides for column in side], options.scheme
    in_file: dict[Path, set[str | None]] = {}
    for column in columns:
        in_file.setdefault(column.source, set()).add(column.question)
    lone = all(len(names) == 1 for names in in_file.values())
    chosen = options.questions[0] if len(options.questions) == 1 else None

    if scheme is None:
        spelt: dict[str, str] = {}
        names = {fold_name(column.question or "") for column in sides[0]}
        # Long tables that each name another question do ask different things.
        signed = {
            (c.source, fold_name(c.question))
            for c in sides[0]
            if c.question and c.about["rater"].nunique() > 1
        }
        if lone and len({name for _, name in signed}) <= 1:
            own = sides[0][0].question if sides[0] and len(names) == 1 else None
            for column in columns:
                column.question = own or chosen or UNNAMED
        for column in columns:
            column.question = spelt.setdefault(
                fold_name(column.question or UNNAMED), column.question or UNNAMED
            )
        return

    known = {fold_name(question.name): question.name for question in scheme.questions}
    loose = [column for column in columns if fold_name(column.question or "") not in known]
    if crowded := [column.source for column in loose if len(in_file[column.source]) > 1]:
        raise CurateError(
            f"{crowded[0]} answers {some(sorted(map(shown, in_file[crowded[0]])))}, and the scheme '{scheme.name}' "
            f"asks {some(known.values())}. Match them with --column QUESTION=NAME."
        )
    typed = sum((count_labels(column.cells, options.table.spellings) for column in loose), Counter[str]())
    best = (
        scheme.question(chosen)
        if chosen
        else max((scheme.risk, *scheme.questions), key=lambda q: fit(q, typed))
    )
    for column in columns:
        column.question = known.get(fold_name(column.question or ""), best.name)


def _parsed(
    columns: list[Answers], questions: list[Question], options: TableOptions, notes: list[str]
) -> pd.DataFrame | None:
    """The ratings in their stored form. One error lists the unknown labels of every column."""
    named, parts, faults = {question.name: question for question in questions}, [], list[str]()
    unanswered = Counter[str]()
    for column in columns:
        if (question := named.get(str(column.question))) is None:
            continue
        rows = column.about.assign(question=question.name)
        try:
            rows["value"] = parse_values(column.cells, question, options, source=column.source)
            if "gold" in rows:
                rows["gold"] = parse_values(rows["gold"], question, options, source=column.source)
        except CurateError as error:
            *found, remedy = str(error).splitlines()
            faults = [*(line for line in faults if line != remedy), *found, remedy]
            continue
        unanswered.update(column.cells[rows["value"].isna().to_numpy()].dropna().tolist())
        if question.kind == "set":
            rows["value"] = rows["value"].mask(column.cells.isna() & column.answered, "")
        rows = rows[rows["value"].notna()]
        for role in ("item", "rater"):
            if (blank := rows[role].isna()).any():
                raise CurateError(
                    f"{column.source}, rows {some(rows.index[blank])}: a rating has no {role}. Fill it in."
                )
        parts.append(rows if "unit" in rows else rows.assign(unit=column.unit or question.units[0]))
    if faults:
        raise CurateError(
            "\n".join(faults if len(faults) <= 40 else [*faults[:39], "  and more", faults[-1]])
        )
    if unanswered:
        notes.append(
            f"{unanswered.total():,} cell(s) that say {some(map(shown, sorted(unanswered)))} were read as missing. "
            "To count one as a label, list it in a scheme or an order."
        )
    if not any(map(len, parts)):
        return None
    ratings = pd.concat(parts)
    # `Ana` and `ana` are one person, who must not be found to agree with themselves.
    names = sorted(ratings["rater"].unique())
    if len(spelt := {name.casefold(): name for name in reversed(names)}) < len(names):
        ratings["rater"] = ratings["rater"].map({name: spelt[name.casefold()] for name in names})
    return ratings


def _aliases(columns: list[Answers]) -> dict[str, str]:
    """The place where each item first stands."""
    found: dict[str, str] = {}
    for column in columns:
        for row, item in column.about["item"].dropna().drop_duplicates().items():
            found.setdefault(item, f"{column.source.name}, row {row}")
    return found
