"""Turning cells into text, numbers and labels."""

import difflib
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from curate.schemas import (
    SET_SEPARATOR,
    CurateError,
    Question,
    TableOptions,
    fold_label,
    shown,
    some,
    split_set,
)

#: What statistics packages write in an empty cell. Each is a label only if the question has such a level.
MISSING_WORDS = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "nat", "null", "none", "-", ".", "\\n"})


def as_text(cells: pd.Series, *, strip: bool = True) -> pd.Series:
    """Cells as strings, the same whichever format held them. An empty cell is missing.

    `strip` is for names and labels: it drops outer spaces, and writes an accent as one character with its letter.
    """
    if pd.api.types.infer_dtype(cells, skipna=True) != "string":
        cells = cells.astype(object).map(_text, na_action="ignore")
    try:
        text = cells.astype("str")
    except UnicodeEncodeError:  # JSON can hold half an emoji, which no file can be written with.
        text = cells.map(whole_characters, na_action="ignore").astype("str")
    if strip:
        text = (text if text.dropna().str.isascii().all() else text.str.normalize("NFC")).str.strip()
    return text.mask(text == "")


def whole_characters(text: str) -> str:
    """Join surrogate pairs, and replace any half that stands alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, list | tuple | dict | np.ndarray):
        return json.dumps(
            cell.tolist() if isinstance(cell, np.ndarray) else cell, ensure_ascii=False, default=str
        )
    return str(cell)


def present(cells: pd.Series) -> pd.Series:
    """As `as_text`, for a column in which `NA` or `null` can only mean an empty cell."""
    text = as_text(cells)
    return text.mask(text.str.lower().isin(MISSING_WORDS))


def among(ids: pd.Series, others: "pd.Series | pd.Index[str] | set[str]") -> pd.Series:
    """`ids.isin(others)`, for many ids. On text, pandas goes through `others` one at a time in Python."""
    sought = pd.Series(list(others) if isinstance(others, set) else others).astype(object)
    return ids.astype(object).isin(sought)


def bad_cells(bad: pd.Series, source: object, expected: str) -> CurateError:
    """The error for cells that could not be read."""
    return CurateError(
        f"{source}, column {shown(bad.name)}, {_rows(bad.index)}: found {shown(bad.iloc[0])}; expected {expected}."
    )


def _rows(index: pd.Index) -> str:
    numbers = index.unique()
    return f"row{'s' if len(numbers) > 1 else ''} {some(numbers)}"


def parse_numbers(cells: pd.Series, *, source: object, whole: bool = False) -> pd.Series:
    """Numbers, with a decimal point or a decimal comma. Whole numbers may group their thousands."""
    if pd.api.types.infer_dtype(cells) in ("integer", "empty", *(() if whole else ("floating",))):
        with suppress(TypeError, OverflowError):
            return cells.astype("Int64" if whole else "Float64")
    text = present(cells)
    plain = text.str.replace("−", "-").str.replace("[\\s'’\u00a0\u202f]", "", regex=True)
    grouped = plain.str.fullmatch(r"[+-]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+)")
    if whole:
        plain = plain.mask(grouped, plain.str.replace("[,.]", "", regex=True))
    else:
        both = plain.str.fullmatch(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+\.\d+")
        plain = plain.mask(both, plain.str.replace(",", ""))
        commas = plain.str.contains(",")
        # 3,125 is a decimal beside 23,25, as long as nothing in the column has a point.
        decimal = (commas & ~grouped).any() and not plain.str.contains(".", regex=False).any()
        if not decimal and (unclear := grouped & commas).any():
            raise bad_cells(text[unclear], source, "no comma, which here could mark thousands or decimals")
    numbers = pd.to_numeric(plain.str.replace(",", "."), errors="coerce").astype("Float64")
    good = (numbers.abs() < 2**53) & ((numbers % 1 == 0) if whole else True)
    if (bad := text.notna() & ~good.fillna(False)).any():
        raise bad_cells(text[bad], source, "a whole number" if whole else "a number")
    return numbers.astype("Int64") if whole else numbers


def parse_flags(cells: pd.Series, *, source: object) -> pd.Series:
    """True or false, as spreadsheets and people write them."""
    if pd.api.types.infer_dtype(cells) in ("boolean", "empty"):
        return cells.astype("boolean")
    text = present(cells)
    words = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
    flags = text.str.lower().str.replace(r"^([01])[.,]0+$", r"\1", regex=True).map(words).astype("boolean")
    if (bad := text.notna() & flags.isna()).any():
        raise bad_cells(text[bad], source, "true or false")
    return flags


def parse_values(
    cells: pd.Series, question: Question, options: TableOptions | None = None, *, source: object
) -> pd.Series:
    """Labels as typed, turned into the question's stored values. An empty cell stays missing.

    The error lists each unknown spelling with its rows and the nearest level.
    """
    spellings = {fold_label(typed): level for typed, level in (options or TableOptions()).spellings.items()}
    text = as_text(cells)
    values: dict[str, str | None] = {}
    unknown = []
    for typed in text.dropna().unique():
        meant = spellings.get(fold_label(typed), typed)
        if question.kind == "set" and meant:
            meant = (
                SET_SEPARATOR.join(spellings.get(fold_label(part), part) for part in split_set(meant)) or "[]"
            )
        values[typed] = question.parse(meant) if meant else None
        if values[typed] is None and meant.casefold() not in MISSING_WORDS:
            unknown.append(typed)
    if unknown:
        raise _unknown_labels(text, unknown, question, source)
    return text.map(values).astype("str")


def _unknown_labels(text: pd.Series, unknown: list[str], question: Question, source: object) -> CurateError:
    names = {fold_label(name): name for name in question.names}
    lines = [f"{source}, column {shown(text.name)}: these are not levels of '{question.name}'."]
    for typed in unknown[:20]:
        line = f"  {shown(typed)} in {_rows(text.index[text == typed])}"
        for nearest in difflib.get_close_matches(fold_label(typed)[:40], names, n=1):
            line += f": nearest is '{names[nearest]}'"
            if re.fullmatch(r"[\w .-]{1,32}", typed):
                line += f"; if so, add --map '{typed}={names[nearest]}'"
        lines.append(line)
    if len(unknown) > 20:
        lines.append(f"  and {len(unknown) - 20:,} more")
    lines.append(f"The levels are {', '.join(question.names)}. Mend the file, or use --map TYPED=LEVEL.")
    return CurateError("\n".join(lines))
