"""Reading any table as posts."""

import hashlib
import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from pandas.api.types import infer_dtype, is_datetime64_any_dtype

from curate.curation.tables.columns import find_column, fold_name
from curate.curation.tables.limits import MAX_POST
from curate.curation.tables.listed import LIST_START, split_posts
from curate.curation.tables.read import read_chunks
from curate.curation.tables.times import DateOrder, date_order, parse_times
from curate.curation.tables.values import as_text, parse_flags, parse_numbers, present
from curate.schemas import CORE_POST_COLUMNS, POST_DTYPES, TIME_DTYPE, CurateError, TableOptions, some

REMOVED = r"(?i)\s*\[\s*(?:removed|deleted)(?: by [a-z]+)?\s*\]\s*"
NO_AUTHOR = (
    "[deleted]",
    "[removed]",
    "[unknown]",
    "deleted",
    "none",
    "null",
    "nan",
    "na",
    "n/a",
    "#n/a",
    "-",
)
_ACCOUNT_KEYS = ("id_str", "id", "screen_name", "username", "name")
_ENTITY = re.compile(r"&(?:amp;)*(amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")


def clean_text(text: str) -> str:
    """Undo the HTML escapes in a dump's text, such as `&gt;` and the doubly escaped `&amp;#x200B;`."""
    return _ENTITY.sub(lambda found: html.unescape(f"&{found[1]};"), text) if "&" in text else text


def read_posts(
    source: str | Path | pd.DataFrame,
    options: TableOptions | None = None,
    *,
    hints: Iterable[str] = (),
    verbatim: bool = False,
) -> pd.DataFrame:
    """Read a file or a DataFrame as posts: the fields of `Post`, typed, then the file's other columns as they came.

    Only a text column is needed. Every row stays, in order, and a removed post has the text "". A list of
    posts in a cell becomes a row a post. The index is the file's row number. `verbatim` leaves HTML escapes.

    `attrs` holds `columns` (the file's column for each role found), `unknown` (the other columns), `listed`
    (whether cells held lists), and the counts `removed` and `cut_cells`.
    """
    (posts,) = iter_posts(source, options, hints=hints, verbatim=verbatim, size=None)
    return posts


def iter_posts(
    source: str | Path | pd.DataFrame,
    options: TableOptions | None = None,
    *,
    hints: Iterable[str] = (),
    verbatim: bool = False,
    size: int | None = 5000,
    removed_as: str | None = None,
) -> Iterator[pd.DataFrame]:
    """As `read_posts`, `size` rows at a time. The counts in `attrs` are each chunk's own.

    `removed_as` names a column to add, which says whether each row's text was removed.
    """
    layout = None
    if isinstance(source, pd.DataFrame):
        path, size = Path("The table"), None
        chunks: Iterable[pd.DataFrame] = [source.set_axis(pd.RangeIndex(1, len(source) + 1))]
    else:
        path, chunks = Path(source), read_chunks(source, options, hints=hints, size=size)
    for chunk in chunks:
        layout = layout or _Layout(path, options or TableOptions(), chunk, whole=len(chunk) != size)
        posts = layout.posts(chunk, removed_as)
        if not verbatim:
            posts["text"] = posts["text"].map(clean_text).astype("str")
        yield posts


def _account(cell: object) -> object:
    """A tweet nests its author's profile, which changes from one tweet to the next. The account does not."""
    if not isinstance(cell, dict):
        return cell
    return next((str(cell[key]) for key in _ACCOUNT_KEYS if cell.get(key)), cell)


