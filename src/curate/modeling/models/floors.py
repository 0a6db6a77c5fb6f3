"""Floors: what can be scored with no model worth the name. Every score is shown beside them."""

from typing import Any

import numpy as np

from curate.modeling.examples import Examples
from curate.modeling.models.base import Model
from curate.modeling.models.logistic import apply_logistic, fit_logistic


class Majority(Model):
    summary = "Always the commonest level of the training fold."
    self_calibrating = True

    def fit(self, train: Examples, validation: Examples | None) -> None:
        self.state = {"shares": np.bincount(train.y, minlength=len(self.levels)) / len(train)}

    def predict(self, examples: Examples) -> np.ndarray:
        return np.tile(self.state["shares"], (len(examples), 1))


class PostCount(Model):
    summary = "Logistic regression on the logarithm of the number of posts."

    def fit(self, train: Examples, validation: Examples | None) -> None:
        # Where every example has as many posts, balancing would leave a tie in place of the majority.
        weight = "balanced" if np.ptp(train.sizes) else None
        self.state = fit_logistic(
            np.log1p(train.sizes)[:, None], train.y, len(self.levels), class_weight=weight
        )

    def predict(self, examples: Examples) -> np.ndarray:
        return apply_logistic(self.state, np.log1p(examples.sizes)[:, None])


class HighestPast(Model):
    summary = "The highest gold label among the timeline's own posts."
    reads_labels = True
    stops_early = True  # There is nothing to fit again.

    def fit(self, train: Examples, validation: Examples | None) -> None:
        """Nothing is learnt, apart from the protocol's calibration."""

    def predict(self, examples: Examples) -> np.ndarray:
        labels = examples.post_labels
        highest = [labels.risk[rows].max(initial=0) if labels else 0 for rows in examples.rows]
        return 0.5 * np.eye(len(self.levels))[highest] + 0.5 / len(self.levels)


class Tfidf(Model):
    """Terms are hashed, so that a saved run holds no word from a post."""

    summary = "Logistic regression on the TF-IDF of words and word pairs, with the levels balanced."

    def fit(self, train: Examples, validation: Examples | None) -> None:
        counts = self._counts(train)
        terms, documents = np.unique(counts.indices, return_counts=True)
        terms, documents = terms[documents > 1], documents[documents > 1]
        self.state = {
            "terms": terms,
            "idf": (np.log((1 + len(train)) / (1 + documents)) + 1).astype(np.float32),
        }
        self.state |= fit_logistic(
            self._weighted(counts), train.y, len(self.levels), C=4, class_weight="balanced", tol=1e-3
        )

    def predict(self, examples: Examples) -> np.ndarray:
        return apply_logistic(self.state, self._weighted(self._counts(examples)))

    def _weighted(self, counts: Any) -> Any:
        from sklearn.preprocessing import normalize

        kept = counts[:, self.state["terms"]]
        kept.data = (1 + np.log(kept.data)) * self.state["idf"][kept.indices]
        return normalize(kept) if kept.shape[1] else kept

    @staticmethod
    def _counts(examples: Examples) -> Any:
        from sklearn.feature_extraction.text import HashingVectorizer

        hashing = HashingVectorizer(
            token_pattern=r"\w+", ngram_range=(1, 2), alternate_sign=False, norm=None, dtype=np.float32
        )
        corpus = examples.corpus
        return examples.membership() @ corpus.cached("terms", lambda: hashing.transform(corpus.texts))
