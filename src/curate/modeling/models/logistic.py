"""Logistic regression whose weights are plain arrays, with a column for every level."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from curate.modeling.threads import one_blas_thread

_NEVER = -30.0  # The logit of a level that training never showed.


def fit_logistic(features: Any, targets: np.ndarray, levels: int, **options: Any) -> dict[str, np.ndarray]:
    """`weights` and `bias`, from scikit-learn's `LogisticRegression` with the given options."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    weights, bias = np.zeros((features.shape[1], levels), np.float32), np.full(levels, _NEVER, np.float32)
    seen = np.unique(targets)
    bias[seen] = 0
    if len(seen) > 1 and features.shape[1]:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), one_blas_thread():
            fitted = LogisticRegression(**options).fit(features, targets)
        scored = seen[-len(fitted.coef_) :]  # With two levels there is one row, for the higher.
        weights[:, scored], bias[scored] = fitted.coef_.T, fitted.intercept_
    return {"weights": weights, "bias": bias}


def apply_logistic(state: Mapping[str, np.ndarray], features: Any) -> np.ndarray:
    """The probabilities that `fit_logistic`'s weights give."""
    return np.asarray(softmax(features @ state["weights"] + state["bias"], axis=1))
