"""The shard function: from one shard to the posts that are wanted, and a count of the rest by reason."""

import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from curate.curation.ingest.records import (
    PREFIXES,
    UNREADABLE,
    Record,
    Row,
    from_reddit,
    from_twitter,
    parse,
    seconds,
    tweets_in,
)
from curate.curation.ingest.selection import Selection
from curate.curation.ingest.sources import REMOVED_MARK, Chunk, Lines
from curate.curation.tables import TableOptions, find_column
from curate.curation.tables.limits import MAX_POST
from curate.schemas import POST_DTYPES, CurateError


class _Community(msgspec.Struct, gc=False):
    subreddit: str


class _Heading(msgspec.Struct, gc=False):
    subreddit: str
    author: str
    created_utc: float | str
    link_id: str | None = None
    parent_id: str | None = None


# These check a whole line's syntax but build only the fields named, ten times as fast as decoding it all.
_community_of = msgspec.json.Decoder(_Community).decode
_heading_of = msgspec.json.Decoder(_Heading).decode


@dataclass
class Sifted:
    """What is left of one shard. Lines give `rows`, each with its kept fields after it; a table gives `frame`."""

    path: Path
    rows: list[tuple[Any, ...]] = field(default_factory=list, repr=False)
    frame: pd.DataFrame | None = field(default=None, repr=False)
    left_out: Counter[str] = field(default_factory=Counter)
    lines: int = 0
    bad_lines: list[int] = field(default_factory=list)
    other_columns: list[str] = field(default_factory=list)
    cut_cells: int = 0


@dataclass(frozen=True)
class Sieve:
    """Keeps the selection's posts. With `replies_to`, it keeps only those that answer one of these ids."""

    selection: Selection
    keep: tuple[str, ...] = ()
    replies_to: frozenset[str] | None = None

    def __call__(self, shard: Lines | Chunk) -> Sifted:
        return self._table(shard) if isinstance(shard, Chunk) else self._lines(shard)

    def _lines(self, shard: Lines) -> Sifted:
        sifted = Sifted(shard.path)
        lines = [shard.data] if shard.is_document else io.BytesIO(shard.data).readlines()
        sifted.lines = len(lines)
        places: Iterator[int] = iter(range(len(lines)))
        if shard.dialect == "reddit":
            if self.selection.communities is not None:
                places = self._in_communities(lines, sifted)
            chosen = self.selection
            if chosen.authors is not None or chosen.since or chosen.until or self.replies_to is not None:
                places = self._by_heading(lines, places, sifted)
        for at in places:
            line = lines[at]
            if line.isspace():
                continue
            try:
                value = parse(line.strip(b"\0"))
                if shard.dialect == "reddit":
                    found: list[tuple[Row | None, Record]] = [(from_reddit(value), value)]
                else:
                    found = [(from_twitter(tweet), tweet) for tweet in tweets_in(value)]
            except UNREADABLE as error:
                if shard.is_document:
                    raise CurateError(f"{shard.path} holds a tweet with no id or no readable time.") from None
                if not line.endswith(b"\n") and isinstance(error, JSONDecodeError | UnicodeDecodeError):
                    raise CurateError(
                        f"{shard.path} is cut short: its last line is incomplete. Copy or download it again."
                    ) from None
                sifted.bad_lines.append(at + 1)
                sifted.left_out["bad line"] += 1
                continue
            for row, record in found:
                if row is None:
                    sifted.left_out["not a post"] += 1
                elif reason := self._reason(row):
                    sifted.left_out[reason] += 1
                elif len(row.text) > MAX_POST:
                    raise CurateError(f"{shard.path}: a post may hold {MAX_POST:,} characters at most.")
                else:
                    sifted.rows.append((*row, *map(record.get, self.keep)))
        return sifted

    def _in_communities(self, lines: list[bytes], sifted: Sifted) -> Iterator[int]:
        """The places of the lines that may be wanted. Most of a dump stops here, so the loop is bare."""
        wanted, places = self.selection.communities or (), []
        for at, line in enumerate(lines):
            try:
                if (name := _community_of(line).subreddit).casefold() in wanted or "/" in name:
                    places.append(at)
            except UNREADABLE:  # Left to the full reading, which is the judge of a bad line.
                places.append(at)
        sifted.left_out["other community"] += len(lines) - len(places)
        return iter(places)

    def _by_heading(self, lines: list[bytes], places: Iterator[int], sifted: Sifted) -> Iterator[int]:
        outside = self.selection.outside
        for at in places:
            try:
                head = _heading_of(lines[at])
                reason = outside(head.subreddit, seconds(head.created_utc), head.author)
                if not reason and (head.parent_id is None or head.parent_id.startswith(PREFIXES)):
                    reason = self._no_reply(head.link_id, head.parent_id)
            except UNREADABLE:
                reason = None
            if reason:
                sifted.left_out[reason] += 1
            else:
                yield at

    def _no_reply(self, thread: str | None, parent: str | None) -> str | None:
        answers = self.replies_to is None or thread in self.replies_to or parent in self.replies_to
        return None if answers else "not a reply"

    def _reason(self, row: Row) -> str | None:
        return (
            self.selection.outside(row.community, row.created_at, row.author, row.handle)
            or self._no_reply(row.thread_id, row.parent_id)
            or ("retweet" if row.retweet else None)
            or ("bot" if self.selection.is_bot(row.text, row.author, row.handle) else None)
            or ("no text and no author" if row.author is None and not row.text.strip() else None)
        )

    def _table(self, shard: Chunk) -> Sifted:
        posts, unknown = shard.posts, shard.posts.attrs["unknown"]
        kept = {
            column: name
            for name in self.keep
            if (column := find_column(unknown, name, TableOptions(), source=shard.path, names=[name]))
        }
        epoch = pd.Timestamp(0, tz="UTC")
        fields = posts.assign(created_at=(posts["created_at"] - epoch).dt.total_seconds())
        fields = fields.reindex(columns=list(Row._fields[:10])).astype(object)
        rows = fields.where(fields.notna(), None).to_numpy().tolist()
        reasons = [self._reason(Row(*row)) for row in rows]
        ours = [name for name in POST_DTYPES if name in posts]
        frame = posts.loc[[reason is None for reason in reasons], [*ours, REMOVED_MARK, *kept]]
        frame.attrs = {}
        return Sifted(
            shard.path,
            frame=frame.rename(columns=kept),
            left_out=Counter(filter(None, reasons)),
            other_columns=[name for name in unknown if name not in kept],
            cut_cells=posts.attrs["cut_cells"],
        )
