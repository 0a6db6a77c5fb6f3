"""Each rater against the other raters of the same items: bias, gold, drift, and alpha without them.

A rater is only ever compared on their own items, so a harder batch does not make them look biased.
"""

import math
from collections import Counter

import numpy as np
import pandas as pd

from curate.curation.agreement import coefficients
from curate.curation.agreement.bootstrap import FEWEST, NO_PAIRS, NO_VARIATION, critical_value
from curate.curation.agreement.coded import Coded
from curate.curation.agreement.results import Coefficient, RaterProfile
from curate.curation.agreement.scale import Floats, Ints

FEWEST_FOR_DRIFT = 20
_ALONE = Coefficient(reason="They share no item with another rater.")


def profiles(coded: Coded, gold: pd.DataFrame) -> tuple[RaterProfile, ...]:
    """A profile of each rater. `gold` holds the ratings of the items whose answer is known."""
    (counts, pattern), scale = coded.patterns, coded.scale
    row, others = pattern[coded.item], coded.sizes[coded.item] - 1
    agreement = (counts[row, coded.answer] - 1) / np.maximum(others, 1)
    cluster = coded.item if coded.author is None else coded.author[coded.item]
    marked = Counter(gold["rater"])
    matched = Counter(gold["rater"][gold["value"] == gold["gold"]] if marked else ())
    frequency = np.bincount(pattern).astype(float)

    found = []
    for name, own in zip(coded.raters, coded.by_rater, strict=True):
        shared = own[others[own] > 0]
        bias, favours = _bias(coded, shared, cluster)
        timed = shared[~np.isnan(coded.time[shared])]
        timed = timed[np.argsort(coded.time[timed], kind="stable")]
        drift = _drift(agreement[timed], coded.time[timed], cluster[timed])
        quarters = np.array_split(agreement[timed], 4) if drift.value is not None else []
        found.append(
            RaterProfile(
                rater=name,
                ratings=len(own),
                agreement=agreement[shared].mean() if len(shared) else None,
                bias=bias,
                favours=None if favours is None else scale.answers[favours],
                gold_items=marked[name],
                gold_accuracy=_wilson(matched[name], marked[name]),
                drift=drift,
                timeline=tuple(quarter.mean() for quarter in quarters),
                alpha_without=_alpha_without(coded, own, frequency),
            )
        )
    return tuple(found)


def _bias(coded: Coded, shared: Ints, cluster: Ints) -> tuple[Coefficient, int | None]:
    if not len(shared):
        return _ALONE, None
    (counts, pattern), scale = coded.patterns, coded.scale
    own = np.eye(counts.shape[1])[coded.answer[shared]]
    others = counts[pattern[coded.item[shared]]] - own
    excess = own - others / others.sum(axis=1, keepdims=True)
    most = int(excess.sum(axis=0).round(9).argmax())
    favours = most if excess[:, most].sum() > 1e-9 else None
    if not scale.ordered:
        return _mean(excess[:, most], cluster[shared]), favours
    own, others = own[:, : scale.size], others[:, : scale.size]
    both = own.any(axis=1) & others.any(axis=1)
    if not both.any():
        return Coefficient(reason=NO_PAIRS), favours
    above = own[both] @ scale.values - others[both] @ scale.values / others[both].sum(axis=1)
    return _mean(above, cluster[shared][both]), favours


def _mean(values: Floats, cluster: Ints) -> Coefficient:
    return _around(float(values.mean()), (values - values.mean()) / len(values), cluster)


def _around(value: float, influence: Floats, cluster: Ints) -> Coefficient:
    """A t interval from each rating's pull on the value, summed by author so that it allows for them."""
    summed = np.bincount(np.unique(cluster, return_inverse=True)[1], influence)
    if (units := len(summed)) < FEWEST:
        return Coefficient(value=value, reason="Too few ratings for an interval.")
    margin = critical_value(units) * math.sqrt(summed @ summed * units / (units - 1))
    return Coefficient(value=value, low=value - margin, high=value + margin)


def _drift(agreement: Floats, time: Floats, cluster: Ints) -> Coefficient:
    if not len(time) or time[0] == time[-1]:
        return Coefficient(reason="Their ratings have no times to order them by.")
    if len(time) < FEWEST_FOR_DRIFT:
        return Coefficient(reason=f"It takes {FEWEST_FOR_DRIFT} ratings of shared items.")
    # Ratings with the same time have no order, so they fall on the same side.
    steps = np.flatnonzero(np.diff(time)) + 1
    early, late = np.split(agreement, [steps[np.abs(steps - len(time) / 2).argmin()]])
    influence = np.concatenate([(early.mean() - early) / len(early), (late - late.mean()) / len(late)])
    return _around(float(late.mean() - early.mean()), influence, cluster)


def _wilson(right: int, tested: int) -> Coefficient:
    if not tested:
        return Coefficient(reason="They rated no gold item.")
    z = critical_value(math.inf)
    centre = (right + z**2 / 2) / (tested + z**2)
    margin = z * math.sqrt(right * (tested - right) / tested + z**2 / 4) / (tested + z**2)
    share = right / tested
    return Coefficient(
        value=share, low=max(min(centre - margin, share), 0), high=min(max(centre + margin, share), 1)
    )


def _alpha_without(coded: Coded, own: Ints, frequency: Floats) -> Coefficient:
    """Swap the patterns of the rater's items for the same patterns less the rater's answer."""
    counts, pattern = coded.patterns
    width = counts.shape[1]
    changed, times = np.unique(pattern[coded.item[own]] * width + coded.answer[own], return_counts=True)
    rows = np.vstack([counts, counts[changed // width] - np.eye(width)[changed % width]])
    weights = np.hstack([frequency - np.bincount(changed // width, times, len(counts)), times], dtype=float)
    statistic = coefficients.alpha(rows, coded.scale, coded.scale.level)
    if not math.isnan(value := statistic.value(weights)):
        return Coefficient(value=value)
    return Coefficient(reason=NO_VARIATION if weights @ (statistic.counts.sum(axis=1) > 1) else NO_PAIRS)
