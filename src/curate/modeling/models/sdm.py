"""`sdm`: the suicide detection model of Cao et al. (2019), as Lee et al. (2023) run it."""

import numpy as np
from pydantic import Field
from torch import Tensor, nn

from curate.modeling.encoders.words import BUCKETS
from curate.modeling.models.neural.batches import Batch, Output, tensor
from curate.modeling.models.neural.inputs import NeuralSettings
from curate.modeling.models.neural.layers import Attention, weighted_sum
from curate.modeling.models.neural.model import Shape, WordModel

_RANK = 16


class SdmSettings(NeuralSettings):
    hidden: int = Field(default=300, ge=1)
    word_lstm: bool = Field(default=False, description="Read a post with an LSTM, in place of a mean.")
    max_words: int = Field(default=200, ge=1, description="The words of a post that the LSTM reads.")


class Sdm(WordModel):
    Settings = SdmSettings
    summary = "Tuned word vectors, an LSTM over posts, and attention (Cao et al. 2019)."
    presets = {"word-lstm": {"word_lstm": True}}  # noqa: RUF012

    def network(self, shape: Shape) -> nn.Module:
        return Network(shape, self.settings)


class Network(nn.Module):
    """Word vectors are tuned by an offset of low rank, which is learnt for each word's hash."""

    def __init__(self, shape: Shape, settings: SdmSettings) -> None:
        super().__init__()
        self.settings = settings
        self.offsets = nn.Embedding(BUCKETS, _RANK)
        nn.init.zeros_(self.offsets.weight)
        self.widen = nn.Linear(_RANK, shape.word_width, bias=False)
        if settings.word_lstm:
            self.word_lstm = nn.LSTM(shape.word_width, settings.hidden, batch_first=True)
            self.word_attention = Attention(settings.hidden)
        width = settings.hidden if settings.word_lstm else shape.word_width
        self.lstm = nn.LSTM(width, settings.hidden, batch_first=True)
        self.attention = Attention(settings.hidden)
        self.dropout = nn.Dropout(settings.dropout)
        self.risk = nn.Linear(settings.hidden, shape.levels)

    def forward(self, batch: Batch) -> Output:
        def read(words: Tensor, mask: Tensor) -> Tensor:
            states = self.word_lstm(batch.table[words] + self.widen(self.offsets(batch.buckets[words])))[0]
            return weighted_sum(self.word_attention(states, mask), states)

        posts = (
            batch.each_post(read, self.settings.max_words) if self.settings.word_lstm else self.means(batch)
        )
        states = self.lstm(self.dropout(posts)[batch.slots])[0]
        attention = self.attention(states, batch.mask)
        return Output(self.risk(self.dropout(weighted_sum(attention, states))), attention=attention)

    def means(self, batch: Batch) -> Tensor:
        words = tensor(np.concatenate(batch.words))
        starts = tensor(np.cumsum([0, *map(len, batch.words[:-1])]))
        offsets = nn.functional.embedding_bag(batch.buckets[words], self.offsets.weight, starts)
        means: Tensor = nn.functional.embedding_bag(words, batch.table, starts) + self.widen(offsets)
        return means
