"""`linear`: the quickest useful model."""

import numpy as np

from curate.modeling.encoders.sentences import embed
from curate.modeling.examples import Examples
from curate.modeling.models import base
from curate.modeling.models.ridge import apply_ordinal, fit_ordinal


class LinearSettings(base.Settings):
    encoder: str = base.DEFAULT_ENCODER


class Linear(base.Model):
    Settings = LinearSettings
    summary = "Ordinal ridge regression on the mean and the maximum of frozen post embeddings."
    self_calibrating = True

    def fit(self, train: Examples, validation: Examples | None) -> None:
        self.state = fit_ordinal(self._blocks(train), train.y, train.clusters, len(self.levels))

    def predict(self, examples: Examples) -> np.ndarray:
        return apply_ordinal(self.state, self._blocks(examples))

    def _blocks(self, examples: Examples) -> list[np.ndarray]:
        encoder, corpus = self.settings.encoder, examples.corpus
        vectors = corpus.cached(("vectors", encoder), lambda: embed(corpus.texts, encoder))
        return [
            np.array([pool(vectors[rows], axis=0) for rows in examples.rows]) for pool in (np.mean, np.max)
        ]
