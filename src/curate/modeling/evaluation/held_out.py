"""A model's predictions for the examples that it was not fitted on."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from curate.modeling.catalogue import Recipe
from curate.modeling.evaluation.fitting import Search, fit
from curate.modeling.evaluation.splits import Protocol, Split, check_splits
from curate.modeling.examples import Examples
from curate.modeling.progress import steps
from curate.schemas import CurateError


@dataclass(frozen=True)
class HeldOut:
    """One split's results. `attention` and `symptoms` follow the test examples' `flat_rows`."""

    split: Split
    labels: np.ndarray
    probabilities: np.ndarray
    curve: np.ndarray
    seconds: float
    chosen: Mapping[str, Any]
    attention: np.ndarray | None = None
    symptoms: np.ndarray | None = None


def check_examples(examples: Examples) -> None:
    """Refuse examples from which nothing could be learnt, saying what the task left out."""
    if len(np.unique(examples.y)) < 2:
        found = f"all {len(examples):,} examples have one level" if len(examples) else "there are no examples"
        reasons = "".join(f" {reason.capitalize()}: {n:,}." for reason, n in examples.counts.items() if n)
        raise CurateError(f"A model needs examples of at least two levels, and {found}.{reasons}")


def run_split(
    recipe: Recipe, examples: Examples, split: Split, protocol: Protocol, search: Search | None = None
) -> HeldOut:
    """Fit on a split's training side, and predict its test side."""
    check_splits(examples, [split])
    started = time.perf_counter()
    # Each repeat also draws its validation authors and its first weights afresh.
    inner = protocol.model_copy(update={"seed": (protocol.seed + split.repeat) % 2**32})
    fitted = fit(recipe, examples.take(split.train), inner, search)
    test = examples.take(split.test)
    labels, probabilities = fitted.predict(test)
    details = fitted.model.details(test.blind())
    curve = np.array(fitted.model.curve, dtype=float).reshape(-1, 2)
    seconds = time.perf_counter() - started
    return HeldOut(
        split, labels, probabilities, curve, seconds, fitted.chosen, details.attention, details.symptoms
    )


def cross_validate(
    recipe: Recipe,
    examples: Examples,
    splits: Sequence[Split],
    protocol: Protocol,
    search: Search | None = None,
) -> list[HeldOut]:
    """Run every split."""
    return [run_split(recipe, examples, split, protocol, search) for split in steps(splits, recipe.name)]


def pooled(results: Sequence[HeldOut]) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each repeat, its folds' test examples, labels and probabilities, end to end."""
    repeats = [
        [result for result in results if result.split.repeat == repeat]
        for repeat in sorted({result.split.repeat for result in results})
    ]
    return [
        (
            np.concatenate([fold.split.test for fold in folds]),
            np.concatenate([fold.labels for fold in folds]),
            np.concatenate([fold.probabilities for fold in folds]),
        )
        for folds in repeats
    ]
