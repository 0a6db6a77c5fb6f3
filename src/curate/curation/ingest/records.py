"""One JSON record from Reddit or Twitter as a post. This runs once a kept line, so it uses no pandas."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Literal, NamedTuple

import msgspec

from curate.curation.tables import clean_text
from curate.curation.tables.posts import NO_AUTHOR, REMOVED
from curate.curation.tables.values import whole_characters

Dialect = Literal["reddit", "twitter"]
Record = dict[str, Any]

#: What a record that is not as the platform writes it can raise.
UNREADABLE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)
PREFIXES = ("t1_", "t3_")  # A comment, and a submission.
_IS_REMOVED = re.compile(REMOVED).fullmatch
_EARLIEST, _LATEST = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (1980, 2100))
_V2_KEYS = {"edit_history_tweet_ids", "public_metrics", "referenced_tweets", "__twarc"}
_TWITTER_EPOCH_MS = 1288834974657


class Row(NamedTuple):
    """A post on its way through `ingest`. Its time is in seconds since 1970."""

    id: str
    author: str | None
    created_at: float | None
    community: str | None
    text: str
    kind: str
    thread_id: str | None
    parent_id: str | None
    score: int | None
    replies: int | None
    local_hour: int | None = None
    removed: bool = False
    handle: str | None = None
    retweet: bool = False


def parse(data: bytes) -> Any:
    """Decode JSON. Dumps hold halves of emoji, which only the slower standard parser accepts."""
    try:
        return msgspec.json.decode(data)
    except msgspec.DecodeError:
        return json.loads(whole_characters(json.dumps(json.loads(data.decode()), ensure_ascii=False)))


def dialect_of(value: object) -> Dialect | None:
    """Which platform wrote a JSON value. A table that merely has columns such as `id` and `text` is neither."""
    if isinstance(value, list) and value:
        value = value[0]
    if not isinstance(value, dict):
        return None
    if {"id", "subreddit", "created_utc"} <= value.keys() and {"body", "selftext"} & value.keys():
        from_reddit(value)  # Raises if a spreadsheet has been at it, which leaves it to the table reader.
        return "reddit"
    wrapped = "data" in value and bool({"includes", "matching_rules"} & value.keys())
    counted = isinstance(value.get("meta"), dict) and "result_count" in value["meta"]
    for tweet in tweets_in(value):
        if isinstance(tweet, dict) and {"text", "full_text"} & tweet.keys():
            first_version = "id_str" in tweet and isinstance(tweet.get("user"), dict)
            if first_version or wrapped or counted or _V2_KEYS & tweet.keys():
                return "twitter"
    return None


def seconds(value: object) -> float | None:
    """A time as the platforms write it: seconds or milliseconds, ISO 8601, or Twitter's older form."""
    if value is None:
        return None
    try:
        number = float(value)  # type: ignore[arg-type]
        number = number / 1000 if number >= 1e11 else number
    except ValueError:
        text = str(value)
        moment = datetime.fromisoformat(text) if text[:1].isdigit() else parsedate_to_datetime(text)
        number = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not _EARLIEST <= number <= _LATEST:
        raise ValueError("not a time")
    return number


def from_reddit(record: Record) -> Row:
    """A submission or a comment. Ids take Reddit's prefixes, since the two kinds are numbered apart."""
    is_comment = record.get("body") is not None or record.get("link_id") is not None
    parts = [record["body"] or ""] if is_comment else [record["title"] or "", record.get("selftext") or ""]
    written = [part for part in parts if not _IS_REMOVED(part)]
    name = full_name(record["id"], "t1" if is_comment else "t3")
    thread, parent = (record.get("link_id"), record.get("parent_id")) if is_comment else (name, None)
    if isinstance(parent, int):  # Some months give the parent as a number, with no kind.
        parent = _base36(parent)
    if parent and thread and full_name(parent, "t3") == full_name(thread, "t3"):
        parent = full_name(thread, "t3")
    author = str(record.get("author") or "").strip()
    return Row(
        id=name,
        author=author if author and author.lower() not in NO_AUTHOR else None,
        created_at=seconds(record.get("created_utc")),
        community=_string(record.get("subreddit")),
        text=clean_text("\n\n".join(filter(None, written))),
        kind="comment" if is_comment else "submission",
        thread_id=full_name(thread, "t3") if thread else None,
        parent_id=full_name(parent, "t1") if parent else None,
        score=_whole(record.get("score")),
        replies=None if is_comment else _whole(record.get("num_comments")),
        removed=len(written) < len(parts),
    )


def full_name(name: str | int, kind: str) -> str:
    """An id with its kind in front, as in `t3_1afwvv8`."""
    if not isinstance(name, str | int) or name == "":
        raise ValueError("not an id")
    return str(name) if str(name).startswith(PREFIXES) else f"{kind}_{name}"


def tweets_in(value: Any) -> Iterator[Any]:
    """The tweets in a list, a page of either API version or a stream's message, with their authors joined."""
    if isinstance(value, list):
        for item in value:
            yield from tweets_in(item)
    elif isinstance(value, dict) and (key := next((k for k in ("data", "statuses") if k in value), None)):
        included = value.get("includes")
        users = {user.get("id"): user for user in included.get("users", ())} if included else {}
        for tweet in tweets_in(value[key]):
            user = users.get(tweet.get("author_id")) if isinstance(tweet, dict) else None
            yield {**tweet, "author": user} if user else tweet
    else:
        yield value


def from_twitter(tweet: Record) -> Row | None:
    """A tweet, or None for a notice such as a deletion. The author is the account's number, as handles change."""
    if "text" not in tweet and "full_text" not in tweet:
        return None
    user = tweet.get("user") or tweet.get("author") or {}
    metrics = tweet.get("public_metrics") or tweet
    references = {other["type"]: other["id"] for other in tweet.get("referenced_tweets") or ()}
    long = tweet.get("extended_tweet") or tweet.get("note_tweet") or tweet
    text = long.get("full_text") or long.get("text") or ""
    name = str(tweet.get("id_str") or tweet["id"])
    time = seconds(tweet.get("created_at"))
    if time is None and name.isdigit() and 2**42 < int(name) < 2**63:
        time = ((int(name) >> 22) + _TWITTER_EPOCH_MS) // 1000  # Since 2010 an id holds its time.
    offset = _whole(user.get("utc_offset"))
    return Row(
        id=name,
        author=_string(tweet.get("author_id") or user.get("id_str") or user.get("id")),
        created_at=time,
        community=None,
        text=clean_text(text),
        kind="tweet",
        thread_id=_string(tweet.get("conversation_id")),
        parent_id=_string(references.get("replied_to") or tweet.get("in_reply_to_status_id_str")),
        score=_whole(metrics.get("like_count", metrics.get("favorite_count"))),
        replies=_whole(metrics.get("reply_count")),
        local_hour=None if time is None or offset is None else int((time + offset) // 3600 % 24),
        handle=_string(user.get("screen_name") or user.get("username")),
        retweet=bool(tweet.get("retweeted_status")) or "retweeted" in references or text.startswith("RT @"),
    )


def _string(value: object) -> str | None:
    return None if value is None or value == "" else str(value)


def _whole(value: Any) -> int | None:
    if value is None or value == "":
        return None
    if not abs(number := float(value)) < 2**53:
        raise ValueError("not a count")
    return int(number)


def _base36(number: int) -> str:
    rest, digit = divmod(abs(number), 36)
    return (_base36(rest) if rest else "") + "0123456789abcdefghijklmnopqrstuvwxyz"[digit]
