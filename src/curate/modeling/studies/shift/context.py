"""What lies behind one token's effect: its balance, its strata, and the words that come before it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from curate.modeling.evaluation.metrics import ratio
from curate.modeling.studies.findings import SMALL_CELL
from curate.modeling.studies.shift.histories import Histories
from curate.modeling.studies.shift.matching import Matching, Strata

_LISTED = 5


@dataclass(frozen=True)
class Context:
    """One token of a finished matching."""

    histories: Histories
    counts: Strata
    token: int
    treated: np.ndarray
    cuts: np.ndarray
    strata: np.ndarray

    @classmethod
    def each(cls, matching: Matching, tokens: np.ndarray) -> list[Self]:
        """The context of each of some tokens."""
        placed = (columns.T for columns in matching.place(tokens)) if len(tokens) else ()
        return [cls(matching.histories, matching.counts, *own) for own in zip(tokens, *placed, strict=True)]

    @cached_property
    def earlier(self) -> Any:
        """The tokens in each author's history."""
        return self.histories.earlier(self.cuts)

    def balance(self) -> dict[str, float]:
        """Standardised differences between users and others, before matching and after.

        They are the mean and the largest over the earlier tokens that go with the outcome, and that of the
        total amount written, which is no covariate.
        """
        counts, strata, treated = self.counts, self.strata, self.treated
        volume = np.log1p(np.diff(self.histories.starts))
        values = np.c_[self.earlier[:, self.histories.screened].toarray(), volume]
        spread = np.sqrt((values[treated].var(axis=0) + values[~treated].var(axis=0)) / 2)
        sizes = counts.sizes[self.token]
        alike = np.where(treated, counts.users[self.token, strata], -counts.others[self.token, strata])
        weights = {
            "before": 1 / np.where(treated, treated.sum(), -(~treated).sum()),
            "after": sizes[strata] / sizes.sum() / alike,
        }
        found = {}
        for when, weight in weights.items():
            gaps = ratio(abs(weight @ values), spread, 0)
            varied = gaps[:-1][spread[:-1] > 0]
            found[f"mean_{when}"] = varied.mean() if len(varied) else 0.0
            found |= {f"largest_{when}": varied.max(initial=0), f"volume_{when}": gaps[-1]}
        return found

    def marks_of(self, stratum: int) -> str:
        """The earlier tokens that most distinguish a stratum from everyone."""
        everyone = np.ones(len(self.treated), bool)
        return self._commoner(self.strata == stratum, everyone)[0]

    def leads(self) -> dict[str, Any]:
        """The earlier tokens that foretell its use among cases and among controls, and how far they agree."""
        (cases, one), (controls, other) = (
            self._commoner(self.treated & side, side)
            for side in (self.histories.outcome == level for level in (1, 0))
        )
        both = ~np.isnan(one + other)
        tau = stats.kendalltau(one[both], other[both]).statistic if both.sum() > 2 else np.nan
        return {"in_cases": cases, "in_controls": controls, "tau": tau}

    def _commoner(self, some: np.ndarray, among: np.ndarray) -> tuple[str, np.ndarray]:
        """The tokens most over-used by some authors, and each token's ratio, where enough of them used it."""
        own, everyone = (self.earlier.T @ chosen.astype(float) for chosen in (some, among))
        lift = np.where(own >= SMALL_CELL, ratio(own * among.sum(), everyone * some.sum()), np.nan)
        best = pd.Series(lift).loc[lambda found: found > 1].nlargest(_LISTED).index
        return ", ".join(self.histories.names[at] for at in best), lift
