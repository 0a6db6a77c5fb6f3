"""Intervals by resampling authors where they are known, and otherwise items.

A resample is a row of weights, never a copy of the data. The interval is Hesterberg's (2015) expanded
percentile interval: plain percentiles are too narrow with the few dozen authors of a validation round.
"""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from curate.curation.agreement.coefficients import Statistic
from curate.curation.agreement.results import Coefficient
from curate.curation.agreement.scale import Floats, Ints
from curate.curation.agreement.settings import AgreementSettings

_Key = TypeVar("_Key")

FEWEST = 5  # With fewer authors or items, even the whole range of the resamples is no 95% interval.
NO_PAIRS = "No item has two ratings on this scale."
NO_VARIATION = "Every rating compared is the same, so agreement cannot be told from chance."
_BLOCK = 1_000_000  # weights held at once
_UNSEEN = -math.log(0.025)  # the most events that can be expected when none was seen


def estimate(
    statistics: Mapping[_Key, Statistic], pattern: Ints, author: Ints | None, settings: AgreementSettings
) -> dict[_Key, Coefficient]:
    """Each statistic with its interval, for items that have the given patterns and authors."""
    tally = np.hstack([statistic.tally for statistic in statistics.values()])
    frequency = np.bincount(pattern, minlength=len(tally)).astype(float)
    paired = np.max([statistic.counts.sum(axis=1) for statistic in statistics.values()], axis=0) > 1
    if author is None:
        units = effective = float(frequency @ paired)
        resampled = _over_items(tally, frequency, settings)
    else:
        author = np.unique(author, return_inverse=True)[1]
        sizes = np.bincount(author, paired[pattern])
        # A few prolific authors carry less evidence than their number suggests (Kish's effective size).
        units, effective = float((sizes > 0).sum()), float(sizes.sum() ** 2 / max(sizes @ sizes, 1))
        by_author = np.column_stack([np.bincount(author, column[pattern]) for column in tally.T])
        resampled = _over_rows(by_author.astype(float, copy=False), settings)

    totals, tail = np.vstack([frequency @ tally, *resampled]), _tail(effective)
    found, start = {}, 0
    for name, statistic in statistics.items():
        values = statistic.of(totals[:, start : (start := start + statistic.tally.shape[1])])
        found[name] = _interval(statistic, values, frequency, tail, units)
    return found


def _over_items(tally: Floats, frequency: Floats, settings: AgreementSettings) -> Iterator[Floats]:
    """Items with the same pattern are interchangeable, so it is enough to draw how often each occurs."""
    tally, frequency, items = tally[frequency > 0], frequency[frequency > 0], int(frequency.sum())
    if not items:
        return
    generator, step = np.random.default_rng(settings.seed), max(_BLOCK // len(tally), 1)
    for done in range(0, settings.resamples, step):
        weights = generator.multinomial(items, frequency / items, min(step, settings.resamples - done))
        yield weights.astype(float) @ tally


def _over_rows(rows: Floats, settings: AgreementSettings) -> Iterator[Floats]:
    if not len(rows):
        return
    step = max(_BLOCK // len(rows), 1)
    for done in range(0, settings.resamples, step):
        yield _weights(len(rows), min(step, settings.resamples - done), settings.seed, done) @ rows


@lru_cache(maxsize=4)
def _weights(rows: int, resamples: int, seed: int, block: int) -> Floats:
    """How often each resample draws each row. Most estimates of a study share their authors, hence the cache."""
    drawn = np.random.default_rng([seed, block]).integers(rows, size=(resamples, rows))
    drawn += rows * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def critical_value(units: float) -> float:
    """The 97.5% point of Student's t, by its series: importing SciPy would take longer than the command."""
    z, free = 1.959964, max(units - 1, 2)
    terms = (z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, 2.555)
    return sum(term / free**power for power, term in enumerate(terms))


def _tail(units: float) -> float:
    units = max(units, 2)
    return NormalDist().cdf(-critical_value(units) * math.sqrt(units / (units - 1)))


def _interval(
    statistic: Statistic, values: Floats, frequency: Floats, tail: float, units: float
) -> Coefficient:
    """`values` holds the sample's own value, and then each resample's."""
    value, weights = float(values[0]), frequency * (statistic.counts.sum(axis=1) > 1)
    items, floor = float(weights.sum()), min(statistic.least, value)
    if math.isnan(value):
        return Coefficient(reason=NO_VARIATION if items else NO_PAIRS)
    used = weights @ statistic.counts
    evidence = {"items": items, "authors": units}
    if statistic.needs_variation:
        evidence["ratings apart from the commonest answer"] = used.sum() - used.max()
    if few := [name for name, count in evidence.items() if count < FEWEST]:
        reason = f"With fewer than {FEWEST} {few[0]}, no value can be ruled out."
        return Coefficient(value=value, low=floor, high=1, reason=reason)
    if value > 1 - 1e-12:
        # Every resample of perfect agreement is perfect too. Allow for the disagreement that could hide.
        chance = 1 - float(used @ used / used.sum() ** 2) if statistic.needs_variation else 1
        return Coefficient(value=1, low=max(1 - _UNSEEN / (items * chance), floor), high=1)
    ranked = np.sort(values[~np.isnan(values)])
    at = int(tail * len(ranked))
    return Coefficient(
        value=value, low=min(float(ranked[at]), value), high=max(float(ranked[-1 - at]), value)
    )
