"""`sismo`: ordinal suicide-risk assessment over an author's posts (Sawhney et al. 2021)."""

from pydantic import Field
from torch import Tensor, nn

from curate.modeling.models.neural.batches import Batch, Output
from curate.modeling.models.neural.inputs import NeuralSettings
from curate.modeling.models.neural.layers import Attention, BiLstm, two_layers, weighted_sum
from curate.modeling.models.neural.losses import soft_ordinal
from curate.modeling.models.neural.model import Neural, Shape


class SismoSettings(NeuralSettings):
    hidden: int = Field(default=512, ge=1)
    alpha: float = Field(default=1.8, ge=0)


class Sismo(Neural):
    Settings = SismoSettings
    summary = "A BiLSTM with attention over post embeddings, and a soft ordinal loss (Sawhney et al. 2021)."

    def network(self, shape: Shape) -> nn.Module:
        return Network(shape, self.settings)

    def risk_loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        return soft_ordinal(logits, targets, self.settings.alpha)


class Network(nn.Module):
    def __init__(self, shape: Shape, settings: SismoSettings) -> None:
        super().__init__()
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = BiLstm(shape.vector_width, settings.hidden)
        self.attention = Attention(2 * settings.hidden)
        self.risk = two_layers(2 * settings.hidden, settings.hidden, shape.levels, settings.dropout)

    def forward(self, batch: Batch) -> Output:
        states = self.lstm(self.dropout(batch.vectors)[batch.slots], batch.mask)
        attention = self.attention(states, batch.mask)
        return Output(self.risk(weighted_sum(attention, states)), attention=attention)
