"""The metrics. Each takes many resamples at once, and is NaN where it is undefined."""

import numpy as np

CALIBRATION_BINS = 10

#: The headline metrics, and how tables name them.
TITLES = {
    "qwk": "QWK",
    "macro_f1": "Macro F1",
    "weighted_f1": "Weighted F1",
    "accuracy": "Accuracy",
    "graded_f": "Graded F",
    "weighted_precision": "Weighted precision",
    "weighted_recall": "Weighted recall",
    "macro_precision": "Macro precision",
    "macro_recall": "Macro recall",
    "graded_precision": "Graded precision",
    "graded_recall": "Graded recall",
    "ordinal_error": "Ordinal error",
    "roc_auc": "ROC area",
    "pr_auc": "Precision-recall area",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "calibration_error": "Calibration error",
}


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    """`top / bottom`, or `otherwise` where `bottom` is 0."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.asarray(np.divide(top, bottom, out=np.full(top.shape, float(otherwise)), where=bottom > 0))


def mean_of_defined(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are not NaN."""
    return ratio(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


def from_counts(hits: np.ndarray, said: np.ndarray, true: np.ndarray) -> dict[str, np.ndarray]:
    """Precision, recall and F1 for each label on the last axis, and their macro and weighted means.

    A label that is never predicted has precision 0, not 1. One that is neither true nor predicted is undefined.
    """
    absent = np.where(said + true > 0, 0, np.nan)
    each = {
        "precision": ratio(hits, said, 0) + absent,
        "recall": ratio(hits, true, 0) + absent,
        "f1": ratio(2 * hits, said + true),
    }
    found = dict(each)
    for name, values in each.items():
        found[f"macro_{name}"] = mean_of_defined(values)
        found[f"weighted_{name}"] = ratio(np.nansum(values * true, axis=-1), true.sum(axis=-1))
    return found


def from_confusion(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Every metric of the labels, from counts shaped (..., true level, predicted level).

    The graded metrics are Gaur et al.'s: a prediction that is too high is a false positive, and one that is too
    low a false negative. Ordinal error is the share that are more than one level too low.
    """
    levels = np.arange(confusion.shape[-1])
    above = levels - levels[:, None]
    true, said = confusion.sum(axis=-1), confusion.sum(axis=-2)
    total, exact, high, low, far_low = (
        (confusion * cells).sum(axis=(-2, -1)) for cells in (1, above == 0, above > 0, above < 0, above < -1)
    )
    by_chance = np.einsum("...i,...j,ij->...", true, said, above**2)
    return {
        **from_counts(np.diagonal(confusion, axis1=-2, axis2=-1), said, true),
        "qwk": 1 - ratio((confusion * above**2).sum(axis=(-2, -1)) * total, by_chance),
        "accuracy": ratio(exact, total),
        "graded_precision": ratio(exact, exact + high),
        "graded_recall": ratio(exact, exact + low),
        "graded_f": ratio(2 * exact, 2 * exact + high + low),
        "ordinal_error": ratio(far_low, total),
    }


def from_probabilities(
    chances: np.ndarray, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Areas and calibration, for each row of `weights`, which gives each example's count in a resample.

    The areas set each level against the rest. The precision-recall area is the average precision. Calibration
    error is the mean gap between the highest probability and how often that level is right, in ten bins.
    Given each example's fold, the areas are means over folds: each fold is calibrated apart, so ranking across
    them would blur what any one model does.
    """
    truth = np.eye(chances.shape[1], dtype=bool)[targets]
    parts = (
        [np.ones(len(targets), dtype=bool)] if folds is None else [folds == fold for fold in np.unique(folds)]
    )
    areas = [
        [
            _areas(chances[part, level], truth[part, level], weights[:, part])
            for level in range(chances.shape[1])
        ]
        for part in parts
    ]
    roc, precision_recall = np.moveaxis(mean_of_defined(np.array(areas), axis=0), 0, -1)
    confidence = chances.max(axis=1)
    bins = np.eye(CALIBRATION_BINS)[
        np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    ]
    gaps = weights @ (bins * (confidence - (chances.argmax(axis=1) == targets))[:, None])
    total = weights.sum(axis=1)
    return {
        "roc_area": roc,
        "pr_area": precision_recall,
        "roc_auc": mean_of_defined(roc),
        "pr_auc": mean_of_defined(precision_recall),
        "brier": ratio(weights @ np.square(chances - truth).sum(axis=1), total),
        "log_loss": ratio(weights @ -np.log(chances[truth].clip(1e-12)), total),
        "calibration_error": ratio(np.abs(gaps).sum(axis=1), total),
    }


def _areas(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both areas change only at a positive's score, so everything else is summed between those."""
    from scipy.sparse import csr_array

    cuts = np.unique(scores[positive])[::-1]
    at, over = (np.searchsorted(-cuts, -scores, side=side) for side in ("left", "right"))

    def totals(places: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        gather = csr_array(
            (chosen * 1.0, (places, np.arange(len(scores)))), shape=(len(cuts) + 1, len(scores))
        )
        return np.asarray(gather @ weights.T)[:-1]

    hits = totals(at, positive)
    false_at, false_over = (totals(places, ~positive).cumsum(axis=0) for places in (at, over))
    positives, negatives, found = hits.sum(axis=0), weights @ ~positive, hits.cumsum(axis=0)
    roc = 1 - ratio((hits * (false_at + false_over)).sum(axis=0) / 2, positives * negatives)
    return roc, ratio((hits * ratio(found, found + false_at, 0)).sum(axis=0), positives)
