"""What must be learnt from a whole table's true times before any of them moves."""

from collections.abc import Iterable

import pandas as pd

from curate.curation.deidentify.keys import digest

_REACH = pd.Timedelta(days=14)
_SECOND = pd.Timedelta(seconds=1)


def first_replies(chunks: Iterable[pd.DataFrame]) -> pd.Series:
    """The time of the first reply to each post, from chunks of `parent_id` and `created_at`."""
    firsts = [chunk.groupby("parent_id")["created_at"].min() for chunk in chunks]
    return pd.Series(pd.concat(firsts).groupby(level=0).min())


def blurred_anchors(
    chunks: Iterable[pd.DataFrame], key: bytes
) -> dict[tuple[str, pd.Timestamp], pd.Timestamp]:
    """A stand-in for each owner's anchor, from chunks of `owner`, `anchor_at` and `created_at`.

    A cohort's anchor is often a public date, and the moved anchor less that date would be the secret offset.
    So it becomes a keyed point within 14 days that has the same posts before it. An anchor that is one of the
    owner's posts stays on that post.
    """
    bounds = []
    for chunk in chunks:
        times, anchors = chunk["created_at"], chunk["anchor_at"]
        sides = chunk.assign(before=times.where(times < anchors), after=times.where(times >= anchors))
        bounds.append(sides.groupby(["owner", "anchor_at"]).agg({"before": "max", "after": "min"}))
    nearest = pd.concat(bounds).groupby(level=[0, 1]).agg({"before": "max", "after": "min"}).reset_index()
    blurred = {}
    for owner, anchor, before, after in nearest.itertuples(index=False):
        low = max(anchor - _REACH, before) if pd.notna(before) else anchor - _REACH
        high = min(anchor + _REACH, after) if pd.notna(after) else anchor + _REACH
        back = int(digest(key, "anchor", f"{owner} {anchor.isoformat()}"), 16) % max(
            (high - low) // _SECOND, 1
        )
        blurred[owner, anchor] = anchor if after == anchor else high - back * _SECOND
    return blurred
