"""What a file's suffixes say about it, and opening it whatever its compression."""

import bz2
import gzip
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from curate.schemas import CurateError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Format = Literal["csv", "tsv", "xlsx", "parquet", "json", "jsonl"]

_FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}


def _open_zstd(path: Path, mode: Literal["rb", "wb"]) -> Any:
    if mode == "wb":
        return zstd.open(path, "wb")
    # Reddit's dumps are packed with a window of 2 GiB, which a decoder must be told to allow.
    return zstd.open(path, "rb", options={zstd.DecompressionParameter.window_log_max: 31})


_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": lambda path, mode: gzip.GzipFile(path, mode, mtime=0),
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
}


def is_compressed(path: Path) -> bool:
    """Whether the name ends in the suffix of a compression."""
    return path.suffix.lower() in _OPENERS


def format_of(path: Path) -> Format:
    """The format that the name gives. A bare `.zst`, `.xz` or `.bz2` is a dump, and so JSON Lines."""
    compressed = is_compressed(path)
    found = _FORMATS.get((path.with_suffix("") if compressed else path).suffix.lower())
    if found is None and compressed:
        return "jsonl"
    if found is None or (compressed and found in ("xlsx", "parquet")):
        raise CurateError(
            f"{path}: the name must end in .csv, .tsv, .json or .jsonl (with or without .gz, .bz2, .xz or "
            ".zst), or in .xlsx or .parquet."
        )
    return found


@contextmanager
def open_binary(path: Path, mode: Literal["rb", "wb"] = "rb") -> Iterator[IO[bytes]]:
    """Open a file through its compression. One that is cut short is an error, never a shorter file."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, mode) as stream:
            yield stream
    except (EOFError, OSError, lzma.LZMAError, zlib.error, zstd.ZstdError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None):
            raise
        raise CurateError(f"{path} is cut short or damaged. Copy or download it again.") from None
