"""Reading any table into DataFrames whose index is the row number that the user sees."""

import codecs
import csv
import io
import json
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from curate.curation.tables.columns import known_names
from curate.curation.tables.compression import format_of, is_compressed, open_binary
from curate.curation.tables.header import SAMPLE_ROWS, count_known, find_header, find_separator, is_blank
from curate.curation.tables.limits import MAX_DOCUMENT, MAX_LINE, MIB, check_unpacked
from curate.schemas import CurateError, TableOptions, shown, some

_T = TypeVar("_T")


def read_table(
    path: str | Path, options: TableOptions | None = None, *, hints: Iterable[str] = ()
) -> pd.DataFrame:
    """Read CSV, TSV, xlsx, Parquet, JSON or JSON Lines, compressed or not.

    No cell is interpreted: `007` and `NA` in a CSV file stay those strings, and a typed format keeps its
    types. `as_text` evens out the difference. `hints` are further column names that mark the header row.
    """
    (table,) = read_chunks(path, options, hints=hints, size=None)
    return table


def read_chunks(
    path: str | Path,
    options: TableOptions | None = None,
    *,
    hints: Iterable[str] = (),
    size: int | None = 5000,
) -> Iterator[pd.DataFrame]:
    """As `read_table`, `size` rows at a time. Every chunk has the same columns."""
    path, options = Path(path), options or TableOptions()
    kind, known = format_of(path), known_names(options, hints)
    if is_compressed(path):  # A quick pass in constant memory, which also finds a file that is cut short.
        with open_binary(path) as stream:
            check_unpacked(path, map(len, iter(lambda: stream.read(MIB), b"")))
    if kind == "parquet":
        chunks = _parquet(path, size)
    elif kind == "xlsx":
        chunks = _grid(path, _sheet_rows(path, options, known), known, size)
    elif kind in ("csv", "tsv"):
        chunks = _grid(path, _delimited_rows(path, options, known), known, size)
    else:
        chunks = _json(path, options, size)
    first = next(chunks, None)
    if first is None or first.empty:
        raise CurateError(f"{path} has no rows of data.")
    yield first
    yield from chunks


