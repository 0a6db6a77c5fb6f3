"""A question's possible answers, and the distances between them at its level of measurement."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from curate.curation.agreement.settings import Measurement
from curate.schemas import SET_SEPARATOR, CurateError, Question, Unit

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MAX_ANSWERS = 1000
MAX_RANKS = 101
ORDERED = ("ordinal", "interval", "ratio")
SETS = ("masi", "jaccard")


def number(text: str) -> float | None:
    """The finite number that a label spells, if any."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in text else None


@dataclass(frozen=True)
class Scale:
    """The answers by code. The first `size` have distances; any others are off the scale."""

    level: Measurement
    answers: tuple[str, ...]
    size: int

    @classmethod
    def of(cls, question: Question, unit: Unit, level: Measurement | None, seen: Iterable[str]) -> Self:
        """A question's scale. It holds every level, used or not; for a set, it holds the sets `seen`."""
        level = level or ("masi" if question.kind == "set" else question.kind)
        if (level in SETS) != (question.kind == "set") and level != "nominal":
            raise CurateError(f"'{question.name}' is {question.kind}, so its level cannot be {level}.")
        if level in ORDERED and question.kind != "ordinal":
            raise CurateError(f"'{question.name}' is {question.kind}: its levels have no order to measure.")
        if question.kind == "set":
            answers = tuple(sorted(set(seen)))
        else:
            answers = (*question.scale, *(x.name for x in question.levels_for(unit) if x.off_scale))
        if len(answers) > (most := MAX_RANKS if level == "ordinal" else MAX_ANSWERS):
            raise CurateError(
                f"'{question.name}' has {len(answers):,} different answers, and the {level} level takes "
                f"{most:,} at most. Round or group them."
            )
        scale = cls(level, answers, len(question.scale) if level in ORDERED else len(answers))
        if level == "ratio" and scale.values.min() < 0:
            raise CurateError(f"'{question.name}' has levels below zero, so it is no ratio. Try interval.")
        return scale

    @property
    def ordered(self) -> bool:
        """Whether one answer can be higher than another."""
        return self.level in ORDERED

    @cached_property
    def values(self) -> Floats:
        """Where each answer stands: at its own number for intervals and ratios, or else at its rank."""
        numbers = [number(answer) for answer in self.answers[: self.size]]
        if self.level in ("interval", "ratio") and None not in numbers:
            return np.array(numbers, dtype=float)
        return np.arange(self.size, dtype=float)

    def members(self, names: Iterable[str]) -> Floats:
        """Which of `names` each answer holds: a row an answer, a column a name."""
        names = list(names)
        held = [answer.split(SET_SEPARATOR) for answer in self.answers]
        return np.array([[name in parts for name in names] for parts in held], dtype=float)

    def distances(self, metric: str) -> Floats:
        """From 0 to 1, between the answers on the scale.

        `ordinal` is Gwet's weighting, by the pairs of ranks that two answers span. Krippendorff's ordinal
        distance depends on the ratings, and is in `coefficients.alpha`.
        """
        if metric not in self._distances:
            found = self._between_sets(metric) if metric in SETS else self._between_values(metric)
            self._distances[metric] = found
        return self._distances[metric]

    @cached_property
    def _distances(self) -> dict[str, Floats]:
        return {}

    def _between_values(self, metric: str) -> Floats:
        gap = np.abs(np.subtract.outer(self.values, self.values))
        if metric == "nominal":
            return (gap > 0).astype(float)
        if metric == "ratio":
            total = np.add.outer(self.values, self.values)
            gap = gap / np.where(total == 0, 1, total)
        found: Floats = gap if metric == "linear" else gap * (gap + 1) if metric == "ordinal" else gap**2
        return found / (found.max() or 1)

    def _between_sets(self, metric: str) -> Floats:
        """Jaccard's distance, and Passonneau's (2006) MASI with exact thirds. Two empty sets are alike."""
        held = self.members(sorted({m for answer in self.answers for m in answer.split(SET_SEPARATOR) if m}))
        common, sizes = held @ held.T, held.sum(axis=1)
        union = np.add.outer(sizes, sizes) - common
        similarity: Floats = np.where(union == 0, 1, common / np.maximum(union, 1))
        if metric == "masi":
            similarity *= np.select(
                [common == union, common == np.minimum.outer(sizes, sizes)], [1, 2 / 3], 1 / 3
            )
        return 1 - similarity
