"""What can only be judged across all posts: duplicates and replies. It needs their outline, and not their text."""

import pandas as pd

from curate.curation.ingest.sources import REMOVED_MARK
from curate.schemas import CurateError

REPLY_COLUMNS = ["replies", "reply_words", "reply_delay"]
#: The same text from the same author in the same place, within this time, is a double post.
DOUBLE_POST = pd.Timedelta(hours=1)
#: With no author to go by, a shorter text may well be two people saying the same thing.
DISTINCTIVE_WORDS = 10


def outline(posts: pd.DataFrame) -> pd.DataFrame:
    """The posts with each text replaced by its length and its hash."""
    texts = posts["text"].tolist()
    names = ["id", "author", "created_at", "community", "kind", "thread_id", "parent_id", *REPLY_COLUMNS]
    return posts[names].assign(
        person=posts["author"].str.casefold(),
        removed=posts[REMOVED_MARK],
        words=pd.array([len(text.split()) for text in texts], "int32"),
        digest=pd.array(list(map(hash, texts)), "int64"),
    )


def repeated_ids(posts: pd.DataFrame) -> pd.Series:
    """Mark all but one copy of each id. The first copy stays, unless a later one has more of the post."""
    copies = posts[posts["id"].duplicated(keep=False)]
    distinct = copies.groupby("id")[["person", "created_at", "digest"]].nunique()
    # A post may be edited between two dumps, but it keeps its author and its time.
    clashes = (distinct["person"] > 1) | ((distinct["digest"] > 1) & (distinct["created_at"] != 1))
    if clashes.any():
        raise CurateError(
            f"Different posts share an id ({clashes.sum():,} ids in all), so none can be dropped as a duplicate. "
            "Give each post an id of its own, or have ids made with --column id=."
        )
    lacking = copies["person"].isna().astype(int) + copies["removed"] + (copies["words"] == 0)
    fullest_first = copies.loc[lacking.sort_values(kind="stable").index, "id"]
    return pd.Series(fullest_first.duplicated()).reindex(posts.index, fill_value=False)


def double_posts(posts: pd.DataFrame) -> pd.Series:
    """Mark the repeats of a post that was sent twice. One that is also posted elsewhere is no repeat."""
    same = ["person", "community", "parent_id", "digest"]
    telling = posts[posts["words"] >= posts["person"].isna().map({True: DISTINCTIVE_WORDS, False: 1})]
    alike = telling[telling["digest"].duplicated(keep=False)].sort_values("created_at", kind="stable")
    alike["parent_id"] = alike["parent_id"].fillna(
        alike["thread_id"].where(alike["thread_id"] != alike["id"])
    )
    gap = alike.groupby(same, dropna=False)["created_at"].diff()
    repeats = alike.duplicated(same) & (gap.isna() | (gap <= DOUBLE_POST))
    return repeats.reindex(posts.index, fill_value=False)


def thread_fields(posts: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """For each post, the replies that other people gave among `answers`: how many, how long and how soon.

    A submission receives its whole thread, and any other post its direct answers. Where `answers` cannot tell,
    the platform's own count stays: off Reddit, and in a month from which no comment was given.
    """
    answers = answers[
        answers["parent_id"].notna() | (answers["thread_id"].fillna(answers["id"]) != answers["id"])
    ]
    stated = posts[REPLY_COLUMNS]
    if answers.empty:
        return stated
    targets = posts[["id", "person", "created_at", "kind"]].reset_index(names="post")
    opens = targets["kind"].eq("submission") | ~posts["parent_id"].notna().to_numpy()
    opens &= targets["kind"].ne("tweet")
    replies = answers[["person", "created_at", "words"]].add_prefix("reply_")
    pairs = pd.concat(
        [
            replies.assign(id=answers["thread_id"].fillna(answers["parent_id"])).merge(targets[opens]),
            replies.assign(id=answers["parent_id"]).merge(targets[~opens]),
        ]
    )
    pairs = pairs[pairs["reply_person"] != pairs["person"]]
    found = (
        pairs.assign(
            length=pairs["reply_words"].where(pairs["reply_words"] > 0),
            delay=(pairs["reply_created_at"] - pairs["created_at"]).dt.total_seconds().clip(lower=0),
        )
        .groupby("post")
        .agg(replies=("id", "size"), reply_words=("length", "mean"), reply_delay=("delay", "min"))
        .reindex(posts.index)
    )
    is_tweet = posts["kind"].eq("tweet")
    covered = month_number(posts).isin(month_number(answers[answers["kind"].ne("tweet")])) & ~is_tweet
    found["replies"] = found["replies"].mask(found["replies"].isna() & covered, 0)
    found = found.astype(stated.dtypes)
    from_reddit = posts["kind"].isin(["submission", "comment"])
    found["replies"] = found["replies"].mask(~from_reddit & stated["replies"].notna())
    # A table that has been through `ingest` before may since have lost the replies that it counted.
    return found.mask(stated["reply_delay"].notna(), axis=0).fillna(stated)


def month_number(posts: pd.DataFrame) -> pd.Series:
    """A number for the calendar month of each post."""
    return pd.Series(posts["created_at"].dt.year * 12 + posts["created_at"].dt.month)
