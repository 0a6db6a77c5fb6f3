"""Reducing a rater's repeated ratings of an item to one."""

import numpy as np
import pandas as pd

from curate.curation.agreement.settings import Repeats
from curate.schemas import CurateError, shown, some


def drop_repeats(
    ratings: pd.DataFrame, keep: Repeats | None, question: str
) -> tuple[pd.DataFrame, str | None]:
    """One question's ratings with one for each item and rater, and a note of what was dropped.

    Equal repeats count once. Of conflicting ones the latest counts, or with `keep="first"` the earliest. Where
    times do not tell them apart, `keep` must be given, and the order of the rows decides.
    """
    item, (rater, raters) = pd.factorize(ratings["item"])[0], pd.factorize(ratings["rater"])
    key = pd.Index(item * len(raters) + rater)
    repeated = np.flatnonzero(key.duplicated(keep=False))
    if not len(repeated):
        return ratings, None

    rows = ratings.iloc[repeated].assign(key=key[repeated], row=ratings.index[repeated]).set_axis(repeated)
    conflicts = int((rows.groupby("key")["value"].nunique() > 1).sum())
    if "rated_at" in rows:
        times = rows["rated_at"].groupby(rows["key"])
        untimed = times.transform("count") < times.transform("size")
        rows = rows[untimed | (rows["rated_at"] == times.transform("min" if keep == "first" else "max"))]
    unsettled = rows[rows.groupby("key")["value"].transform("nunique") > 1]
    if keep is None and len(unsettled):
        first = unsettled[unsettled["key"] == unsettled["key"].iloc[0]]
        raise CurateError(
            f"In {unsettled['key'].nunique():,} case(s) a rater gave one item different answers to '{question}', "
            f"and no time says which came later: first, {shown(first['rater'].iloc[0])} in rows "
            f"{some(first['row'])}. Add --repeats last or --repeats first to choose by the order of the rows."
        )
    kept = np.ones(len(ratings), dtype=bool)
    kept[repeated] = False
    kept[rows.drop_duplicates("key", keep=keep or "last").index] = True
    note = f"{(~kept).sum():,} repeated rating(s) were left out."
    if conflicts:
        note += f" A rater's answers conflicted in {conflicts:,} case(s), and the {keep or 'last'} counts."
    return ratings[kept], note
