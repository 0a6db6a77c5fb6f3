"""What every cohort shares: the authors to choose from, Huang et al.'s filters, and the flow of counts."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from curate.curation.ingest.selection import fold
from curate.curation.report import Table
from curate.curation.tables import TableOptions, check_output, iter_posts, write_table
from curate.schemas import POST_DTYPES, CurateError

Source = str | Path | pd.DataFrame

CASE, CONTROL = "case", "control"
_LINK = r"https?://|\bwww\."
_NOT_WORDS = re.compile(r"https?://\S+|[@#]\w+|[^\w\s'’.,?!]|\d")


@dataclass(frozen=True)
class Filters:
    """Conditions on all of an author's posts, which cases and controls must meet alike."""

    min_posts: int = 1
    max_link_share: float | None = None
    max_foreign_share: float | None = None


#: Huang et al. keep authors with over 100 posts, of which at most half have links or are not in English.
HUANG = Filters(min_posts=101, max_link_share=0.5, max_foreign_share=0.5)


class Step(NamedTuple):
    """One line of a cohort's flow."""

    step: str
    authors: int
    posts: int


@dataclass(frozen=True)
class Cohort:
    """The chosen authors' posts, and the counts that led to them."""

    name: str
    flow: list[Step]
    #: `id`, `author`, `group`, `anchor_at` and `candidate` for each post, indexed by its place in the source.
    members: pd.DataFrame
    source: Source
    options: TableOptions | None = None

    def table(self) -> Table:
        """The flow, to print as text, Markdown or LaTeX."""
        return Table(f"Selection of the {self.name} cohort", Step._fields, self.flow)

    def posts(self) -> pd.DataFrame:
        """Every post of every chosen author, with `group`, `anchor_at` and `candidate`."""
        return pd.concat(self._chunks(), ignore_index=True)

    def write(self, out: str | Path) -> None:
        """Write those posts, which are still identifiable, to a file that only its owner can read."""
        check_output(Path(out), [] if isinstance(self.source, pd.DataFrame) else [Path(self.source)])
        write_table(self._chunks(), out, private=True)

    def _chunks(self) -> Iterator[pd.DataFrame]:
        added = ["group", "anchor_at", "candidate"]
        for chunk in _numbered(self.source, self.options):
            part = self.members.loc[chunk.index[0] : chunk.index[-1]]
            if len(part):
                posts = chunk.drop(columns=added, errors="ignore").join(part[added], how="inner")
                yield posts[
                    [*(n for n in POST_DTYPES if n in posts), *(n for n in posts if n not in POST_DTYPES)]
                ]


def _numbered(source: Source, options: TableOptions | None) -> Iterator[pd.DataFrame]:
    done = 0
    for chunk in iter_posts(source, options, verbatim=True, size=50_000):
        chunk.attrs = {}
        yield chunk.set_axis(pd.RangeIndex(done, (done := done + len(chunk))))


class Population:
    """The posts of the authors who pass the filters, without their text, and the flow so far.

    `mark` reads a chunk of posts and gives the columns that the cohort needs from their text.
    """

    def __init__(
        self,
        source: Source,
        options: TableOptions | None,
        filters: Filters | None,
        *,
        needs: Iterable[str] = (),
        mark: Callable[[pd.DataFrame], pd.DataFrame] | None = None,
    ) -> None:
        self.source, self.options, filters = source, options, filters or Filters()
        parts = []
        for chunk in _numbered(source, options):
            names = ["id", "author", "created_at", "community", "kind", "text"]
            chunk = chunk.reindex(columns=names).astype({name: POST_DTYPES[name] for name in names})
            chunk["text"] = chunk["text"].fillna("")
            part = chunk.drop(columns="text")
            if filters.max_link_share is not None:
                part["link"] = chunk["text"].str.contains(_LINK, case=False)
            if filters.max_foreign_share is not None:
                part["foreign"] = chunk["text"].map(_is_foreign).astype(bool)
            parts.append(part.join(mark(chunk)) if mark else part)
        self.posts = pd.concat(parts)
        for column in ("author", *needs):
            if self.posts[column].isna().all():
                where = "The table" if isinstance(source, pd.DataFrame) else source
                raise CurateError(
                    f"{where} gives no post's {column}, which this cohort needs. "
                    f"If a column holds it, add --column {column}=NAME."
                )
        communities = self.posts["community"]
        self.posts["community"] = communities.map({c: fold(c) for c in communities.dropna().unique()}).astype(
            "str"
        )
        self.flow = [Step("Read", self.posts["author"].nunique(), len(self.posts))]
        self.posts = self.posts[self.posts["author"].notna()]
        self._sizes = self.posts["author"].value_counts()
        self.count("With a known author", self._sizes.index)
        self._apply(filters)

    def _apply(self, filters: Filters) -> None:
        if filters.min_posts > 1:
            self._keep(f"With at least {filters.min_posts:,} posts", self._sizes >= filters.min_posts)
        limits = {"link": filters.max_link_share, "foreign": filters.max_foreign_share}
        for column, limit in limits.items():
            if limit is not None:
                what = "hold links" if column == "link" else "are not in English"
                shares = self.posts.groupby("author")[column].mean()
                self._keep(f"At most {limit * 100:g}% of whose posts {what}", shares <= limit)

    def _keep(self, step: str, passes: pd.Series) -> None:
        self.posts = self.posts[self.posts["author"].isin(self.count(step, passes.index[passes]))]

    def authors(self, where: pd.Series | None = None) -> pd.Index:
        """The authors of the posts marked, sorted so that sampling does not depend on the order of rows."""
        authors = self.posts["author"] if where is None else self.posts.loc[where, "author"]
        distinct: pd.Index = pd.Index(authors.unique())
        return distinct.sort_values()

    def count(self, step: str, authors: pd.Index) -> pd.Index:
        """Add a line to the flow, with these authors and all their posts."""
        self.flow.append(Step(step, len(authors), int(self._sizes.reindex(authors).sum())))
        return authors

    def cohort(self, name: str, groups: pd.Series, anchors: pd.Series, candidates: pd.Index) -> Cohort:
        """Finish. `groups` is by author; `anchors` and `candidates` are by post."""
        chosen = self.posts.loc[self.posts["author"].isin(groups.index), ["id", "author"]]
        self.count("In the cohort", groups.index)
        members = chosen.assign(
            group=chosen["author"].map(groups),
            anchor_at=anchors.reindex(chosen.index),
            candidate=chosen.index.isin(candidates),
        )
        members = members.astype({column: POST_DTYPES[str(column)] for column in members})
        cohort = Cohort(name, self.flow, members, self.source, self.options)
        if not (groups != CONTROL).any():
            raise CurateError(f"No author is a case, so there is no cohort.\n\n{cohort.table().text()}")
        return cohort


def sample(authors: pd.Index, size: int, rng: np.random.Generator) -> pd.Index:
    """`size` of the authors at random, or all of them if there are no more."""
    return authors[rng.permutation(len(authors))[:size]]


def _is_foreign(text: str) -> bool:
    import py3langid

    words = _NOT_WORDS.sub(" ", text[:500]).lower()
    if words.isascii() and len(words.split()) < 4:  # Too short to tell.
        return False
    return any(map(str.isalpha, words)) and bool(py3langid.classify(words)[0] != "en")
