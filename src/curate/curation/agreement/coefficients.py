"""The coefficients, each as a function of totals over items.

Each coefficient has a tally: a row of numbers for each pattern of ratings. The coefficient of any sample of
items follows from the sum of their rows, so one matrix product gives a thousand resamples. A coefficient is
NaN where it is undefined.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from curate.curation.agreement.scale import Floats, Scale


@dataclass(frozen=True)
class Statistic:
    """A tally, with a row a pattern, and the function from rows of totals to a value each."""

    tally: Floats
    of: Callable[[Floats], Floats]
    counts: Floats  # the ratings of each pattern that it looks at
    least: float = -1.0  # the lower end of an interval that rules nothing out
    needs_variation: bool = True  # it measures agreement against what the answers' shares predict

    def value(self, frequency: Floats) -> float:
        """The coefficient of a sample that holds each pattern so many times."""
        return float(self.of((frequency @ self.tally)[None])[0])


def ratio(top: Floats, bottom: Floats) -> Floats:
    """A quotient, and NaN where the divisor is zero but for rounding."""
    quotient: Floats = top / np.where(bottom > 1e-12, bottom, np.nan)
    return quotient


def _between(left: Floats, distances: Floats, right: Floats) -> Floats:
    """For each row, the summed distance from every rating on the left to every one on the right."""
    summed: Floats = np.einsum("ij,ij->i", left @ distances, right)
    return summed


def _metric(scale: Scale, metric: str, counts: Floats) -> tuple[Floats, Floats]:
    """The distances, and the counts that they apply to: only the nominal metric sees off-scale answers."""
    if metric == "nominal":
        return 1 - np.eye(counts.shape[1]), counts
    return scale.distances(metric), counts[:, : scale.size]


def mean_distance(counts: Floats, scale: Scale, metric: str) -> Floats:
    """For each pattern, the mean distance between two of its ratings; NaN with fewer than two."""
    distances, counts = _metric(scale, metric, counts)
    sizes = counts.sum(axis=1)
    return ratio(_between(counts, distances, counts), sizes * (sizes - 1))


def alpha(counts: Floats, scale: Scale, metric: str) -> Statistic:
    """Krippendorff's alpha: one less the observed disagreement over the expected, on pairable ratings."""
    if metric == "ordinal":
        return _ordinal_alpha(counts[:, : scale.size])
    distances, counts = _metric(scale, metric, counts)
    sizes = counts.sum(axis=1)
    observed = _between(counts, distances, counts) / np.maximum(sizes - 1, 1)

    def of(totals: Floats) -> Floats:
        used = totals[:, 1:]
        return 1 - ratio((used.sum(axis=1) - 1) * totals[:, 0], _between(used, distances, used))

    return Statistic(np.column_stack([observed, counts * (sizes > 1)[:, None]]), of, counts)


def _ordinal_alpha(counts: Floats) -> Statistic:
    """The ordinal distance is the squared gap between mid-ranks, which every resample has its own of."""
    sizes, width = counts.sum(axis=1, keepdims=True), counts.shape[1]
    lower, upper = np.nonzero(np.triu(counts.T @ counts, 1))

    def of(totals: Floats) -> Floats:
        used, coincidences = totals[:, :width], totals[:, width:]
        number = used.sum(axis=1)
        ranks = used.cumsum(axis=1) - used / 2 - number[:, None] / 2
        observed = np.einsum("ij,ij->i", coincidences, (ranks[:, lower] - ranks[:, upper]) ** 2)
        return 1 - ratio((number - 1) * observed, number * np.einsum("ij,ij->i", used, ranks**2))

    coincidences = counts[:, lower] * counts[:, upper] / np.maximum(sizes - 1, 1)
    return Statistic(np.hstack([counts * (sizes > 1), coincidences]), of, counts)


def percent_agreement(counts: Floats, scale: Scale) -> Statistic:
    """The share of an item's pairs of ratings that agree, averaged over items."""
    apart = mean_distance(counts, scale, "nominal")
    tally = np.column_stack([np.nan_to_num(apart), ~np.isnan(apart)])
    return Statistic(
        tally, lambda totals: 1 - ratio(totals[:, 0], totals[:, 1]), counts, least=0, needs_variation=False
    )


def fleiss_kappa(counts: Floats, scale: Scale, metric: str) -> Statistic:
    """Fleiss' kappa, as Gwet (2014) generalises it to weights and to unequal numbers of raters."""
    return _corrected(counts, scale, metric, lambda shares, distances: _between(shares, distances, shares))


def gwet_ac(counts: Floats, scale: Scale, metric: str) -> Statistic:
    """Gwet's AC1, or with weights AC2. Every level of the question counts, used or not."""

    def expected(shares: Floats, distances: Floats) -> Floats:
        levels = len(distances)
        weight = (1 - distances).sum() / (levels * (levels - 1)) if levels > 1 else np.nan
        apart: Floats = 1 - weight * (shares * (1 - shares)).sum(axis=1)
        return apart

    return replace(_corrected(counts, scale, metric, expected), needs_variation=False)


def _corrected(
    counts: Floats, scale: Scale, metric: str, expected: Callable[[Floats, Floats], Floats]
) -> Statistic:
    """An item rated once says nothing of agreement, but counts in the levels' shares."""
    apart = mean_distance(counts, scale, metric)
    distances, counts = _metric(scale, metric, counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def of(totals: Floats) -> Floats:
        prevalence = ratio(totals[:, 2:], totals[:, 2:].sum(axis=1, keepdims=True))
        return 1 - ratio(ratio(totals[:, 0], totals[:, 1]), expected(prevalence, distances))

    return Statistic(np.column_stack([np.nan_to_num(apart), ~np.isnan(apart), shares]), of, counts)


def cohen_kappa(first: Floats, second: Floats, scale: Scale, metric: str) -> Statistic:
    """Cohen's kappa. A pattern is a cell of the two raters' table, given as each one's one-hot answer."""
    distances, first = _metric(scale, metric, first)
    width = len(distances)
    both = first.sum(axis=1, keepdims=True) * second[:, :width].sum(axis=1, keepdims=True)
    first, second = first * both, second[:, :width] * both

    def of(totals: Floats) -> Floats:
        rows, columns = totals[:, 1 : width + 1], totals[:, width + 1 :]
        return 1 - ratio(rows.sum(axis=1) * totals[:, 0], _between(rows, distances, columns))

    return Statistic(np.column_stack([_between(first, distances, second), first, second]), of, first + second)


def specific_agreement(counts: Floats) -> Statistic:
    """Given that one rater chose the first answer, the chance that another rater of the item did."""
    chosen = counts[:, :1]
    tally = chosen * np.hstack([chosen - 1, counts.sum(axis=1, keepdims=True) - 1])
    return Statistic(
        tally,
        lambda totals: ratio(totals[:, 0], totals[:, 1]),
        counts * (chosen > 0),
        least=0,
        needs_variation=False,
    )
