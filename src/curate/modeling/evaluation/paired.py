"""Paired tests between models that were evaluated on the same splits."""

from collections.abc import Mapping, Sequence

import numpy as np

from curate.modeling.evaluation.held_out import HeldOut
from curate.modeling.evaluation.metrics import from_confusion, mean_of_defined
from curate.modeling.evaluation.scores import confusions
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.examples import Examples
from curate.schemas import Model as Frozen

TESTED = ("qwk", "macro_f1", "weighted_f1")
SIGNIFICANCE = 0.05
_SWAPS, _SWAPS_AT_ONCE = 5000, 250


class Difference(Frozen):
    """One model's score less another's. `corrected_p` is Holm's, over all the pairs tested on that metric."""

    model: str
    other: str
    metric: str
    difference: float
    p: float
    corrected_p: float

    @property
    def beats(self) -> bool:
        """Whether `model` is ahead by more than chance explains."""
        return self.difference > 0 and self.corrected_p < SIGNIFICANCE


def paired_tests(
    examples: Examples,
    results: Mapping[str, Sequence[HeldOut]],
    pairs: Sequence[tuple[str, str]],
    protocol: Protocol,
) -> list[Difference]:
    """Two-sided permutation tests that swap the two models' predictions for a whole author at a time.

    A test over five folds, such as Wilcoxon's, can never reach 0.05 on two sides, and one over overlapping
    timelines would count the same evidence many times.
    """
    counts = {name: confusions(examples, results[name]) for name in {name for pair in pairs for name in pair}}
    tests = [
        _swapped(counts[one], counts[other], np.random.default_rng(protocol.seed)) for one, other in pairs
    ]
    return [
        Difference(
            model=one, other=other, metric=metric, difference=t[metric][0], p=t[metric][1], corrected_p=p
        )
        for metric in TESTED
        for (one, other), t, p in zip(pairs, tests, holm([t[metric][1] for t in tests]), strict=True)
    ]


def holm(p_values: Sequence[float]) -> np.ndarray:
    """Holm's step-down correction."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(raised, 1)[np.argsort(order)])


def _swapped(one: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> dict[str, tuple[float, float]]:
    """Each metric's difference, and its p-value."""
    totals, gap = (one.sum(axis=0), other.sum(axis=0)), other - one
    gap = gap[gap.any(axis=(1, 2, 3))]

    def differences(swaps: np.ndarray) -> np.ndarray:
        moved = np.tensordot(swaps, gap, 1)
        first, second = from_confusion(totals[0] + moved), from_confusion(totals[1] - moved)
        return np.nan_to_num([mean_of_defined(first[metric] - second[metric]) for metric in TESTED])

    seen = differences(np.zeros((1, len(gap))))
    as_large = sum(
        (abs(differences(rng.integers(2, size=(_SWAPS_AT_ONCE, len(gap))) * 1.0)) >= abs(seen) - 1e-12).sum(
            axis=1
        )
        for _ in range(_SWAPS // _SWAPS_AT_ONCE)
    )
    p_values = (1 + np.asarray(as_large)) / (1 + _SWAPS)
    return {metric: (float(seen[at, 0]), float(p_values[at])) for at, metric in enumerate(TESTED)}
