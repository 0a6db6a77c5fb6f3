"""Calibration: a temperature, and an offset for each level, fitted on validation authors."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from curate.modeling.threads import one_blas_thread

# A validation set may hold a few dozen authors, so each parameter has a normal prior of this precision.
_TEMPERATURE_PRECISION, _OFFSET_PRECISION = 1.0, 4.0


def fit_calibration(
    raw: np.ndarray, targets: np.ndarray, clusters: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The log of the inverse temperature, then the offsets.

    The offsets' prior is what makes the mean probability equal `shares`, the levels' shares of the training
    fold. That undoes class weights and oversampling even for a level that validation lacks. One author's
    examples overlap, so n of them count as the square root of n.
    """
    logs, weights = _logs(raw), np.bincount(clusters)[clusters] ** -0.5

    def parameters(free: np.ndarray) -> np.ndarray:
        offsets = np.zeros(len(shares))
        for _ in range(5):
            offsets += np.log(
                shares / softmax(np.exp(free[0]) * logs + offsets, axis=1).mean(axis=0).clip(1e-12)
            )
        return np.concatenate([free[:1], offsets + free[1:]])

    def loss(free: np.ndarray) -> float:
        fitted = parameters(free)
        likelihood = log_softmax(np.exp(fitted[0]) * logs + fitted[1:], axis=1)[np.arange(len(raw)), targets]
        prior = _TEMPERATURE_PRECISION * free[0] ** 2 + _OFFSET_PRECISION * free[1:] @ free[1:]
        return float(prior / 2 - likelihood @ weights)

    start = np.zeros(len(shares) + 1)
    with one_blas_thread():
        return parameters(minimize(loss, start, method="L-BFGS-B", bounds=[(-4, 4)] * len(start)).x)


def calibrated(raw: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """A model's probabilities after calibration."""
    return np.asarray(softmax(np.exp(parameters[0]) * _logs(raw) + parameters[1:], axis=1))


def _logs(raw: np.ndarray) -> np.ndarray:
    return np.asarray(np.log(raw.astype(np.float64) + 1e-4))  # A forest's vote of 0 is not a certainty.