class _Layout:
    """What a file's first rows show about it, and what must stay the same from chunk to chunk."""

    def __init__(self, path: Path, options: TableOptions, first: pd.DataFrame, *, whole: bool) -> None:
        self.path, self.options, self.whole = path, options, whole
        self.named = set(map(fold_name, options.columns))
        self.columns = self._find_roles(first)
        text = as_text(first[self.columns["text"]], strip=False).dropna().str.strip()
        self.listed = bool(text.str.match(LIST_START).sum() > text.ne("").sum() / 2)
        if self.listed and "id" in self.columns:
            self.columns.setdefault("author", self.columns.pop("id"))
        self.unknown = [name for name in first.columns if name not in self.columns.values()]
        self.orders: dict[str, DateOrder] = {}
        self.spellings: dict[str, str] = {}
        self.repeats: Counter[bytes] = Counter()

    def _find_roles(self, first: pd.DataFrame) -> dict[str, str]:
        def find(role: str, *names: str, required: bool = False) -> str | None:
            return find_column(
                first.columns, role, self.options, source=self.path, names=names, required=required
            )

        found = {role: column for role in (*POST_DTYPES, "title") if (column := find(role))}
        if "text" not in found:
            found["text"] = found.pop("title", "") or str(find("text", required=True))
        if (
            fold_name(found["text"]) == "selftext"
            and "text" not in self.named
            and (body := find("text", "body"))
        ):
            found["body"] = body  # Comments and submissions in one file.
        if fold_name(found.get("created_at")) == "date" and "createdat" not in self.named:
            found |= {"clock": clock} if (clock := find("created_at", "time")) else {}

        # These names are common, and a column that is not ours must not pass as de-identified.
        foreign = {
            "title": fold_name(found["text"]) == "text",
            "group": "anchor_at" not in found,
            "kind": "kind" in found
            and not present(first[found["kind"]]).dropna().isin(["submission", "comment", "tweet"]).all(),
        }
        for role in found.keys() & {"position", "score", "replies"}:
            foreign[role] = (
                present(first[found[role]])
                .dropna()
                .str.fullmatch(r"\D?[\d, ]+(\.0+|(\.\d+)?[eE]\+\d+)?")
                .mean()
                < 0.5
            )
        return {role: name for role, name in found.items() if role in self.named or not foreign.get(role)}

    def posts(self, chunk: pd.DataFrame, removed_as: str | None) -> pd.DataFrame:
        posts = pd.DataFrame(index=chunk.index)
        for field, dtype in POST_DTYPES.items():
            if field == "text":
                posts[field], removed = self._text(chunk)
            elif field in self.columns:
                posts[field] = self._typed(field, chunk)
            elif field in CORE_POST_COLUMNS:
                posts[field] = pd.Series(index=chunk.index, dtype=dtype)
        others = chunk[self.unknown].rename(columns={field: f"{field}_in_file" for field in POST_DTYPES})
        posts, cut_cells = pd.concat([posts, others], axis=1), 0
        if removed_as:
            posts[removed_as] = removed
        if self.listed:
            posts, cut_cells = self._a_row_a_post(posts)
        if len(long := posts.index[posts["text"].str.len() > MAX_POST]):
            raise CurateError(
                f"{self.path}, row {some(long)}: a post may hold {MAX_POST:,} characters at most."
            )
        if (unnamed := posts["id"].isna().to_numpy()).any():
            posts.loc[unnamed, "id"] = self._made_ids(posts[unnamed])
        posts.attrs = {
            "columns": dict(self.columns),
            "unknown": list(others.columns),
            "listed": self.listed,
            "removed": int(removed.sum()),
            "cut_cells": cut_cells,
        }
        return posts

    def _text(self, chunk: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
        text, removed = None, pd.Series(False, chunk.index)
        for role in (role for role in ("title", "text", "body") if role in self.columns):
            part = as_text(chunk[self.columns[role]], strip=False).fillna("")
            gone = part.str.fullmatch(REMOVED)
            part, removed = part.mask(gone, ""), removed | gone
            text = (
                part
                if text is None
                else (text + part).where((text == "") | (part == ""), text + "\n\n" + part)
            )
        return pd.Series(text), removed

    def _typed(self, field: str, chunk: pd.DataFrame) -> pd.Series:
        cells, dtype = chunk[self.columns[field]], POST_DTYPES[field]
        if dtype == TIME_DTYPE:
            if field == "created_at" and "clock" in self.columns:
                day, clock = present(cells), present(chunk[self.columns["clock"]])
                cells = (
                    (day.str.removesuffix(" 00:00:00") + " " + clock).fillna(day).rename(self.columns[field])
                )
            return parse_times(cells, source=self.path, order=self._order(cells))
        if dtype == "boolean":
            return parse_flags(cells, source=self.path)
        if dtype != "str":
            if field == "replies" and fold_name(cells.name) == "replies" and infer_dtype(cells) != "integer":
                cells = cells.where(~as_text(cells).str.match(r"[\[{]"))  # Reddit nests the replies here.
            return parse_numbers(cells, source=self.path, whole=dtype == "Int64")
        if field != "author":
            return as_text(cells)
        text = as_text(cells.astype(object).map(_account) if infer_dtype(cells) == "mixed" else cells)
        text = text.mask(text.str.lower().isin(NO_AUTHOR))
        first = {name: self.spellings.setdefault(name.casefold(), name) for name in text.dropna().unique()}
        return text.map(first).astype("str")

    def _order(self, cells: pd.Series) -> DateOrder | None:
        """The order of day and month, judged on the whole column if this chunk has dates that need it."""
        name = str(cells.name)
        typed = is_datetime64_any_dtype(cells)
        if (
            self.options.date_order
            or self.whole
            or typed
            or not present(cells).str.match(r"\d\d?[/.-] ?\d").any()
        ):
            return self.options.date_order
        if name not in self.orders:
            column = (chunk[name] for chunk in read_chunks(self.path, self.options))
            self.orders[name] = date_order(column, source=self.path)
        return self.orders[name]

    def _a_row_a_post(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, int]:
        lists, cut = zip(*map(split_posts, rows["text"]), strict=True)
        if "author" not in self.columns:
            rows["author"] = self._made_ids(rows)
        posts = rows.assign(text=pd.Series(lists, rows.index, dtype=object)).explode("text")
        posts["text"] = (
            posts["text"].fillna("").astype("str").str.replace(f"^(?:{REMOVED[4:]})$", "", regex=True)
        )
        posts["position"] = posts.groupby(level=0).cumcount().astype("Int64")
        return posts, sum(cut)

    def _made_ids(self, posts: pd.DataFrame) -> list[str]:
        """Ids from the content, so that a post has the same one in any file and no two share one."""
        made = []
        for post in zip(posts["author"], posts["created_at"], posts["text"], strict=True):
            digest = hashlib.blake2b("\0".join(map(str, post)).casefold().encode(), digest_size=8).digest()
            made.append(f"{digest.hex()}-{self.repeats[digest]}")
            self.repeats[digest] += 1
        return made
