"""Layers that several architectures use. In each, what lies in the padding changes nothing."""

import torch
from torch import Tensor, nn


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Weights over each row's real steps."""
    return torch.softmax(scores.float().masked_fill(~mask, -torch.inf), dim=1)


def masked_max(states: Tensor, mask: Tensor) -> Tensor:
    """The maximum of each feature over each row's real steps."""
    return states.masked_fill(~mask[..., None], -torch.inf).max(dim=1).values


def weighted_sum(weights: Tensor, states: Tensor) -> Tensor:
    """Each row's states, summed over its steps with the given weights."""
    return (weights[..., None] * states).sum(dim=1)


def two_layers(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Module:
    """Linear, ReLU, linear."""
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


class BiLstm(nn.Module):
    """A bidirectional LSTM over rows padded on the right.

    Each row is reversed within its own length for the backward direction. That gives what packed sequences
    give, but keeps PyTorch's fused kernel, which is several times quicker on a processor.
    """

    def __init__(self, inputs: int, hidden: int, layers: int = 1, dropout: float = 0) -> None:
        super().__init__()
        widths = [inputs, *[2 * hidden] * (layers - 1)]
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(width, hidden, batch_first=True) for width in widths) for _ in range(2)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        steps = torch.arange(mask.shape[1], device=mask.device)
        mirror = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - steps, steps)[..., None]

        def reverse(rows: Tensor) -> Tensor:
            return rows.gather(1, mirror.expand_as(rows))

        for depth, (forward, backward) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            states = self.dropout(states) if depth else states
            states = torch.cat([forward(states)[0], reverse(backward(reverse(states))[0])], dim=-1)
        return states


class Attention(nn.Module):
    """Weights softmax(c . tanh(W h + b)) over each row's steps."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return masked_softmax(self.score(states).squeeze(-1), mask)
