"""Making the most of the machine: its device, its number formats, and batches with little padding."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn


def device() -> torch.device:
    """A CUDA device if there is one. `CUDA_VISIBLE_DEVICES=""` keeps to the processor."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16() -> bool:
    """Whether the device computes in bfloat16 natively. Emulating it would be slower than float32."""
    if torch.cuda.is_available():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    native = torch.cpu._is_avx512_bf16_supported()
    return bool(native and torch.ops.mkldnn._is_mkldnn_bf16_supported())


def for_inference(network: nn.Module) -> None:
    """Put a frozen network on the device, in the quickest format that keeps its outputs."""
    network.eval().requires_grad_(False).to(device())
    if has_bfloat16():
        network.to(torch.bfloat16)
        return
    for module in list(network.modules()):
        if type(module) is nn.Linear:
            module.__class__ = _Float32Linear
        elif not list(module.children()):
            module.float()


class _Float32Linear(nn.Linear):
    """Computes in float32 however its weights are kept, so that a large model needs half the memory.

    On x86 it goes through oneDNN, which PyTorch's default trails badly on AMD processors.
    """

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        given, weight = input.float(), self.weight.float()
        bias = None if self.bias is None else self.bias.float()
        if given.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
            return nn.functional.linear(given.contiguous().to_mkldnn(), weight, bias).to_dense()
        return nn.functional.linear(given, weight, bias)


def like_lengths(lengths: Sequence[int] | np.ndarray, tokens: int) -> list[np.ndarray]:
    """Batches of items of like length, each of about `tokens` tokens once padded."""
    order, batches = np.argsort(-np.asarray(lengths), kind="stable"), []
    while len(order):
        size = max(1, tokens // max(1, lengths[order[0]]))
        batches.append(order[:size])
        order = order[size:]
    return batches
