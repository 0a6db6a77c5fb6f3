"""Choosing the items of a round."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from curate.curation.predictions import Predictions
from curate.curation.tables import as_text, find_item, read_table
from curate.schemas import CurateError, Scheme, TableOptions, some

Ask = Literal["posts", "authors", "both"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which items a round takes. The filters narrow the posts, and then `sample` or `authors` draws from them."""

    sample: int | None = None
    """This many posts."""
    authors: int | None = None
    """This many authors, with all their posts."""
    stratify: str | None = None
    """A column of the posts, or `label` for the predicted level, whose groups keep their shares in a sample."""
    rank: Literal["uncertain", "severe"] | None = None
    """Take the top of the predictions, in place of a random draw."""
    items: tuple[str, ...] | None = None
    """Only these posts, or these authors' posts."""
    candidates: bool = False
    """Only the posts that a cohort's patterns matched."""
    unlabelled: bool = False
    """Only what nobody has labelled or is about to."""
    again: bool = False
    """Also what an earlier main round took, which a main round otherwise passes over."""
    ask: Ask | None = None
    """Whose questions to ask. By default both, but only the posts' when posts are sampled."""

    def __post_init__(self) -> None:
        if self.sample is not None and self.authors is not None:
            raise CurateError("Choose --sample for posts or --authors for whole authors, not both.")
        if (self.sample is not None and self.sample < 1) or (self.authors is not None and self.authors < 1):
            raise CurateError("A round needs at least one post or author.")
        if (self.stratify or self.rank) and not (self.sample or self.authors):
            raise CurateError("Say how many to take, with --sample N or --authors N.")
        if self.stratify and self.rank:
            raise CurateError("Choose --stratify for a random sample or --rank for a ranking, not both.")

    def describe(self) -> str:
        """In words, with no id."""
        size = (
            f"{self.sample:,} posts"
            if self.sample
            else f"{self.authors:,} authors"
            if self.authors
            else "all"
        )
        parts = {
            f"stratified by {self.stratify}": self.stratify,
            f"the most {self.rank} by a model": self.rank,
            "from a list": self.items is not None,
            "a cohort's candidates": self.candidates,
            "not yet labelled": self.unlabelled,
        }
        return ", ".join([size, *(words for words, applies in parts.items() if applies)])


def read_ids(path: Path, options: TableOptions) -> tuple[str, ...]:
    """The ids of posts, or else of authors, that a table lists."""
    table = read_table(path, options)
    return tuple(as_text(table[find_item(table.columns, options, source=path)[0]]).dropna())


def rankings(source: Path | pd.DataFrame, scheme: Scheme, options: TableOptions) -> pd.DataFrame:
    """What `curate predict` wrote, as `label`, `uncertain` and `severe`, indexed by post or author."""
    risk = scheme.risk
    predicted = Predictions.read(source, options, labelling=risk)
    found = pd.DataFrame({"label": predicted.labels})
    steps = {level: step for step, level in enumerate(risk.scale)}
    chances = predicted.probabilities.rename(columns=risk.parse).filter(items=risk.scale)
    if len(chances.columns) < 2:
        return found.assign(severe=found["label"].map(steps))
    top = np.sort(chances.to_numpy(), axis=1)
    return found.assign(
        uncertain=pd.Series(top[:, -2] - top[:, -1], chances.index),
        severe=chances @ pd.Series(steps)[chances.columns],
    )


def narrow(posts: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """The posts that the selection's own filters leave."""
    if selection.items is not None:
        wanted = set(selection.items)
        if unknown := wanted - set(posts["id"]) - set(posts["author"]):
            raise CurateError(
                f"{len(unknown):,} of the {len(wanted):,} listed ids are not posts or authors of this study, or "
                "were dropped. List the ids that posts.parquet has, which are not the raw ones."
            )
        posts = posts[posts["id"].isin(wanted) | posts["author"].isin(wanted)]
    if selection.candidates:
        if "candidate" not in posts:
            raise CurateError(
                "No post is marked as a candidate. `curate cohort` marks them, before `anonymise`."
            )
        posts = posts[posts["candidate"].fillna(False).astype(bool)]
    return posts


def draw(
    posts: pd.DataFrame, selection: Selection, predictions: pd.DataFrame | None, rng: np.random.Generator
) -> pd.DataFrame:
    """The posts of the sample, or of the sampled authors."""
    size = selection.sample or selection.authors
    if size is None:
        return posts
    key = posts["id"] if selection.sample else posts["author"]
    if key.isna().all():
        raise CurateError("These posts have no authors, so whole authors cannot be drawn. Use --sample N.")
    if selection.rank:
        scores = _predicted(posts, predictions, selection.rank).astype(float).groupby(key).max().dropna()
        order = scores.iloc[rng.permutation(len(scores))].sort_values(ascending=False, kind="stable").index
    else:
        if selection.stratify == "label":
            groups = _predicted(posts, predictions, "label")
        elif selection.stratify and selection.stratify not in posts:
            columns = some(posts.columns.drop(["id", "text"]), most=20)
            raise CurateError(f"The posts have no column '{selection.stratify}'. They have: {columns}.")
        else:
            groups = posts[selection.stratify] if selection.stratify else pd.Series("", posts.index)
        return posts[key.isin(_stratified(groups.astype("str").fillna("").groupby(key).first(), size, rng))]
    return posts[key.isin(order[:size])]


def _predicted(posts: pd.DataFrame, predictions: pd.DataFrame | None, column: str) -> pd.Series:
    if predictions is None:
        raise CurateError("That needs a model's predictions. Add --predictions FILE.")
    if column not in predictions:
        raise CurateError("Ranking by uncertainty needs the p_LEVEL columns that `curate predict` writes.")
    return posts["id"].map(predictions[column]).fillna(posts["author"].map(predictions[column]))


def _stratified(groups: pd.Series, size: int, rng: np.random.Generator) -> pd.Index:
    """A random sample in which each group has its share, by largest remainders."""
    shuffled = groups.iloc[rng.permutation(len(groups))]
    quotas = shuffled.value_counts(sort=False) * min(size, len(groups)) / len(groups)
    seats = quotas.astype(int)
    seats[(quotas - seats).nlargest(min(size, len(groups)) - seats.sum()).index] += 1
    return shuffled.index[shuffled.groupby(shuffled).cumcount() < shuffled.map(seats)]
