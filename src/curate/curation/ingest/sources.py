"""Cutting the input files into shards: blocks of whole lines from a dump, or chunks of a table."""

import codecs
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from curate.curation.ingest.blocks import read_blocks
from curate.curation.ingest.records import UNREADABLE, Dialect, dialect_of, full_name, parse
from curate.curation.tables import TableOptions, fold_name, format_of, iter_posts, open_binary
from curate.curation.tables.limits import MAX_DOCUMENT, MAX_LINE, MIB
from curate.schemas import CurateError

BLOCK_BYTES = 2 * MIB
REMOVED_MARK = "\0removed"  # No file's column has this name.
_SNIFFED_LINES = 50


@dataclass(frozen=True)
class Lines:
    """Whole lines of JSON from one file, or the whole of one JSON document."""

    path: Path
    dialect: Dialect
    data: bytes = field(repr=False)
    is_document: bool = False


@dataclass(frozen=True)
class Chunk:
    """Rows of a table, as the table reader gives them."""

    path: Path
    posts: pd.DataFrame = field(repr=False)


def list_files(paths: Iterable[str | Path]) -> list[Path]:
    """The files named, each once. A folder stands for the files in it, at any depth, hidden ones aside."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        inside = [p for p in sorted(path.rglob("*")) if p.is_file() and not _hidden(p.relative_to(path))]
        if path.is_dir() and not inside:
            raise CurateError(f"{path} holds no files.")
        for file in inside or [path]:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def shards(files: Sequence[Path], options: TableOptions) -> Generator[Lines | Chunk, None, None]:
    """Every file's shards, in order."""
    for path in files:
        try:
            may_be_json = format_of(path) in ("json", "jsonl")
        except CurateError:  # An unpacked dump is named RC_2015-01.
            may_be_json = True
        # Options about columns or an encoding show that the file is not as a platform wrote it.
        as_written = may_be_json and not options.columns and options.encoding == TableOptions().encoding
        if as_written and (dialect := _dialect_of_lines(path)):
            yield from (Lines(path, dialect, block) for block in read_blocks(path, BLOCK_BYTES))
        elif as_written and (document := _tweet_document(path)):
            yield document
        else:
            for posts in iter_posts(path, options, size=20_000, removed_as=REMOVED_MARK):
                yield Chunk(path, _with_reddit_ids(posts))


def _dialect_of_lines(path: Path) -> Dialect | None:
    """The platform whose records fill the file's first lines. An indented line is part of a document."""
    with open_binary(path) as stream:
        for _ in range(_SNIFFED_LINES):
            line = stream.readline(MAX_LINE).removeprefix(codecs.BOM_UTF8)
            if line.lstrip().startswith(b"[") and not stream.read(64).strip():
                return None
            if line.strip() == b"[" or line.rstrip().endswith(b","):
                return None
            with suppress(*UNREADABLE):
                if found := dialect_of(parse(line)):
                    return found
    return None


def _tweet_document(path: Path) -> Lines | None:
    with open_binary(path) as stream:
        data = stream.read(MIB).removeprefix(codecs.BOM_UTF8)
        if ".json" not in map(str.lower, path.suffixes) and not data.lstrip().startswith(b"["):
            return None
        data += stream.read(MAX_DOCUMENT + 1 - MIB)
    with suppress(*UNREADABLE):
        if dialect_of(parse(data)) == "twitter":
            return Lines(path, "twitter", data, is_document=True)
    return None


def _with_reddit_ids(posts: pd.DataFrame) -> pd.DataFrame:
    """Give a table that was exported from Reddit the ids and kinds of a dump, so that its threads join up."""
    columns = {role: fold_name(name) for role, name in posts.attrs["columns"].items()}
    if "id" not in columns or "kind" in columns or columns["text"] not in ("selftext", "body"):
        return posts
    if columns.get("community") != "subreddit" and columns.get("thread_id") != "linkid":
        return posts
    links = posts.reindex(columns=["thread_id", "parent_id"]).astype("str")
    is_comment = links.notna().any(axis=1) | (columns["text"] == "body" and "title" not in columns)
    posts["kind"] = is_comment.map({True: "comment", False: "submission"}).astype("str")
    posts["id"] = list(map(full_name, posts["id"], is_comment.map({True: "t1", False: "t3"})))
    threads = links["thread_id"].map(lambda name: full_name(name, "t3"), na_action="ignore").astype("str")
    posts["thread_id"] = threads.where(is_comment, posts["id"])
    return posts
