"""Writing a table in the format that its name gives, whole or not at all."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd

from curate.curation.files import atomic_file, refuse_overwrite
from curate.curation.tables.compression import format_of, open_binary
from curate.curation.tables.values import as_text
from curate.schemas import CurateError

_FORMULA = r"(?:[\t\r]|\s*[=+\-@])"
_NUMBER = r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?"
_XLSX_CELL, _XLSX_ROWS = 32_767, 1_048_575


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Fail now, before any long work, if `path` names no format or is an input."""
    format_of(path)
    refuse_overwrite(path, inputs)


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame], path: str | Path, *, private: bool = False
) -> None:
    """Write a DataFrame, or a stream of chunks with the same columns. The index is left out.

    In CSV and TSV, a text that a spreadsheet would run as a formula gets an apostrophe in front. The other
    formats keep every text exactly.
    """
    path = Path(path)
    kind = format_of(path)
    chunks = iter([table] if isinstance(table, pd.DataFrame) else table)
    with atomic_file(path, private=private) as draft:
        if kind == "parquet":
            _parquet(chunks, draft)
        elif kind == "xlsx":
            _xlsx(chunks, draft)
        else:
            with open_binary(draft, "wb") as stream, io.TextIOWrapper(stream, "utf-8", newline="") as text:
                if kind in ("csv", "tsv"):
                    _delimited(chunks, text, "," if kind == "csv" else "\t")
                else:
                    _json(chunks, text, lines=kind == "jsonl")


def _iso_times(chunk: pd.DataFrame) -> pd.DataFrame:
    chunk = chunk.copy()
    for name in chunk.select_dtypes("datetimetz"):
        written = chunk[name].dt.tz_convert("UTC").dt.tz_localize(None).to_numpy("datetime64[us]").astype(str)
        iso = pd.Series(written, chunk.index, dtype="str").str.removesuffix(".000000") + "Z"
        chunk[name] = iso.where(chunk[name].notna())
    return chunk


def _inert(cells: pd.Series) -> pd.Series:
    text = as_text(cells, strip=False)
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)


def _delimited(chunks: Iterator[pd.DataFrame], out: IO[str], separator: str) -> None:
    for at, chunk in enumerate(map(_iso_times, chunks)):
        for name in chunk.select_dtypes(["object", "str", "category"]):
            chunk[name] = _inert(chunk[name])
        header = _inert(pd.Series(chunk.columns)).tolist() if at == 0 else False
        chunk.to_csv(out, sep=separator, index=False, header=header, lineterminator="\r\n")


def _rows(chunk: pd.DataFrame) -> list[list[Any]]:
    chunk = _iso_times(chunk)
    rows: list[list[Any]] = chunk.astype(object).where(chunk.notna(), None).to_numpy().tolist()
    return rows


def _json(chunks: Iterator[pd.DataFrame], out: IO[str], *, lines: bool) -> None:
    encode = json.JSONEncoder(
        ensure_ascii=False, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value)
    ).encode
    records = (encode(dict(zip(chunk.columns, row, strict=True))) for chunk in chunks for row in _rows(chunk))
    if lines:
        # Python's splitlines() and some editors take these three for line ends.
        breaks = re.compile("[\x85\u2028\u2029]")
        out.writelines(breaks.sub(lambda c: f"\\u{ord(c[0]):04x}", record) + "\n" for record in records)
    else:
        out.write("[")
        out.writelines(f"{',' if at else ''}\n{record}" for at, record in enumerate(records))
        out.write("\n]\n")


def _xlsx(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if value is None or isinstance(value, int | float):
            return value
        # XML cannot hold control characters, so a workbook spells them as _x000B_.
        text = re.sub(
            r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)", lambda c: f"_x{ord(c[0]):04X}_", str(value)
        )
        if len(text) > _XLSX_CELL:
            raise CurateError(
                f"{path.name}: an xlsx cell holds {_XLSX_CELL:,} characters. Write .csv instead."
            )
        made = WriteOnlyCell(sheet, text)
        made.data_type = "s"  # Never a formula.
        return made

    written = 0
    try:
        for at, chunk in enumerate(chunks):
            if (written := written + len(chunk)) > _XLSX_ROWS:
                raise CurateError(
                    f"{path.name}: an xlsx sheet holds {_XLSX_ROWS:,} rows. Write .csv instead."
                )
            for row in [*([list(chunk.columns)] if at == 0 else []), *_rows(chunk)]:
                sheet.append([cell(value) for value in row])
    finally:
        book.save(path)  # Also removes the rows that openpyxl has spooled to a temporary file.


def _parquet(chunks: Iterator[pd.DataFrame], path: Path) -> None:
    """Spool the chunks, since a column's type is only known once all of them have been seen."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    parts, types = [], dict[str, set[Any]]()
    for at, chunk in enumerate(chunks):
        chunk = chunk.infer_objects()
        chunk.attrs = {}  # They would be stored in the file.
        for name in chunk.columns[chunk.dtypes == "object"]:
            if pd.api.types.infer_dtype(chunk[name]) not in ("integer", "floating", "boolean", "empty"):
                chunk[name] = as_text(chunk[name], strip=False)
        table = pa.Table.from_pandas(chunk, preserve_index=False)
        for field in table.schema:
            types.setdefault(field.name, set()).add(field.type)
        parts.append(path.with_name(f"{path.name}.{at}"))
        pq.write_table(table, parts[-1], compression="zstd")
    if len(parts) == 1:
        parts[0].replace(path)
        return

    def common(found: set[Any]) -> Any:
        found = found - {pa.null()}
        numeric = found == {pa.int64(), pa.float64()}
        return found.pop() if len(found) == 1 else pa.float64() if numeric else pa.large_string()

    schema = pa.schema([(name, common(found)) for name, found in types.items()])
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for part in parts:
            writer.write_table(pq.read_table(part).cast(schema))
            part.unlink()
