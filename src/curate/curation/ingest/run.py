"""`ingest`: sift the shards into a spool on disk, judge duplicates and replies, then write."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import pandas as pd

from curate.curation.deidentify.columns import is_throwaway
from curate.curation.files import naming_full_disk
from curate.curation.ingest.outline import REPLY_COLUMNS, double_posts, outline, repeated_ids, thread_fields
from curate.curation.ingest.records import Row
from curate.curation.ingest.selection import Selection, fold
from curate.curation.ingest.sieve import Sieve, Sifted
from curate.curation.ingest.sources import REMOVED_MARK, list_files, shards
from curate.curation.parallel import map_shards
from curate.curation.report import Table
from curate.curation.tables import TableOptions, as_text, check_output, write_table
from curate.schemas import CORE_POST_COLUMNS, POST_DTYPES, CurateError, some

#: The fields that every output has. The other fields of `Post` are written if an input has them.
COLUMNS = (
    *CORE_POST_COLUMNS,
    *("kind", "thread_id", "parent_id", "score", *REPLY_COLUMNS, "throwaway", "local_hour"),
)
MOST_BAD_LINES = 100
_BATCH_ROWS = 20_000


@dataclass
class Ingested:
    """What became of every row. `rows` is `posts` plus all of `left_out`."""

    rows: int = 0
    posts: int = 0
    authors: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    #: Posts that stay, though their text was removed or deleted. A submission keeps its title.
    removed: int = 0
    cut_cells: int = 0
    #: The numbers of each file's first bad lines.
    bad_lines: dict[str, list[int]] = field(default_factory=dict)
    columns_not_kept: list[str] = field(default_factory=list)
    communities_not_found: list[str] = field(default_factory=list)

    def table(self) -> Table:
        """The counts, for printing."""
        rows = [
            ("Rows read", self.rows),
            *((f"  left out: {reason}", count) for reason, count in self.left_out.most_common()),
            ("Posts written", self.posts),
            ("  with their text removed or deleted", self.removed),
            ("Known authors", self.authors),
        ]
        return Table("", ["", "count"], rows)


def ingest(
    paths: str | Path | Iterable[str | Path],
    out: str | Path,
    selection: Selection | None = None,
    *,
    table: TableOptions | None = None,
    keep: Sequence[str] = (),
    workers: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Ingested:
    """Read Reddit dumps, tweets and tables into one table of raw posts, which only its owner can read.

    Posts stay in the order read. `keep` names further columns or JSON fields to carry over. `progress` is
    told how many rows each shard held.
    """
    files, out = list_files([paths] if isinstance(paths, str | Path) else paths), Path(out)
    check_output(out, files)
    selection, result = selection or Selection(), Ingested()
    keep = tuple(name for name in dict.fromkeys(keep) if name not in POST_DTYPES)

    def frames(sieve: Sieve, tally: Ingested) -> Iterator[pd.DataFrame]:
        with (
            closing(shards(files, table or TableOptions())) as source,
            closing(map_shards(sieve, source, workers=workers, scheduler=scheduler)) as sifted,
        ):
            yield from _frames(_tallied(sifted, tally, progress), sieve.keep)

    out.parent.mkdir(parents=True, exist_ok=True)
    # The spool has no name, so that not even a kill leaves raw posts behind.
    with naming_full_disk(out), tempfile.TemporaryFile(dir=out.parent) as spool:
        outlines, filled = [], set[str]()
        for frame in frames(Sieve(selection, keep), result):
            pickle.dump(frame, spool, pickle.HIGHEST_PROTOCOL)
            outlines.append(outline(frame))
            filled.update(frame.columns[frame.notna().any()])
        if not outlines:
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in result.left_out.most_common())
            raise CurateError(f"No post is left, so nothing was written. Left out: {reasons or 'none'}.")
        if absent := [name for name in keep if name not in filled]:
            raise CurateError(f"--keep: no post has a value for {some(absent)}. Check the spelling.")

        posts = answers = _distinct(outlines, result)
        if selection.authors is not None:
            # Other people's replies were filtered out with the rest of their posts, so look again.
            sieve = Sieve(replace(selection, authors=None), replies_to=frozenset(posts["id"]))
            replies = list(map(outline, frames(sieve, Ingested())))
            answers = _distinct([*outlines, *replies], Ingested())
        settled = thread_fields(posts, answers)
        settled["author"] = posts.groupby("person")["author"].transform("first")
        columns = [*(name for name in POST_DTYPES if name in COLUMNS or name in filled), *keep]
        write_table(_finished(spool, len(outlines), settled, columns), out, private=True)

    result.posts, result.authors = len(posts), posts["person"].nunique()
    result.removed = int(posts["removed"].sum())
    found = set(map(fold, posts["community"].dropna().unique()))
    result.communities_not_found = sorted(set(selection.communities or ()) - found)
    return result


def _tallied(
    results: Iterable[Sifted], tally: Ingested, progress: Callable[[int], object] | None
) -> Iterator[Sifted]:
    lines_before: Counter[Path] = Counter()
    for sifted in results:
        rows = sifted.left_out.total() + len(sifted.rows if sifted.frame is None else sifted.frame)
        tally.rows += rows
        tally.left_out += sifted.left_out
        tally.cut_cells += sifted.cut_cells
        tally.columns_not_kept = list(dict.fromkeys([*tally.columns_not_kept, *sifted.other_columns]))
        if sifted.bad_lines:
            numbers = tally.bad_lines.setdefault(str(sifted.path), [])
            room = MOST_BAD_LINES - len(numbers)
            numbers.extend(lines_before[sifted.path] + number for number in sifted.bad_lines[:room])
        lines_before[sifted.path] += sifted.lines
        if progress:
            progress(rows)
        yield sifted


def _frames(results: Iterable[Sifted], keep: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Gather rows into typed frames. A shard may keep a handful, and a frame has a fixed cost."""
    rows: list[tuple[Any, ...]] = []

    def gathered() -> pd.DataFrame:
        frame = pd.DataFrame(
            rows, columns=[*Row._fields[:-3], REMOVED_MARK, "\0handle", "\0rt", *keep], dtype=object
        )
        rows.clear()
        micros = (frame["created_at"].astype(float) * 1e6).round()
        return _typed(frame.assign(created_at=pd.to_datetime(micros, unit="us", utc=True)), keep)

    for sifted in results:
        rows.extend(sifted.rows)
        if rows and (len(rows) >= _BATCH_ROWS or sifted.frame is not None):
            yield gathered()
        if sifted.frame is not None and len(sifted.frame):
            yield _typed(sifted.frame, keep)
    if rows:
        yield gathered()


