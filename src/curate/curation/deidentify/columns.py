"""The columns other than the text: pseudonyms, shifted times, and what must be derived before either."""

from collections.abc import Iterable
from zoneinfo import ZoneInfo

import pandas as pd

from curate.curation.deidentify.keys import Kind, is_pseudonym, pseudonym, time_offset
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


def first_replies(chunks: Iterable[pd.DataFrame]) -> pd.Series:
    """The true time of the first reply to each post. Once authors' times have moved, it cannot be known."""
    firsts = [chunk["created_at"].groupby(_parents(chunk, "parent_id").to_numpy()).min() for chunk in chunks]
    return pd.Series(pd.concat(firsts).groupby(level=0).min())


def needs_reply_delay(posts: pd.DataFrame) -> bool:
    """Whether the posts say what answers what, and not yet how soon."""
    return {"id", "parent_id", "created_at"} <= set(posts) and "reply_delay" not in posts


def deidentify_columns(
    posts: pd.DataFrame,
    key: bytes,
    *,
    keep: Iterable[str] = (),
    timezone: ZoneInfo | None = None,
    replied_at: pd.Series | None = None,
) -> pd.DataFrame:
    """The fields of a post, safe but for `text`, and the columns in `keep`. Other columns are dropped."""
    index, posts = posts.index, posts.reset_index(drop=True)
    out = posts[[name for name in POST_DTYPES if name in posts]].copy()
    missing = pd.Series(index=posts.index, dtype="str")
    author, post = (as_text(posts[name]) if name in posts else missing for name in ("author", "id"))
    author = author.mask(author.isin(["[deleted]", "[removed]"]))
    # A row that already has its pseudonym has been moved, and must not move again.
    raw = ~author.fillna(post).map(is_pseudonym).astype(bool)

    def derive(name: str, values: pd.Series) -> None:
        values = values.astype(POST_DTYPES[name]).where(raw)  # type: ignore[call-overload]
        out[name] = out[name].fillna(values) if name in out else values

    if "author" in posts:
        derive("throwaway", is_throwaway(author))
    if timezone and "created_at" in posts:
        derive("local_hour", posts["created_at"].dt.tz_convert(timezone).dt.hour)
    if replied_at is not None:
        delay = replied_at.reindex(post).set_axis(posts.index) - posts["created_at"]
        derive("reply_delay", delay.dt.total_seconds())

    def rename(names: pd.Series, kind: Kind) -> pd.Series:
        return names.map({name: pseudonym(key, kind, name) for name in names.dropna().unique()}).astype("str")

    author, post = rename(author, "author"), rename(post, "post")
    out = out.assign(**{name: values for name, values in (("author", author), ("id", post)) if name in out})
    for name in {"thread_id", "parent_id"} & set(out):
        out[name] = rename(_parents(posts, name), "post")
    if "community" in out:  # Reddit files a post to one's own page under `u_` and the username.
        out["community"] = out["community"].mask(
            as_text(out["community"]).str.fullmatch(_PROFILE_PAGE), "profile"
        )

    owners = author.fillna(post).fillna(posts["text"].astype("str")).fillna("")
    offsets = owners.map({owner: time_offset(key, owner) for owner in owners.unique()}).where(raw, 0)
    for name in set(_TIMES) & set(out):
        out[name] = (pd.to_datetime(out[name], utc=True) + pd.to_timedelta(offsets, unit="s")).astype(
            TIME_DTYPE
        )
    ordered = out[[name for name in POST_DTYPES if name in out]]
    return pd.concat([ordered, posts[list(keep)]], axis=1).set_axis(index)
