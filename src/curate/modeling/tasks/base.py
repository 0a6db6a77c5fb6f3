"""What every task provides, and the steps that tasks share."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from curate.curation.release import Release
from curate.modeling.evaluation.splits import Protocol, Split
from curate.modeling.examples import Corpus, Examples
from curate.schemas import CurateError
from curate.schemas import Model as Frozen


class TaskSettings(Frozen):
    """A task's settings. They are saved with a run, so that `predict` builds its inputs in the same way."""


class Task(ABC):
    """A way to turn a release into examples."""

    Settings: ClassVar[type[TaskSettings]] = TaskSettings
    #: What is predicted, as the model card words it.
    summary: ClassVar[str]
    #: The column that names an example in `predict`'s output.
    key: ClassVar[Literal["id", "author"]] = "author"
    default_model: ClassVar[str]
    #: What `compare` runs when no model is named. By default, `default_model` alone.
    rivals: ClassVar[tuple[str, ...]] = ()
    floors: ClassVar[tuple[str, ...]] = ("majority", "tfidf", "post_count")

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    def examples(self, release: Release) -> Examples:
        """The release's labelled examples. Raises `CurateError` if it lacks what the task needs."""

    def inputs(self, posts: pd.DataFrame, levels: tuple[str, ...]) -> Examples:
        """Unlabelled examples from new posts, which are shaped as a release's are. By default, one an author."""
        return by_author(with_authors(posts), levels)

    def splits(self, examples: Examples, protocol: Protocol) -> list[Split]:
        """Which examples train and which test. The protocol refuses a split that divides a cluster."""
        return protocol.folds_of(examples)


def with_text(posts: pd.DataFrame) -> pd.DataFrame:
    """The posts that have something to read."""
    return posts[posts["text"].str.strip() != ""]


def with_authors(posts: pd.DataFrame) -> pd.DataFrame:
    """The posts that have text and a known author."""
    if posts["author"].isna().all():
        raise CurateError(
            "This task needs each post's author, and no post has one. "
            "Give the table an author column, or name it with --column author=NAME."
        )
    return with_text(posts).dropna(subset="author")


def by_author(posts: pd.DataFrame, levels: tuple[str, ...]) -> Examples:
    """An unlabelled example for each author, of all the given posts. The cut-off is the last one's time."""
    corpus = Corpus(posts)
    authors = corpus.posts.groupby("author", sort=False)
    table = authors.agg(cluster=("cluster", "first"), cutoff=("created_at", "max")).reset_index(names="key")
    rows = authors.indices
    return Examples(corpus, table, [np.asarray(rows[author]) for author in table["key"]], levels)
