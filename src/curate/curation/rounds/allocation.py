"""Sharing items among people, and ordering each person's queue."""

import numpy as np
from numpy.typing import NDArray


class Dealer:
    """Deals items so that loads differ by one at most, and every pair of people meets about equally often."""

    def __init__(self, people: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._load = np.zeros(people, dtype=np.int64)
        self._met = np.zeros((people, people), dtype=np.int64)

    def deal(self, items: int, overlap: int) -> NDArray[np.int64]:
        """For each item, the numbers of the `overlap` people who get it."""
        people = len(self._load)
        # A block gives everyone the same load, so a large round repeats one, with the people shuffled.
        block = people * max(people - 1, 20)
        blocks = []
        if items >= block:
            pattern = Dealer(people, self._rng)._hands(block, overlap)
            blocks = [self._rng.permutation(people)[pattern] for _ in range(items // block)]
        return np.vstack([*blocks, self._hands(items % block, overlap)])

    def _hands(self, items: int, overlap: int) -> NDArray[np.int64]:
        return np.array([self._hand(overlap) for _ in range(items)], dtype=np.int64).reshape(items, overlap)

    def _hand(self, overlap: int) -> list[int]:
        chosen: list[int] = []
        free = np.ones(len(self._load), dtype=bool)
        for _ in range(overlap):
            least = np.flatnonzero(free & (self._load == self._load[free].min()))
            # Squares make a pair that has met often dear. Among equals, whoever is hardest to pair goes first.
            meetings = (self._met[chosen][:, least] ** 2).sum(axis=0)
            difficulty = self._met[np.ix_(least, least)].sum(axis=1)
            chosen.append(int(least[np.lexsort((-difficulty, meetings))[0]]))
            free[chosen] = False
        self._load[chosen] += 1
        self._met[np.ix_(chosen, chosen)] += 1 - np.eye(overlap, dtype=np.int64)
        return chosen


def spread(severe: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.intp]:
    """A random order in which the severe items stand as far apart as they can."""
    place = np.empty(len(severe))
    for group in (severe, ~severe):
        place[group] = (rng.permutation(int(group.sum())) + 0.5) / max(group.sum(), 1)
    return place.argsort(kind="stable")
