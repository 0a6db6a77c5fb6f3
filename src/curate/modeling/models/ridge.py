"""An ordinal classifier for a few hundred examples with thousands of features.

Two ridge regressions are fitted: one to the level's number, which uses the order, and one to each level's
indicator, which does not. Ridge gives its leave-one-author-out predictions in closed form. Those choose the
penalties, and then fit a softmax of a few parameters that joins the two regressions into probabilities. So
the model is tuned and calibrated inside its training fold, and holds no examples back.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

_PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10, 30, 100)  # For features scaled to a mean squared length of 1.


def fit_ordinal(
    blocks: Sequence[np.ndarray], targets: np.ndarray, clusters: np.ndarray, levels: int
) -> dict[str, np.ndarray]:
    """Fit to blocks of features. Each block has an equal say, whatever its width."""
    features = np.hstack(blocks, dtype=np.float64)
    centre, spread = features.mean(axis=0), features.std(axis=0)
    widths = np.concatenate([np.full(block.shape[1], block.shape[1]) for block in blocks])
    scale = np.divide(
        1, spread * np.sqrt(widths * len(blocks)), where=spread > 1e-6, out=np.zeros_like(spread)
    )
    features -= centre
    features *= scale
    ridge = Ridge(features, clusters)
    outputs = (np.eye(levels)[targets], targets[:, None].astype(float))
    weights, held_out = (np.hstack(parts) for parts in zip(*map(ridge.tuned, outputs), strict=True))
    weights *= scale[:, None]
    return {
        "weights": weights,
        "bias": np.hstack(outputs).mean(axis=0) - centre @ weights,
        "link": _fit_link(_evidence(held_out), targets),
    }


def apply_ordinal(state: Mapping[str, np.ndarray], blocks: Sequence[np.ndarray]) -> np.ndarray:
    """The probabilities that `fit_ordinal`'s weights give."""
    evidence = _evidence(np.hstack(blocks) @ state["weights"] + state["bias"])
    return np.asarray(softmax(evidence @ state["link"][:2] + state["link"][2:], axis=1))


class Ridge:
    """Ridge regression on centred features, decomposed once for every penalty and every output."""

    def __init__(self, features: np.ndarray, clusters: np.ndarray) -> None:
        wide = features.shape[0] <= features.shape[1]
        values, vectors = np.linalg.eigh(features @ features.T if wide else features.T @ features)
        self.values, vectors = values[values > 1e-8], vectors[:, values > 1e-8]
        self.basis = vectors if wide else features @ vectors / np.sqrt(self.values)
        self.features = features
        members = pd.Series(clusters).groupby(clusters).indices.values()
        self.groups = [np.asarray(rows) for rows in members if len(rows) > 1]

    def held_out(self, outputs: np.ndarray, penalty: float) -> np.ndarray:
        """What each example would be predicted, had its whole cluster been left out of the fit."""
        count = len(outputs)
        # The hat matrix is root @ root.T. The first column is the intercept, which has no penalty.
        root = np.c_[np.full(count, count**-0.5), self.basis * np.sqrt(self.values / (self.values + penalty))]
        residuals = outputs - root @ (root.T @ outputs)
        errors = residuals / (1 - np.einsum("ij,ij->i", root, root))[:, None]
        for rows in self.groups:
            errors[rows] = np.linalg.solve(np.eye(len(rows)) - root[rows] @ root[rows].T, residuals[rows])
        return np.asarray(outputs - errors)

    def tuned(self, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the held-out predictions, at the penalty whose held-out error is least."""
        tried = {penalty: self.held_out(outputs, penalty) for penalty in _PENALTIES}
        best = min(tried, key=lambda penalty: float(np.square(tried[penalty] - outputs).sum()))
        dual = self.basis @ (self.basis.T @ outputs / (self.values + best)[:, None])
        return self.features.T @ dual, tried[best]


def _evidence(outputs: np.ndarray) -> np.ndarray:
    """For each example and level: its indicator's estimate, and its nearness to the estimated number."""
    levels = outputs.shape[1] - 1
    return np.stack([outputs[:, :-1], -np.square(np.arange(levels) - outputs[:, -1:]) / levels], axis=-1)


def _fit_link(evidence: np.ndarray, targets: np.ndarray) -> np.ndarray:
    truth = np.eye(evidence.shape[1])[targets]

    def loss(link: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(evidence @ link[:2] + link[2:], axis=1)
        error = np.exp(logs) - truth
        gradient = np.r_[np.einsum("nk,nkf->f", error, evidence), error.sum(axis=0)]
        return -(logs * truth).sum() + 0.05 * link @ link, gradient + 0.1 * link

    # Without signal, held-out estimates lean away from their own targets; a negative slope would learn that.
    bounds = [(0, None)] * 2 + [(None, None)] * evidence.shape[1]
    return np.asarray(minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x)
