"""`uos`: the University of Southampton's entry to CLPsych 2022 (Azim et al. 2022)."""

import numpy as np
from pydantic import Field
from torch import nn

from curate.modeling.examples import Corpus
from curate.modeling.models.neural.batches import Batch, Output
from curate.modeling.models.neural.inputs import NeuralSettings, sentence_vectors, word_vectors
from curate.modeling.models.neural.layers import BiLstm, weighted_sum
from curate.modeling.models.neural.model import Neural, Shape

_HEADS = 8


class UosSettings(NeuralSettings):
    hidden: int = Field(default=100, ge=4, multiple_of=_HEADS // 2)


class Uos(Neural):
    Settings = UosSettings
    summary = (
        "A BiLSTM and self-attention, with a head for each post and one for them all (Azim et al. 2022)."
    )
    multitask = True
    presets = {"single-task": {"tasks": "risk"}, "symptoms-only": {"tasks": "symptoms"}}  # noqa: RUF012

    def post_vectors(self, corpus: Corpus) -> np.ndarray:
        words = word_vectors(corpus, self.settings)
        return np.hstack(
            [corpus.cached(("means", id(words)), words.means), sentence_vectors(corpus, self.settings)]
        )

    def network(self, shape: Shape) -> nn.Module:
        return Network(shape, self.settings)

    def learns_own_level(self, symptoms: int) -> bool:
        return not symptoms


class Network(nn.Module):
    def __init__(self, shape: Shape, settings: UosSettings) -> None:
        super().__init__()
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = BiLstm(shape.vector_width, settings.hidden)
        self.attention = nn.MultiheadAttention(2 * settings.hidden, _HEADS, batch_first=True)
        self.symptoms = nn.Linear(2 * settings.hidden, shape.post_labels)
        self.risk = nn.Linear(2 * settings.hidden, shape.levels)

    def forward(self, batch: Batch) -> Output:
        states = self.lstm(self.dropout(batch.vectors)[batch.slots], batch.mask)
        attended = self.attention(states, states, states, key_padding_mask=~batch.mask, need_weights=False)[0]
        states = self.dropout(states + attended)
        mean = weighted_sum(batch.mask / batch.mask.sum(dim=1, keepdim=True), states)
        return Output(self.risk(mean), self.symptoms(states))
