"""Dawid and Skene's model (Applied Statistics, 1979): each rater has a confusion matrix, fitted by EM."""

import numpy as np
import pandas as pd

_SMOOTHING = 0.1  # A little of every confusion, so that a rare one is not ruled out for ever.
_MAX_STEPS, _TOLERANCE = 200, 1e-7


def posteriors(votes: pd.DataFrame) -> pd.DataFrame:
    """The probability of each value for each item, from a table of item, rater and value.

    >>> votes = pd.DataFrame({"item": [1, 1, 2, 2], "rater": ["a", "b", "a", "b"], "value": ["x", "x", "y", "y"]})
    >>> posteriors(votes).idxmax(axis=1).tolist()
    ['x', 'y']
    """
    (item, items), (rater, raters), (value, values) = (
        pd.factorize(votes[c]) for c in ("item", "rater", "value")
    )
    size = len(values)

    def totals(groups: np.ndarray, weights: np.ndarray, length: int) -> np.ndarray:
        return np.column_stack([np.bincount(groups, column, length) for column in weights.T])

    belief = totals(item, np.eye(size)[value], len(items))
    belief /= belief.sum(axis=1, keepdims=True)
    for _ in range(_MAX_STEPS):
        # confusion[rater, said, true]
        confusion = (
            totals(rater * size + value, belief[item], len(raters) * size).reshape(-1, size, size)
            + _SMOOTHING
        )
        confusion /= confusion.sum(axis=1, keepdims=True)
        log = np.log(belief.sum(axis=0) + _SMOOTHING) + totals(
            item, np.log(confusion)[rater, value], len(items)
        )
        before, belief = belief, np.exp(log - log.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        if np.abs(belief - before).max() < _TOLERANCE:
            break
    return pd.DataFrame(belief, index=items, columns=values)
