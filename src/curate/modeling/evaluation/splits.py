"""Splits that keep each author, and each cluster of authors, on one side."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from curate.modeling.examples import Examples
from curate.schemas import CurateError
from curate.schemas import Model as Frozen

#: A fold needs a cluster to test, and its training side one to validate on.
_CLUSTERS_A_FOLD = 2


@dataclass(frozen=True)
class Split:
    """The numbers of the examples that train and that test. Within a repeat, none is tested twice."""

    train: np.ndarray
    test: np.ndarray
    fold: int = 0
    repeat: int = 0


class Protocol(Frozen):
    """How every model is evaluated."""

    folds: int = Field(default=5, ge=2, le=100)
    repeats: int = Field(default=1, ge=1, le=100, description="Rounds of folds, each shuffled afresh.")
    validation: float = Field(default=0.1, gt=0, le=0.5, description="The training fold's share held back.")
    resamples: int = Field(default=1000, ge=100, le=100_000, description="Draws of authors for an interval.")
    trials: int = Field(default=30, ge=1, description="The most points of a search's grid that are tried.")
    seed: int = Field(default=0, ge=0, lt=2**32)

    def folds_of(self, examples: Examples) -> list[Split]:
        """Stratified folds that share no cluster."""
        clusters = examples.table["cluster"].nunique()
        if clusters < self.folds * _CLUSTERS_A_FOLD:
            raise CurateError(
                f"{self.folds} folds need at least {self.folds * _CLUSTERS_A_FOLD} authors with examples, and "
                f"there are {clusters}. Label more authors, or lower --folds."
            )
        splits = []
        for repeat in range(self.repeats):
            folds = _deal(examples, self.folds, np.random.default_rng([self.seed, repeat]))
            splits += [
                Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold), fold, repeat)
                for fold in range(self.folds)
            ]
        return splits

    def hold_back(self, examples: Examples) -> tuple[Examples, Examples]:
        """A training fold, divided by cluster into the part that is fitted and the part that validates."""
        parts = min(round(1 / self.validation), examples.table["cluster"].nunique())
        held = _deal(examples, parts, np.random.default_rng(self.seed)) == parts - 1
        return examples.take(np.flatnonzero(~held)), examples.take(np.flatnonzero(held))


def check_splits(examples: Examples, splits: list[Split]) -> None:
    """Refuse splits that would flatter a model, whichever task made them."""
    clusters = examples.clusters
    for split in splits:
        if np.intersect1d(clusters[split.train], clusters[split.test]).size:
            raise CurateError("A split puts one author on both sides, so its scores would be inflated.")
        if not len(split.test) or len(np.unique(clusters[split.train])) < 2:
            raise CurateError("A split has no author to test, or fewer than two to train on. Add authors.")


def _deal(examples: Examples, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Each example's part. Clusters go, rarest levels first, to the part that has least of their levels.

    Unlike scikit-learn's StratifiedGroupKFold, this leaves no part empty and accepts a level with one member.
    """
    clusters = examples.clusters
    held = np.zeros((clusters.max() + 1, len(examples.levels)))
    np.add.at(held, (clusters, examples.y), 1)
    shares = held / np.maximum(held.sum(axis=0), 1)
    # The noise varies the order among clusters of like weight, so that repeats differ.
    order = np.argsort(-shares.max(axis=1) * rng.uniform(0.5, 1, len(held)))
    loads, part_of = np.zeros((parts, held.shape[1])), np.zeros(len(held), dtype=np.int64)
    for cluster in order:
        totals = loads.sum(axis=1)
        part = np.lexsort((totals, np.round(loads @ shares[cluster], 12)))[0]
        part_of[cluster] = part
        loads[part] += shares[cluster]
    dealt: np.ndarray = part_of[clusters]
    return dealt
