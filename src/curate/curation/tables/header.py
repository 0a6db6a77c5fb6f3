"""Finding the header, and the separator, in a table as people save it."""

import csv
import statistics
from collections.abc import Sequence
from itertools import islice

from curate.curation.tables.columns import fold_name

SAMPLE_ROWS = 60


def is_blank(cell: object) -> bool:
    """Whether a cell is empty to the eye."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(rows: Sequence[Sequence[object]], known: set[str]) -> int | None:
    """Which of a table's first rows is its header. Titles, notes and empty rows may stand above it.

    A header is at least as full as the usual row, so the search ends at the first such row. Up to there, the
    row with the most known column names wins.
    """
    filled = {at: count for at, row in enumerate(rows) if (count := _filled(row))}
    if not filled:
        return None
    usual = statistics.median_high(filled.values())
    last = next(at for at, count in filled.items() if count >= usual)
    if not count_known(rows[last], known):
        # In a short table the notes can outnumber the rows.
        last = next((at for at in filled if at > last and count_known(rows[at], known) > 1), last)
    above = [at for at in filled if at <= last]
    best = max(above, key=lambda at: (count_known(rows[at], known), at))
    # A title such as "Posts" is no header if the full row below it reads as one.
    lone_title = filled[best] == 1 and filled[last] > 1 and all(_filled(row) != 1 for row in rows[last:])
    return last if lone_title else best


def find_separator(lines: Sequence[str], known: set[str], *, first: str) -> str:
    """The separator under which the header has the most known names, and the rows fit the header best."""

    def fit(separator: str) -> tuple[int, float, int]:
        rows = list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), SAMPLE_ROWS))
        at = find_header(rows, known)
        if at is None:
            return (0, 0, 0)
        width, names = len(rows[at]), count_known(rows[at], known)
        fitting = statistics.mean(len(row) == width for row in rows[at:] if row)
        return (names, fitting if names or width > 1 else 0, width)

    return max(dict.fromkeys([first, ",", ";", "\t", "|"]), key=fit)


def _filled(row: Sequence[object]) -> int:
    count = sum(not is_blank(cell) for cell in row)
    # pandas and R leave the header of their row numbers empty.
    return count + (count > 1 and is_blank(row[0]))


def count_known(row: Sequence[object], known: set[str]) -> int:
    """How many of a row's cells are known column names."""
    return sum(isinstance(cell, str) and len(cell) < 80 and fold_name(cell) in known for cell in row)
