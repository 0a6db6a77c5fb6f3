"""The papers' losses. Those for the level give a value for each example."""

import torch
from torch import Tensor, nn


def soft_ordinal(logits: Tensor, targets: Tensor, alpha: float) -> Tensor:
    """Cross-entropy against softmax(-alpha |level - target|) (Lee et al. 2023, equations 9 and 10)."""
    levels = torch.arange(logits.shape[1], device=logits.device)
    soft = torch.softmax(-alpha * (levels - targets[:, None]).abs().float(), dim=1)
    return nn.functional.cross_entropy(logits, soft, reduction="none")


def focal(logits: Tensor, targets: Tensor, gamma: float) -> Tensor:
    """-(1 - p)^gamma log p, where p is the target's probability."""
    surprise = nn.functional.cross_entropy(logits, targets, reduction="none")
    return (1 - torch.exp(-surprise)) ** gamma * surprise


def symptom_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Binary cross-entropy, summed over labels and averaged over posts (equation 12). NaN is no label."""
    known = ~targets.isnan()
    each = nn.functional.binary_cross_entropy_with_logits(logits, targets.nan_to_num(), reduction="none")
    return ((each * known).sum(-1) * weights).sum() / (known.any(-1) * weights).sum().clamp(min=1e-9)


def uncertainty_weighted(losses: Tensor, log_sigmas: Tensor) -> Tensor:
    """The sum of loss / (2 sigma^2) + log sigma over tasks (equation 13)."""
    return (losses * torch.exp(-2 * log_sigmas) / 2 + log_sigmas).sum()
