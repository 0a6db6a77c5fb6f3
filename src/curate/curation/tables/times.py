"""Turning cells into instants in UTC."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import pandas as pd
from dateutil import parser

from curate.curation.tables.values import bad_cells, present
from curate.schemas import TIME_DTYPE, CurateError, shown

DateOrder = Literal["dmy", "mdy"]

_DAY_AND_MONTH = r"^(\d{1,2})[/.-] ?(\d{1,2})[/.-] ?(?:\d{4}|\d{2})\b"
_EXCEL_EPOCH = 25569  # 1970-01-01 in a spreadsheet's count of days
_EARLIEST, _LATEST = pd.Timestamp("1980-01-01", tz=UTC), pd.Timestamp("2100-01-01", tz=UTC)


def parse_times(cells: pd.Series, *, source: object, order: DateOrder | None = None) -> pd.Series:
    """Unix times in any unit, ISO 8601, spreadsheet day counts and written dates. No zone means UTC."""
    if pd.api.types.is_datetime64_any_dtype(cells):
        return pd.to_datetime(cells, utc=True).astype(TIME_DTYPE)
    typed = present(cells)
    text = typed.reset_index(drop=True)
    numeric = text.str.fullmatch(r"\d+(?:[.,]\d+)?") & ~text.str.fullmatch(r"(?:19|20)\d{6}")
    iso = text.str.match(r"\d{4}-?\d\d-?\d\d") & ~numeric
    parts = [
        _from_numbers(text[numeric].str.replace(",", ".").astype(float)),
        pd.to_datetime(text[iso], format="ISO8601", utc=True, errors="coerce"),
    ]
    times = pd.concat([part.astype(TIME_DTYPE) for part in parts]).reindex(text.index)
    if (written := text.notna() & times.isna() & ~numeric).any():
        order = order or date_order([cells], source=source)
        times[written] = (
            text[written].map({t: _from_words(t, order) for t in text[written].unique()}).astype(TIME_DTYPE)
        )
    times.index = cells.index
    if (bad := typed.notna() & ~times.between(_EARLIEST, _LATEST)).any():
        raise bad_cells(
            typed[bad], source, "a time such as 2021-03-04 18:30 (with +01:00 for a zone) or 1700000000"
        )
    return times


def date_order(chunks: Iterable[pd.Series], *, source: object) -> DateOrder:
    """Whether a column's dates put the day or the month first, judged by the days past 12."""
    evidence: dict[DateOrder, str] = {}
    unclear = None
    for cells in chunks:
        text = present(cells)
        text = text[text.str.match(_DAY_AND_MONTH)]
        first, second = (text.str.extract(_DAY_AND_MONTH).astype(int)[part] for part in (0, 1))
        where = f"{source}, column {shown(cells.name)}"
        if (first > 12).any():
            evidence.setdefault("dmy", f"row {first.idxmax()}")
        if (second > 12).any():
            evidence.setdefault("mdy", f"row {second.idxmax()}")
        if unclear is None and len(either := text[first != second]):
            unclear = f"{where}, row {either.index[0]}: {shown(either.iloc[0])}"
    if len(evidence) == 2:
        raise CurateError(
            f"{where}: {evidence['dmy']} puts the day first, and {evidence['mdy']} the month. Write all alike."
        )
    if unclear and not evidence:
        raise CurateError(
            f"{unclear} may put the day or the month first. Add --date-order dmy or --date-order mdy."
        )
    return next(iter(evidence), "dmy")


def _from_numbers(numbers: pd.Series) -> pd.Series:
    # From 1980 to 2100 the units do not overlap: days, seconds, then milli-, micro- and nanoseconds.
    micros = np.select(
        [numbers < 1e5, numbers < 1e11, numbers < 1e14, numbers < 1e17, numbers < 1e19],
        [
            ((numbers - _EXCEL_EPOCH) * 86400).round() * 1e6,
            numbers * 1e6,
            numbers * 1e3,
            numbers,
            numbers / 1e3,
        ],
        default=0,
    )
    return pd.to_datetime(pd.Series(micros.round(), numbers.index).astype("int64"), unit="us", utc=True)


def _from_words(text: str, order: DateOrder) -> datetime | None:
    if len(text) > 64:
        return None
    numbered = re.match(_DAY_AND_MONTH, text)
    if numbered and int(numbered[2 if order == "dmy" else 1]) > 12:
        return None  # dateutil would swap the two without a word.
    text = re.sub(
        r"(?:GMT|UTC)(?=[+-]\d)", "", text
    )  # dateutil reads UTC+2 as POSIX does, as two hours behind.
    try:
        with warnings.catch_warnings(action="error"):  # An unknown zone is only a warning.
            # Two defaults give two answers if the text leaves out its day, month or year.
            one, other = (
                parser.parse(text, default=default, dayfirst=bool(numbered) and order == "dmy")
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
            )
    except (ValueError, OverflowError, Warning):
        return None
    if one != other:
        return None
    return one.astimezone(UTC) if one.tzinfo else one.replace(tzinfo=UTC)
