"""One question's ratings as sorted arrays of codes, which feed every measure."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from curate.curation.agreement.scale import Floats, Ints, Scale
from curate.schemas import CurateError

MAX_CELLS = 50_000_000  # items times possible answers


@dataclass(frozen=True)
class Coded:
    """A place in `item`, `rater`, `answer` and `time` is one rating. They run by item, then rater."""

    scale: Scale
    items: "pd.Index[str]"
    raters: tuple[str, ...]
    author: Ints | None  # for each item; an item with no known author has a code of its own
    item: Ints
    rater: Ints
    answer: Ints
    time: Floats  # NaN where unknown

    @classmethod
    def of(cls, ratings: pd.DataFrame, scale: Scale) -> Self:
        """Code ratings in which nobody rates an item twice. Codes follow names, not the order of rows."""
        item, items = pd.factorize(ratings["item"], sort=True)
        rater, raters = pd.factorize(ratings["rater"], sort=True)
        if len(items) * len(scale.answers) > MAX_CELLS:
            raise CurateError(
                f"{len(items):,} items with {len(scale.answers):,} possible answers are too many to hold. "
                f"Group the answers, or measure a sample: their product may be {MAX_CELLS:,} at most."
            )
        answer = pd.Index(scale.answers, dtype="str").get_indexer(pd.Index(ratings["value"]))
        time = np.full(len(item), np.nan)
        if "rated_at" in ratings:
            time = (ratings["rated_at"] - ratings["rated_at"].min()).dt.total_seconds().to_numpy(float)
        author = None
        if "author" in ratings:
            known, names = pd.factorize(ratings["author"], sort=True)
            author = np.arange(len(items)) + len(names)
            author[item[known >= 0]] = known[known >= 0]
            author = author if np.bincount(author).max() > 1 else None
        order = np.argsort(item * len(raters) + rater)
        return cls(scale, items, tuple(raters), author, item[order], rater[order], answer[order], time[order])

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """Some of the ratings, under the same codes."""
        return replace(
            self, item=self.item[kept], rater=self.rater[kept], answer=self.answer[kept], time=self.time[kept]
        )

    @cached_property
    def sizes(self) -> Ints:
        """The number of ratings of each item."""
        return np.bincount(self.item, minlength=len(self.items))

    @property
    def compared(self) -> int:
        """The number of items with two or more ratings."""
        return int((self.sizes > 1).sum())

    @cached_property
    def patterns(self) -> tuple[Floats, Ints]:
        """The distinct rows of the table that counts each item's answers, and the row of each item.

        Few rows serve any number of items: four raters and four levels make 35.
        """
        width = len(self.scale.answers)
        counts = np.bincount(self.item * width + self.answer, minlength=len(self.items) * width)
        counts = counts.reshape(-1, width)
        # Number the rows a few columns at a time, as digits: sorting whole rows is ten times slower.
        code, bound, base = np.zeros(len(counts), dtype=np.int64), 1, int(counts.max()) + 1
        for column in counts.T:
            if bound * base >= 2**62:
                code, bound = np.unique(code, return_inverse=True)[1], len(counts)
            code, bound = code * base + column, bound * base
        _, first, row = np.unique(code, return_index=True, return_inverse=True)
        return counts[first].astype(float), row

    @cached_property
    def by_rater(self) -> list[Ints]:
        """The places of each rater's ratings."""
        ends = np.cumsum(np.bincount(self.rater, minlength=len(self.raters)))
        return np.split(np.argsort(self.rater, kind="stable"), ends[:-1])
