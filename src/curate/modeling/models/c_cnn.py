"""`c-cnn`, which Gaur et al. (2021) call `tinvm`: a text CNN over an author's posts joined into one."""

from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from curate.modeling.models.neural.batches import Batch, Output, padded
from curate.modeling.models.neural.inputs import NeuralSettings
from curate.modeling.models.neural.model import Shape, WordModel

_WIDTHS = (3, 4, 5)


class CCnnSettings(NeuralSettings):
    filters: int = Field(default=100, ge=1)
    max_tokens: int = Field(default=1500, ge=1, description="Only the newest tokens are read.")


class CCnn(WordModel):
    Settings = CCnnSettings
    summary = "Convolutions of width 3, 4 and 5 over frozen word vectors of all the posts (Gaur et al. 2019)."

    def network(self, shape: Shape) -> nn.Module:
        return Network(shape, self.settings)


class Network(nn.Module):
    """With frozen vectors, a convolution is a sum of each word's projections, one for each place in the window.

    So each distinct word in a batch is projected once, however often it occurs. And only the window that wins
    the max-pool has a gradient, so the search for it needs none.
    """

    def __init__(self, shape: Shape, settings: CCnnSettings) -> None:
        super().__init__()
        self.max_tokens = settings.max_tokens
        self.convolutions = nn.ModuleList(nn.Conv1d(shape.word_width, settings.filters, w) for w in _WIDTHS)
        self.dropout = nn.Dropout(settings.dropout)
        self.risk = nn.Linear(settings.filters * len(_WIDTHS), shape.levels)

    def forward(self, batch: Batch) -> Output:
        joined = [
            np.concatenate([batch.words[slot] for slot in slots[:size]])[-self.max_tokens :]
            for slots, size in zip(batch.slots.tolist(), batch.mask.sum(dim=1).tolist(), strict=True)
        ]
        words, mask = padded(joined)
        pooled = [self.pooled(convolution, words, mask, batch.table) for convolution in self.convolutions]
        return Output(self.risk(self.dropout(torch.cat(pooled, dim=1).relu())))

    @staticmethod
    def pooled(convolution: Any, words: Tensor, mask: Tensor, table: Tensor) -> Tensor:
        """Each filter's maximum over the windows that start at a real word."""
        width = convolution.kernel_size[0]
        windows = nn.functional.pad(words, (0, width - 1)).unfold(1, width, 1)
        with torch.no_grad():
            distinct, places = torch.unique(windows[mask], return_inverse=True)
            by_place = convolution.weight.permute(2, 0, 1).flatten(0, 1)
            projected = (
                nn.functional.linear(table[distinct], by_place).float().view(len(distinct) * width, -1)
            )
            sums = nn.functional.embedding_bag(
                places * width + torch.arange(width).to(places), projected, mode="sum"
            )
            best = torch.stack(
                [row.max(dim=0).indices for row in torch.split(sums, mask.sum(dim=1).tolist())]
            )
        winners = table[windows.gather(1, best[..., None].expand(-1, -1, width))]
        pooled: Tensor = (winners * convolution.weight.transpose(1, 2)).sum(dim=(2, 3)) + convolution.bias
        return pooled
