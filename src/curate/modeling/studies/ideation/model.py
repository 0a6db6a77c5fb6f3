"""`saiph`: construct networks score each post, and ten balanced forests vote on those scores."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from curate.modeling.examples import Corpus, Examples
from curate.modeling.models import base
from curate.modeling.studies import forests
from curate.modeling.studies.ideation import constructs
from curate.modeling.studies.ideation.constructs import Learner
from curate.modeling.studies.text.sentiment import sentiment_of

#: Leaves grow with the data, so that a saved tree has about this many at most.
_LEAVES = 1000


class SaiphSettings(base.Settings):
    constructs: bool = True
    sentiment: bool = True
    learner: Learner = "network"
    forests: int = Field(default=10, ge=1, le=1000)
    trees: int = Field(default=10, ge=1, le=1000, description="In each forest.")


def balanced_groups(targets: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Groups of examples with all of the rarest level, and as many of each other. None repeats until all have come."""
    levels = [rng.permutation(np.flatnonzero(targets == level)) for level in np.unique(targets)]
    size = min(map(len, levels))
    return list(np.hstack([np.resize(level, (count, size)) for level in levels]))


class Saiph(base.Model):
    Settings = SaiphSettings
    summary = (
        "Ten balanced random forests on each post's sentiment and nine psychological constructs, averaged."
    )
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "no-sentiment": {"sentiment": False},
        "sentiment": {"constructs": False},
        "svm": {"learner": "svm"},
    }

    def fit(self, train: Examples, validation: Examples | None) -> None:
        settings, posts = self.settings, np.unique(train.flat_rows)
        if settings.constructs:
            self.state = constructs.fit_constructs(train.corpus, posts, settings.learner, self.seed)
        features, rng, grown = self._features(train.corpus, posts), np.random.default_rng(self.seed), []
        for group in balanced_groups(train.y, settings.forests, rng):
            rows = np.searchsorted(posts, np.concatenate([train.rows[at] for at in group]))
            options = {
                "min_samples_leaf": max(5, len(rows) // _LEAVES),
                "random_state": int(rng.integers(2**32)),
            }
            targets = np.repeat(train.y[group], train.sizes[group])
            grown.append(forests.grow(features[rows], targets, n_estimators=settings.trees, **options))
        self.state |= forests.freeze(grown, len(self.levels))

    def predict(self, examples: Examples) -> np.ndarray:
        posts = np.unique(examples.flat_rows)
        chances = self.score_posts(examples.corpus, posts)
        return np.asarray(examples.membership()[:, posts] @ chances / examples.sizes[:, None])

    def score_posts(self, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
        """The forests' probabilities for single posts."""
        return forests.vote(self.state, self._features(corpus, rows))

    def lacks(self, examples: Examples) -> str:
        taught = constructs.teachable(examples.corpus, np.unique(examples.flat_rows))
        missing = [name for name in constructs.QUERIES if self.settings.constructs and name not in taught]
        lines = [
            f"Left out: {', '.join(missing)} (under {constructs.FEWEST_POSTS} posts to learn from)."
        ] * bool(missing)
        if "anchor" not in examples.table:
            lines.append("With no events, the day's gap before one and the week after the last do not apply.")
        return " ".join(lines)

    def _features(self, corpus: Corpus, rows: np.ndarray) -> np.ndarray:
        scores = constructs.construct_scores(self.state, corpus, rows).values()
        mood = sentiment_of(corpus)[rows] if self.settings.sentiment else np.zeros((len(rows), 0))
        return np.column_stack([*scores, mood])
