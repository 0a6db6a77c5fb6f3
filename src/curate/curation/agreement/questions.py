"""Working out the questions of a table that comes with no scheme."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd
from pydantic import ValidationError

from curate.curation.agreement.scale import MAX_ANSWERS, MAX_RANKS, ORDERED, SETS, number
from curate.curation.tables.values import MISSING_WORDS
from curate.schemas import CurateError, Kind, Level, Question, fold_label, invalid, shown, some, split_set

EVERY = ""  # In `orders` and `levels`, the key of an entry that names no question.
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")


def is_set(label: str) -> bool:
    """Whether a cell is plainly a set: `a|b`, or a JSON list."""
    return "|" in label or (label.startswith("[") and label.endswith("]"))


def is_wordy(label: str) -> bool:
    """Whether a cell reads more like a sentence than a label."""
    return any(
        len(part) > 60 or len(part.split()) > 6 for part in (split_set(label) if is_set(label) else [label])
    )


def label_key(label: str) -> str | float:
    """What all the spellings of one label share."""
    folded = fold_label(label)
    return next((value for value in (number(label), number(folded)) if value is not None), folded)


def count_labels(cells: pd.Series, spellings: Mapping[str, str]) -> Counter[str]:
    """How often each label was typed, after the user's own corrections."""
    meant = {fold_label(typed): level for typed, level in spellings.items()}
    counted = Counter[str]()
    for label, times in cells.value_counts().items():
        counted[meant.get(fold_label(str(label)), str(label))] += times
    return counted


def fit(question: Question, labels: Counter[str]) -> float:
    """The share of the filled cells that are levels of the question."""
    known = sum(times for label, times in labels.items() if question.parse(label))
    blank = sum(
        n for label, n in labels.items() if label.casefold() in MISSING_WORDS and not question.parse(label)
    )
    return known / max(labels.total() - blank, 1)


def infer_questions(
    labels: Mapping[str, Counter[str]],
    orders: Mapping[str, Sequence[str]],
    levels: Mapping[str, str],
    spellings: Mapping[str, str],
) -> list[Question]:
    """A question for each column of labels. It is nominal, unless it holds sets or is given an order or a level.

    An order that names no question goes to each column whose labels it mostly spells, or else to the nearest.
    """
    orders = dict(orders)
    if (order := orders.pop(EVERY, None)) is not None:
        fits = {
            name: fit(_question(name, "ordinal", order), labels[name])
            for name in labels
            if name not in orders
        }
        fits = {name: share - any(map(is_set, labels[name])) for name, share in fits.items()}
        fitting = [name for name, share in fits.items() if share > 0.5] or sorted(
            fits, key=lambda n: -fits[n]
        )[:1]
        orders |= dict.fromkeys(fitting, order)
    questions = []
    for name, typed in labels.items():
        level = levels.get(name) or levels.get(EVERY)
        if name not in levels and len(labels) > 1 and not _suits(level, typed, bool(orders)):
            level = None
        if name in orders:
            questions.append(_question(name, "ordinal", orders[name]))
        elif level in ORDERED:
            questions.append(_numeric(name, typed, level))
        elif level in SETS or any(map(is_set, typed)):
            members = pd.Series(
                [member for label in typed.elements() for member in split_set(label)], dtype="str"
            )
            found = [
                x for x in _levels(name, count_labels(members, spellings)) if x.name.casefold() != "none"
            ]
            questions.append(_question(name, "set", found or ["none"]))
        elif found := _levels(name, typed):
            questions.append(_question(name, "nominal", found))
    return questions


def _suits(level: str | None, typed: Counter[str], has_orders: bool) -> bool:
    """Whether a level that names no question is meant for this one of several."""
    if level in SETS:
        return any(map(is_set, typed))
    return not has_orders and any(number(fold_label(label).replace(",", ".")) is not None for label in typed)


def _levels(question: str, typed: Counter[str]) -> list[Level]:
    """A level for each label, however it was spelt. Its name is its commonest spelling, or a plain number."""
    spelt: dict[str | float, list[str]] = {}
    for label in sorted(typed, key=lambda label: (-typed[label], label)):
        # A stray sentence or a spreadsheet's error is no level, and is left to be reported as an unknown label.
        stray = (is_wordy(label) and typed[label] < 3) or _SPREADSHEET_ERROR.fullmatch(label)
        if label.casefold() not in MISSING_WORDS - {"none"} and not stray:
            spelt.setdefault(label_key(label), []).append(label)
    if all(isinstance(key, float) for key in spelt if key != "none"):
        spelt.pop("none", None)  # Among words, "none" is an answer. Among numbers it is Python's empty cell.
    _check_size(question, len(spelt))
    return [
        Level(name=spelt[key][0] if isinstance(key, str) else _plain(key), spellings=tuple(spelt[key]))
        for key in sorted(spelt, key=lambda key: (isinstance(key, str), key))
    ]


def _plain(value: float) -> str:
    return repr(value).removesuffix(".0")


def likely_slips(question: Question, typed: Counter[str]) -> Iterator[str]:
    """With no list of levels a slip is a level like any other, so point out the rare labels that look like one."""
    uses = Counter[str]()
    for label, times in typed.items():
        uses[question.parse(label) or ""] += times
    common = [name for name in question.names if uses[name] > 2]
    numeric = bool(common) and all(number(name) is not None for name in common)
    for name in question.names if question.kind == "nominal" else ():
        odd = uses[name] <= 2 and number(name) is None
        if odd and (numeric or difflib.get_close_matches(name, common, cutoff=0.8)):
            yield name


def _numeric(name: str, typed: Counter[str], level: str) -> Question:
    """A scale of numbers. In an ordinal one, whole numbers that nobody used keep their places."""
    spellings: dict[float, list[str]] = {}
    for label in sorted(typed):
        if label.casefold() in MISSING_WORDS:
            continue
        whole, comma, decimals = str(label_key(label)).partition(",")
        value = (
            None
            if comma and len(decimals) == 3 and whole != "0"
            else number(whole + "." * len(comma) + decimals)
        )
        if value is None:
            raise CurateError(
                f"The {level} level needs plain numbers, and '{name}' holds {shown(label)}. "
                "Give its levels from lowest to highest with --order."
            )
        spellings.setdefault(value, []).append(label)
    _check_size(name, len(spellings))
    values = sorted(spellings) or [0.0]
    if level == "ordinal" and all(v.is_integer() for v in values) and values[-1] - values[0] < MAX_RANKS:
        values = [float(value) for value in range(int(values[0]), int(values[-1]) + 1)]
    levels = [Level(name=_plain(v), spellings=tuple(spellings.get(v, ()))) for v in values]
    return Question(name=name, kind="ordinal", levels=tuple(levels))


def _check_size(name: str, labels: int) -> None:
    if labels > MAX_ANSWERS:
        raise CurateError(
            f"{shown(name)} has {labels:,} different labels, and a question may have {MAX_ANSWERS:,} at most. "
            "Round or group them, or leave the column out with --ignore."
        )


def _question(name: str, kind: Kind, levels: Sequence[str | Level]) -> Question:
    if kind == "ordinal" and len(levels) < 2:
        raise CurateError(
            f"An order needs two levels or more, as in --order low,mid,high; found {some(levels)}."
        )
    try:
        return Question(
            name=name, kind=kind, levels=tuple(Level(name=x) if isinstance(x, str) else x for x in levels)
        )
    except ValidationError as error:
        raise invalid(f"The list of levels for '{name}'", error) from None
