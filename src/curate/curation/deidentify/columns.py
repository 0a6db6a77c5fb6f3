"""The columns other than the text: pseudonyms, shifted times, and what must be derived before either."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from zoneinfo import ZoneInfo

import pandas as pd

from curate.curation.deidentify.keys import Kind, is_pseudonym, pseudonym, time_offset
from curate.curation.deidentify.times import blurred_anchors, first_replies
from curate.curation.tables import as_text, fold_name
from curate.schemas import POST_DTYPES, TIME_DTYPE, CurateError, shown, some

_THROWAWAY = r"(?i)thr[o0]*w+[_ -]?a?wa?y|^throw[_-]?ra|throw[_-]?acc"
_PROFILE_PAGE = r"(?i)/?(?:r/)?u(?:ser)?[_/].+"
_TIMES = [name for name, dtype in POST_DTYPES.items() if dtype == TIME_DTYPE]


def kept_columns(
    columns: Iterable[str], keep: Iterable[str], *, source: object, roles: Iterable[str] = ()
) -> list[str]:
    """The unknown columns that `keep` names. Naming one with a role changes nothing: it is de-identified."""
    unknown = [name for name in columns if name not in POST_DTYPES]
    known = set(map(fold_name, [*roles, *(name for name in columns if name in POST_DTYPES)]))
    kept = set()
    for wanted in keep:
        folded = (fold_name(wanted), fold_name(f"{wanted}_in_file"))
        matches = [wanted] if wanted in unknown else [name for name in unknown if fold_name(name) in folded]
        if not matches and folded[0] not in known:
            others = some(map(shown, unknown), most=12) or "none"
            raise CurateError(f"{source} has no column '{wanted}' for --keep. Its other columns: {others}.")
        kept.update(matches)
    return [name for name in unknown if name in kept]


def zone(name: str | None) -> ZoneInfo | None:
    """The time zone that --timezone names."""
    try:
        return ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        raise CurateError(
            f"'{name}' is not a time zone. Give --timezone one such as Europe/London."
        ) from None


def is_throwaway(authors: pd.Series) -> pd.Series:
    """Whether each name marks a throwaway account; missing where the author is unknown."""
    return authors.str.contains(_THROWAWAY).astype("boolean").where(authors.notna())


def _parents(posts: pd.DataFrame, column: str) -> pd.Series:
    """Reddit writes the post `abc` as `t3_abc` where another post refers to it."""
    cells = as_text(posts[column])
    if "id" not in posts:
        return cells
    return cells.where(as_text(posts["id"]).str.match("t[13]_"), cells.str.replace("^t[13]_", "", regex=True))


def _names(posts: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Each row's author and id, as text, or missing."""
    missing = pd.Series(index=posts.index, dtype="str")
    author, post = (as_text(posts[name]) if name in posts else missing for name in ("author", "id"))
    return author.mask(author.isin(["[deleted]", "[removed]"])), post


def _time(posts: pd.DataFrame, name: str) -> pd.Series:
    if name not in posts:
        return pd.Series(index=posts.index, dtype=TIME_DTYPE)
    return pd.to_datetime(posts[name], utc=True).astype(TIME_DTYPE)


class Columns:
    """De-identifies a table's columns, a chunk at a time.

    `read` gives all of the table's chunks afresh. It is called only if replies or anchors need a first pass.
    """

    def __init__(
        self, key: bytes, read: Callable[[], Iterable[pd.DataFrame]], timezone: ZoneInfo | None = None
    ) -> None:
        self._key, self._read, self._timezone = key, read, timezone

    def deidentify(self, posts: pd.DataFrame, keep: Iterable[str] = ()) -> pd.DataFrame:
        """The fields of a post, safe but for `text`, and the columns in `keep`. Other columns are dropped."""
        index, posts = posts.index, posts.reset_index(drop=True)
        author, post = _names(posts)
        # A row that already has its pseudonym has been moved, and must not move again.
        raw = ~author.fillna(post).map(is_pseudonym).astype(bool)
        out = posts[[name for name in POST_DTYPES if name in posts]].copy()
        for name, values in self._derived(posts):
            values = values.astype(POST_DTYPES[name]).where(raw)  # type: ignore[call-overload]
            out[name] = out[name].fillna(values) if name in out else values

        if "author" in out:
            out["author"] = self._renamed(author, "author")
        if "id" in out:
            out["id"] = self._renamed(post, "post")
        for name in {"thread_id", "parent_id"} & set(out):
            out[name] = self._renamed(_parents(posts, name), "post")
        if "community" in out:  # Reddit files a post to one's own page under `u_` and the username.
            own_page = as_text(out["community"]).str.fullmatch(_PROFILE_PAGE)
            out["community"] = out["community"].mask(own_page, "profile")

        owners = self._owners(posts)
        if "anchor_at" in out:
            anchors = _time(posts, "anchor_at")
            blurred = [self._anchors.get(pair, pd.NaT) for pair in zip(owners, anchors, strict=True)]
            out["anchor_at"] = pd.Series(blurred, dtype=TIME_DTYPE).where(raw, anchors)
        offsets = owners.map({owner: time_offset(self._key, owner) for owner in owners.unique()}).where(
            raw, 0
        )
        for name in set(_TIMES) & set(out):
            out[name] = (_time(out, name) + pd.to_timedelta(offsets, unit="s")).astype(TIME_DTYPE)
        ordered = out[[name for name in POST_DTYPES if name in out]]
        return pd.concat([ordered, posts[list(keep)]], axis=1).set_axis(index)

    def _derived(self, posts: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
        """The fields that need a true name or a true time."""
        author, post = _names(posts)
        if "author" in posts:
            yield "throwaway", is_throwaway(author)
        if self._timezone and "created_at" in posts:
            yield "local_hour", _time(posts, "created_at").dt.tz_convert(self._timezone).dt.hour
        if {"id", "parent_id", "created_at"} <= set(posts) and "reply_delay" not in posts:
            replied_at = self._replied_at.reindex(post).set_axis(posts.index)
            yield "reply_delay", (replied_at - _time(posts, "created_at")).dt.total_seconds()

    def _renamed(self, names: pd.Series, kind: Kind) -> pd.Series:
        pseudonyms = {name: pseudonym(self._key, kind, name) for name in names.dropna().unique()}
        return names.map(pseudonyms).astype("str")

    def _owners(self, posts: pd.DataFrame) -> pd.Series:
        """Whose offset each row takes: its author's or, as unknown authors are not one person, its own."""
        author, post = _names(posts)
        owners = self._renamed(author, "author").fillna(self._renamed(post, "post"))
        return owners.fillna(posts["text"].astype("str")).fillna("")

    def _chunks(self) -> Iterator[pd.DataFrame]:
        for chunk in self._read():
            yield chunk.assign(**{name: _time(chunk, name) for name in _TIMES}).reset_index(drop=True)

    @cached_property
    def _replied_at(self) -> pd.Series:
        return first_replies(chunk.assign(parent_id=_parents(chunk, "parent_id")) for chunk in self._chunks())

    @cached_property
    def _anchors(self) -> dict[tuple[str, pd.Timestamp], pd.Timestamp]:
        return blurred_anchors(
            (chunk.assign(owner=self._owners(chunk)) for chunk in self._chunks()), self._key
        )