def _typed(frame: pd.DataFrame, keep: Sequence[str]) -> pd.DataFrame:
    frame = frame.reset_index(drop=True)
    blank = pd.Series(None, frame.index, dtype=object)
    columns = {name: frame.get(name, blank).astype(dtype) for name, dtype in POST_DTYPES.items()}  # type: ignore[call-overload]
    columns |= {name: as_text(frame.get(name, blank), strip=False) for name in keep}
    named = is_throwaway(columns["author"]).where(columns["kind"].ne("tweet"))
    columns["throwaway"] = columns["throwaway"].fillna(named)
    return pd.DataFrame({**columns, REMOVED_MARK: frame[REMOVED_MARK].astype(bool)})


def _distinct(outlines: list[pd.DataFrame], tally: Ingested) -> pd.DataFrame:
    """The outlines as one table, indexed by place in the spool, less the duplicates."""
    posts = pd.concat(outlines, ignore_index=True)
    for reason, find in {"duplicate": repeated_ids, "double post": double_posts}.items():
        if (marked := find(posts)).any():
            tally.left_out[reason] = int(marked.sum())
            posts = posts[~marked]
    return posts


def _finished(
    spool: IO[bytes], count: int, settled: pd.DataFrame, columns: list[str]
) -> Iterator[pd.DataFrame]:
    spool.seek(0)
    start = 0
    for _ in range(count):
        frame = pickle.load(spool)
        frame.index += start
        start += len(frame)
        part = settled.loc[frame.index[0] : frame.index[-1]]
        if len(part):
            yield frame.drop(columns=part.columns).join(part, how="inner")[columns]
