"""Scores with intervals. Folds are pooled, repeats are averaged, and authors are what is resampled."""

from collections.abc import Callable, Sequence

import numpy as np

from curate.modeling.evaluation import metrics
from curate.modeling.evaluation.held_out import HeldOut, pooled
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.examples import Examples
from curate.schemas import Model as Frozen

Metrics = dict[str, np.ndarray]
_CELLS_AT_ONCE = 2_000_000
_OF_A_LEVEL = ("precision", "recall", "f1", "roc_area", "pr_area")


class Estimate(Frozen):
    """A value and its 95% percentile interval. Each is None where it is undefined."""

    value: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, draws: np.ndarray) -> "Estimate":
        """From the data's own value, followed by those of the resamples."""
        resampled = draws[1:][~np.isnan(draws[1:])]
        if np.isnan(draws[0]) or not len(resampled):
            return cls(value=None, low=None, high=None)
        low, high = np.percentile(resampled, [2.5, 97.5])
        return cls(value=draws[0], low=low, high=high)


class Scores(Frozen):
    """Overall metrics, and those of each level or symptom."""

    metrics: dict[str, Estimate]
    levels: dict[str, dict[str, Estimate]]


def confusions(examples: Examples, results: Sequence[HeldOut]) -> np.ndarray:
    """Counts shaped (cluster, repeat, true level, predicted level)."""
    clusters, levels, repeats = examples.clusters, len(examples.levels), pooled(results)
    counts = np.zeros((clusters.max() + 1, len(repeats), levels, levels))
    for repeat, (tested, labels, _) in enumerate(repeats):
        np.add.at(counts[:, repeat], (clusters[tested], examples.y[tested], labels), 1)
    return counts


def score(examples: Examples, results: Sequence[HeldOut], protocol: Protocol) -> Scores:
    """Every metric of the predicted level."""
    counts, clusters, repeats = confusions(examples, results), examples.clusters, pooled(results)
    numbers = sorted({result.split.repeat for result in results})
    folds = np.zeros((len(repeats), len(examples)), dtype=int)
    for result in results:
        folds[numbers.index(result.split.repeat), result.split.test] = result.split.fold

    def measure(weights: np.ndarray) -> list[Metrics]:
        return [
            metrics.from_confusion(np.tensordot(weights, counts[:, repeat], 1))
            | metrics.from_probabilities(
                chances, examples.y[tested], weights[:, clusters[tested]], folds[repeat, tested]
            )
            for repeat, (tested, _, chances) in enumerate(repeats)
        ]

    return _scores(_resampled(examples, measure, protocol), examples.levels)


def score_symptoms(examples: Examples, results: Sequence[HeldOut], protocol: Protocol) -> Scores | None:
    """Precision, recall and F1 of the symptoms. A post counts once, however many timelines hold it."""
    labels = examples.post_labels
    if labels is None or all(result.symptoms is None for result in results):
        return None
    clusters = examples.clusters
    repeats = sorted({result.split.repeat for result in results})
    counts = np.zeros((clusters.max() + 1, len(repeats), 3, len(labels.names)))
    for result in results:
        if result.symptoms is None:
            continue
        test = examples.take(result.split.test)
        read = np.flatnonzero(~np.isnan(result.symptoms).all(axis=1))
        posts, first = np.unique(test.flat_rows[read], return_index=True)
        chances, truth = result.symptoms[read[first]], labels.symptoms[posts]
        known = ~np.isnan(chances + truth)
        said, true = labels.decide(chances) & known, (truth == 1) & known
        owners = np.repeat(clusters[result.split.test], test.sizes)[read[first]]
        np.add.at(
            counts[:, repeats.index(result.split.repeat)], owners, np.stack([said & true, said, true], axis=1)
        )

    def measure(weights: np.ndarray) -> list[Metrics]:
        totals = np.tensordot(weights, counts, 1)
        return [metrics.from_counts(*totals[:, repeat].transpose(1, 0, 2)) for repeat in range(len(repeats))]

    return _scores(_resampled(examples, measure, protocol), labels.names)


def _resampled(
    examples: Examples, measure: Callable[[np.ndarray], list[Metrics]], protocol: Protocol
) -> Metrics:
    """Each metric for the data themselves, and then for each resample of clusters, averaged over repeats."""
    rng, clusters = np.random.default_rng(protocol.seed), int(examples.clusters.max()) + 1
    step = max(1, _CELLS_AT_ONCE // len(examples))
    parts = [measure(np.ones((1, clusters)))]
    for start in range(0, protocol.resamples, step):
        draws = rng.integers(clusters, size=(min(step, protocol.resamples - start), clusters))
        parts.append(
            measure(np.array([np.bincount(draw, minlength=clusters) for draw in draws], dtype=float))
        )
    return {
        name: np.concatenate(
            [metrics.mean_of_defined(np.array([r[name] for r in part]), 0) for part in parts]
        )
        for name in parts[0][0]
    }


def _scores(draws: Metrics, names: Sequence[str]) -> Scores:
    return Scores(
        metrics={name: Estimate.of(draws[name]) for name in metrics.TITLES if name in draws},
        levels={
            level: {name: Estimate.of(draws[name][:, at]) for name in _OF_A_LEVEL if name in draws}
            for at, level in enumerate(names)
        },
    )