def _batches(items: Iterable[_T], size: int | None) -> Iterator[list[_T]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def _lines(path: Path, options: TableOptions, *, longest: int = MAX_LINE) -> Iterator[str]:
    try:
        encoding = codecs.lookup(options.encoding).name
    except LookupError:
        raise CurateError(f"There is no encoding '{options.encoding}'. Try cp1252 or utf-16.") from None
    wrong_encoding = CurateError(
        f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding: --encoding cp1252 for "
        "Excel's plain CSV, --encoding utf-16 for its Unicode text."
    )
    with open_binary(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")
        try:
            for number, line in enumerate(iter(lambda: text.readline(longest + 1), ""), 1):
                if len(line) > longest:
                    raise CurateError(f"{path}, line {number}: a line may hold {longest // MIB} MiB at most.")
                if number == 1 and "\0" in line[:4]:
                    raise wrong_encoding
                yield line
        except UnicodeError:
            raise wrong_encoding from None


def _delimited_rows(path: Path, options: TableOptions, known: set[str]) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_LINE)
    lines = _lines(path, options)
    sample = list(islice(lines, 500))
    done = 0
    try:
        separator = find_separator(sample, known, first="\t" if format_of(path) == "tsv" else ",")
        # If the header is typed `id, text`, the space after a separator is no part of any cell.
        top = list(islice(csv.reader(sample, delimiter=separator), SAMPLE_ROWS))
        later_names = top[find_header(top, known) or 0][1:] if top else []
        spaced = bool(later_names) and all(name.startswith(" ") for name in later_names)
        for row in csv.reader(
            chain(sample, lines), delimiter=separator, strict=True, skipinitialspace=spaced
        ):
            done += 1
            yield row
    except csv.Error:
        raise CurateError(
            f"{path}, row {done + 1}: a quotation mark opens a cell and does not close it at the cell's end, or "
            f"within {MAX_LINE // MIB} MiB. The file may be cut short. Otherwise put the whole cell in quotation "
            'marks, and double each one inside it ("").'
        ) from None


def _sheet_rows(path: Path, options: TableOptions, known: set[str]) -> Iterator[Sequence[Any]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(path, (member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        raise CurateError(f"{path} is not an xlsx workbook, or is damaged. Save it again.") from None
    try:
        sheets: list[Any] = list(book.worksheets)
        for sheet in sheets:
            sheet.reset_dimensions()  # Some writers state a wrong size, which would drop rows.
        if options.sheet is None:
            filled = [s for s in sheets if s.sheet_state == "visible" and any(map(any, s.values))]
            tables = [
                s for s in filled if any(count_known(row, known) for row in islice(s.values, SAMPLE_ROWS))
            ]
            chosen = tables or filled or sheets[:1]
        else:
            chosen = [sheet for sheet in sheets if sheet.title.casefold() == options.sheet.casefold()]
        if len(chosen) != 1:
            raise CurateError(f"{path} has the sheets {some(book.sheetnames)}. Choose one with --sheet NAME.")
        for row in chosen[0].values:
            yield [unescape(cell) if isinstance(cell, str) else cell for cell in row]
    finally:
        book.close()


def _grid(
    path: Path, rows: Iterator[Sequence[Any]], known: set[str], size: int | None
) -> Iterator[pd.DataFrame]:
    """Rows of cells, with a header somewhere near the top."""
    numbered = ((number, row) for number, row in enumerate(rows, 1) if row)
    sample = list(islice(numbered, SAMPLE_ROWS))
    at = find_header([row for _, row in sample], known)
    if at is None:
        return
    header = list(sample[at][1])
    names = ["" if cell is None else str(cell).strip() for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise CurateError(
            f"{path}: the header, row {sample[at][0]}, has {shown(repeated[0])} twice. Rename one."
        )
    width, lone = len(names), len(names) == 1
    named = [place for place, name in enumerate(names) if name]
    # Unnamed columns at the left are a margin or row numbers. Further right, a filled one means shifted cells.
    unnamed = [place for place in range(named[0], width) if not names[place]]

    def body() -> Iterator[tuple[int, Sequence[Any]]]:
        for number, row in chain(sample[at + 1 :], numbered):
            if row == header or (is_blank(row[0]) and all(map(is_blank, row)) and not (lone and row == [""])):
                continue
            if len(row) != width or unnamed:
                row = [*row, *[None] * (width - len(row))]
                if not all(map(is_blank, chain(row[width:], (row[place] for place in unnamed)))):
                    raise CurateError(
                        f"{path}, row {number}: a cell stands under no column name. Name its column, or, if a "
                        "text holds the separator, put that text in quotation marks."
                    )
            yield number, row[:width]

    for batch in _batches(body(), size):
        numbers, cells = zip(*batch, strict=True)
        yield pd.DataFrame(list(cells), index=list(numbers), columns=names, dtype=object).iloc[:, named]


def _json(path: Path, options: TableOptions, size: int | None) -> Iterator[pd.DataFrame]:
    # Records may differ in their keys, so reading in chunks takes a first pass to list them all.
    keys = list({key: None for _, record in _records(path, options) for key in record}) if size else None
    for batch in _batches(_records(path, options), size):
        numbers, records = zip(*batch, strict=True)
        yield pd.DataFrame(list(records), index=list(numbers), columns=keys, dtype=object)


def _records(path: Path, options: TableOptions) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON list or of JSON Lines. Either is often saved under the other's suffix."""
    longest = MAX_DOCUMENT if format_of(path) == "json" else MAX_LINE
    lines = ((at, line) for at, line in enumerate(_lines(path, options, longest=longest), 1) if line.strip())
    head = list(islice(lines, 2))
    values: Iterable[tuple[int, Any]]
    if len(head) == 2 and head[0][1].rstrip().endswith("}") and head[0][1].lstrip().startswith("{"):
        values = ((at, _decode(line, path, at)) for at, line in chain(head, lines))
    elif head:
        whole = io.StringIO()
        for line in _lines(path, options, longest=longest):
            if whole.write(line) and whole.tell() > MAX_DOCUMENT:
                raise CurateError(f"{path} is over {MAX_DOCUMENT // MIB} MiB. Save it as JSON Lines.")
        values = enumerate(_listed(_decode(whole.getvalue(), path, 1)), 1)
    else:
        return
    for number, value in values:
        if not isinstance(value, dict):
            raise CurateError(f"{path}, record {number}: expected an object with a key for each column.")
        if value:
            yield number, value


def _listed(document: Any) -> list[Any]:
    """A document's records: itself, or the one list of objects that it wraps, as in `{"data": [...]}`."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    is_record = not {"text", "body", "selftext"}.isdisjoint(document)
    return lists[0] if len(lists) == 1 and not is_record else [document]


def _decode(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise CurateError(
            f"{path}, line {line}: not valid JSON ({error.msg}, column {error.colno})."
        ) from None
    except (RecursionError, ValueError):
        raise CurateError(
            f"{path}, line {first_line}: the JSON nests too deeply, or a number is too long."
        ) from None


def _parquet(path: Path, size: int | None) -> Iterator[pd.DataFrame]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_unpacked(path, (group.total_byte_size for group in groups))
            # Those sizes count a repeated text once, so measure the rows too.
            check_unpacked(path, (batch.nbytes for batch in file.iter_batches(256)))
            done = 0
            for batch in file.iter_batches(size) if size else [file.read()]:
                frame = batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
                frame.index = pd.RangeIndex(done + 1, (done := done + len(frame)) + 1)
                yield frame.drop(columns="__index_level_0__", errors="ignore")
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise CurateError(f"{path} is not a Parquet file, or is damaged.") from None
