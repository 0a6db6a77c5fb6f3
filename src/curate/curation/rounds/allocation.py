"""Sharing items among people, and ordering each person's queue."""

import math

import numpy as np
from numpy.typing import NDArray


class Dealer:
    """Deals items so that loads differ by one at most, and every pair of people meets about equally often."""

    def __init__(self, people: int) -> None:
        self._load = np.zeros(people, dtype=np.int64)
        self._met = np.zeros((people, people), dtype=np.int64)

    def deal(self, items: int, overlap: int) -> NDArray[np.int64]:
        """For each item, the numbers of the `overlap` people who get it."""
        people = len(self._load)
        # A whole number of turns for everyone, so that repeating it keeps the loads level.
        period = math.lcm(people, people * (people - 1) or 1) * 2
        cycle = np.array([self._next(overlap) for _ in range(min(items, period))], dtype=np.int64)
        if items <= period:
            return cycle.reshape(items, overlap)
        rest = [self._next(overlap) for _ in range(items % period)]
        return np.vstack([np.tile(cycle, (items // period, 1)), *rest])

    def _next(self, overlap: int) -> list[int]:
        chosen: list[int] = []
        for _ in range(overlap):
            free = np.ones(len(self._load), dtype=bool)
            free[chosen] = False
            least = free & (self._load == self._load[free].min())
            if chosen:
                # Strangers first: a pair that has never met counts for more than any difference in meetings.
                met = self._met[chosen]
                cost = met.sum(axis=0) - (met == 0).sum(axis=0) * (met.sum() + 1)
            else:
                others = self._met[:, least] + np.eye(len(least), dtype=np.int64)[:, least] * self._met.sum()
                cost = others.min(axis=1)
            chosen.append(int(np.flatnonzero(least)[cost[least].argmin()]))
        self._load[chosen] += 1
        self._met[np.ix_(chosen, chosen)] += 1
        return chosen


def spread(severe: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.intp]:
    """A random order in which the severe items stand as far apart as they can."""
    place = np.empty(len(severe))
    for group in (severe, ~severe):
        place[group] = (rng.permutation(int(group.sum())) + 0.5) / max(group.sum(), 1)
    return place.argsort(kind="stable")
