"""Examples: what a task makes of a release, and all that a model is shown."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from curate.schemas import Question

T = TypeVar("T")
UNLABELLED = -1


class Corpus:
    """The posts that examples point into, and a memory for what is computed from them.

    Every fold shares the memory, so it may hold only what needs no label and no fitting, such as token counts
    or a frozen encoder's vectors.
    """

    def __init__(self, posts: pd.DataFrame) -> None:
        self.posts = posts.reset_index(drop=True)
        self.texts: list[str] = self.posts["text"].tolist()
        self._memory: dict[Hashable, Any] = {}

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` returns, computed once for each key."""
        if key not in self._memory:
            self._memory[key] = make()
        found: T = self._memory[key]
        return found


@dataclass(frozen=True)
class PostLabels:
    """The gold labels of a corpus's posts: supervision in training, and never an input.

    `risk` is each post's place among the examples' levels, or `UNLABELLED`. `symptoms` has a column for each
    level of each of `questions`, holding 1, 0, or NaN where the post has no answer.
    """

    risk: np.ndarray
    symptoms: np.ndarray
    questions: tuple[Question, ...]

    @property
    def names(self) -> list[str]:
        """The name of each column of `symptoms`."""
        names = [name for question in self.questions for name in question.names]
        owned = zip(self.owners, names, strict=True)
        return [name if names.count(name) == 1 else f"{owner}: {name}" for owner, name in owned]

    @property
    def owners(self) -> np.ndarray:
        """The question of each column of `symptoms`."""
        return np.array([question.name for question in self.questions for _ in question.names], dtype=str)

    def decide(self, chances: np.ndarray) -> np.ndarray:
        """Symptoms from their probabilities: a set's members at one half, and otherwise the likeliest answer."""
        decided = chances >= 0.5
        for question in self.questions:
            if question.kind != "set":
                own = self.owners == question.name
                decided[:, own] = np.arange(own.sum()) == chances[:, own].argmax(axis=1)[:, None]
        return np.asarray(decided & ~np.isnan(chances))

    def only(self, rows: np.ndarray) -> Self:
        """The same table with every other post's labels erased."""
        risk, symptoms = np.full_like(self.risk, UNLABELLED), np.full_like(self.symptoms, np.nan)
        risk[rows], symptoms[rows] = self.risk[rows], self.symptoms[rows]
        return replace(self, risk=risk, symptoms=symptoms)


@dataclass(frozen=True)
class Examples:
    """Each example is an author, an ordered run of posts, a cut-off time and a target.

    `table` has a row an example: `key` (its author, or its post's id), `cluster` (the unit that no split may
    divide), `cutoff` (missing where posts have no times), and any columns that the task adds. `rows` holds
    each example's posts, oldest first, as row numbers of `corpus.posts`. `targets` are places in `levels`.
    `counts` says what the task left out or noticed, and `warnings` what a reader of the scores must know.
    """

    corpus: Corpus
    table: pd.DataFrame
    rows: Sequence[np.ndarray]
    levels: tuple[str, ...]
    targets: np.ndarray | None = None
    post_labels: PostLabels | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def y(self) -> np.ndarray:
        """The targets, which examples lack when they are being predicted."""
        if self.targets is None:
            raise ValueError("These examples have no targets.")
        return self.targets

    @property
    def clusters(self) -> np.ndarray:
        """Each example's cluster, numbered from 0."""
        return pd.factorize(self.table["cluster"])[0]

    @property
    def sizes(self) -> np.ndarray:
        """The number of posts in each example."""
        return np.array([len(rows) for rows in self.rows], dtype=np.int64)

    @property
    def flat_rows(self) -> np.ndarray:
        """Every example's rows, end to end."""
        return np.concatenate([np.zeros(0, np.int64), *self.rows])

    def membership(self) -> Any:
        """A sparse matrix of examples by posts, so that `membership() @ values` sums over each one's posts."""
        from scipy.sparse import csr_array

        flat = self.flat_rows
        entries = (np.ones(len(flat), np.float32), flat, np.r_[0, self.sizes.cumsum()])
        return csr_array(entries, shape=(len(self), len(self.corpus.posts)))

    def ages(self) -> list[np.ndarray]:
        """How many days each post came before its example's cut-off. Without times, a post counts as a day."""
        times = self.corpus.cached("days", lambda: _days(self.corpus.posts["created_at"]))
        ages = []
        for rows, cutoff in zip(self.rows, _days(self.table["cutoff"]), strict=True):
            age = cutoff - times[rows]
            ages.append(np.arange(len(rows), dtype=float)[::-1] if np.isnan(age).any() else age)
        return ages

    def take(self, chosen: np.ndarray) -> Self:
        """Some of the examples, by number. The labels of posts outside them are erased."""
        part = replace(
            self,
            table=self.table.iloc[chosen].reset_index(drop=True),
            rows=[self.rows[at] for at in chosen],
            targets=None if self.targets is None else self.targets[chosen],
        )
        return replace(part, post_labels=self.post_labels and self.post_labels.only(part.flat_rows))

    def blind(self) -> Self:
        """The examples with no label of any kind, as a model sees them when it is tested."""
        return replace(self, targets=None, post_labels=None)


def _days(times: pd.Series) -> np.ndarray:
    since = pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")
    return since.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan) / 86_400
