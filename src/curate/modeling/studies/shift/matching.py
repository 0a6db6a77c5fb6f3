"""Stratified propensity matching (Rosenbaum and Rubin), for hundreds of tokens at a time."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd
from scipy import special, stats

from curate.modeling.evaluation.metrics import ratio
from curate.modeling.progress import steps
from curate.modeling.studies.shift.histories import Histories

STRATA = 10
#: A stratum is trimmed unless it has this many users of the token, and this many others.
SUPPORT = 2
EPOCHS = 5
_TARGETS_AT_ONCE = 1024


def perceptron_scores(
    summaries: np.ndarray, cuts: np.ndarray, treated: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Each author's score for each target, from an averaged perceptron a target (Freund and Schapire).

    `summaries[cuts[a, t]]` are author `a`'s covariates for target `t`. All the perceptrons visit the authors in
    `order` together, so a step is a few array operations, whatever the number of targets.
    """
    signs = np.where(treated, np.float32(1), np.float32(-1))
    weights, totals = np.zeros((2, cuts.shape[1], summaries.shape[1]), np.float32)
    for step, author in enumerate(order):
        covariates = summaries.take(cuts[author], axis=0, mode="clip")
        wrong = np.flatnonzero(np.vecdot(covariates, weights) * signs[author] <= 0)
        change = covariates[wrong] * signs[author, wrong, None]
        weights[wrong] += change
        # A change stays in the weights for every later step, which gives its part in their average.
        totals[wrong] += change * np.float32(1 - step / len(order))
    return np.array([np.vecdot(summaries.take(own, axis=0, mode="clip"), totals) for own in cuts])


def stratify(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each author's tenth of the scores in each column. Ties fall at random, never by the order of the file."""
    shuffled = rng.permutation(len(scores))
    ranked = shuffled[np.argsort(np.ascontiguousarray(scores[shuffled].T), axis=1).T]
    strata = np.empty(scores.shape, np.int8)
    np.put_along_axis(strata, ranked, (np.arange(len(scores)) * STRATA // len(scores))[:, None], axis=0)
    return strata


@dataclass(frozen=True)
class Strata:
    """Counts of authors shaped (token, stratum): the token's users and the others, and the cases among each."""

    users: np.ndarray
    user_cases: np.ndarray
    others: np.ndarray
    other_cases: np.ndarray

    @classmethod
    def count(cls, strata: np.ndarray, treated: np.ndarray, outcome: np.ndarray) -> "Strata":
        """From each author's stratum and treatment for each token, and their outcome."""
        cells = ((np.arange(strata.shape[1]) * STRATA + strata) * 2 + treated) * 2 + outcome[:, None]
        counts = np.bincount(cells.ravel(), minlength=strata.shape[1] * STRATA * 4).reshape(-1, STRATA, 2, 2)
        return cls(counts[..., 1, :].sum(-1), counts[..., 1, 1], counts[..., 0, :].sum(-1), counts[..., 0, 1])

    def pooled(self) -> "Strata":
        """With everyone in one stratum, which gives the raw association."""
        counts = (self.users, self.user_cases, self.others, self.other_cases)
        return Strata(*(count.sum(axis=1, keepdims=True) for count in counts))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The authors in each stratum, or 0 where it is trimmed."""
        return np.where(np.minimum(self.users, self.others) >= SUPPORT, self.users + self.others, 0)

    @cached_property
    def gaps(self) -> np.ndarray:
        """The share of cases among users, less that among the others."""
        return np.asarray(ratio(self.user_cases, self.users, 0) - ratio(self.other_cases, self.others, 0))

    @cached_property
    def variances(self) -> np.ndarray:
        """The variance of each gap if the token made no difference."""
        cases, size = self.user_cases + self.other_cases, self.users + self.others
        return ratio(cases * (size - cases), (size - 1.0) * self.users * self.others, 0)

    def estimates(self) -> pd.DataFrame:
        """Each token's coverage, average effect over the covered authors, its z, and Mantel and Haenszel's χ²."""
        covered = self.sizes.sum(axis=1)
        total = (self.sizes * self.gaps).sum(axis=1)
        weights = ratio(self.users * self.others, self.sizes, 0)
        chi2 = ratio((weights * self.gaps).sum(axis=1) ** 2, (weights**2 * self.variances).sum(axis=1))
        return pd.DataFrame(
            {
                "count": self.users.sum(axis=1),
                "coverage": covered / (self.users + self.others).sum(axis=1),
                "effect": ratio(total, covered),
                "z": ratio(total, np.sqrt((self.sizes**2 * self.variances).sum(axis=1))),
                "chi2": chi2,
                "p": stats.chi2.sf(chi2, 1),
            }
        )

    def exact_p(self, token: int) -> float:
        """The two-sided exact test of which χ² is the approximation. That is too bold for a rare token."""
        kept = self.sizes[token] > 0
        users, others = self.users[token, kept, None], self.others[token, kept, None]
        cases = (self.user_cases + self.other_cases)[token, kept, None]
        among = np.arange(users.max() + 1)
        # The hypergeometric law of each stratum. The log of the gamma function is infinite where none can be.
        cells = np.array(
            [
                np.broadcast_to(among, (len(users), len(among))),
                users - among,
                cases - among,
                others - cases + among,
            ]
        )
        logs = -special.gammaln(cells.clip(-1) + 1).sum(axis=0)
        law = reduce(np.convolve, special.softmax(logs, axis=1))
        seen = self.user_cases[token, kept].sum()
        return float(min(1, 2 * min(law[: seen + 1].sum(), law[seen:].sum())))


@dataclass(frozen=True)
class Matching:
    """Authors by tokens: where each history was cut, and each author's stratum."""

    cuts: np.ndarray
    strata: np.ndarray
    counts: Strata


def match(histories: Histories, *, seed: int = 0) -> Matching:
    """Stratify the authors by their propensity to use each token."""
    rng, authors = np.random.default_rng(seed), len(histories.outcome)
    summaries = histories.summaries(seed)
    order = np.concatenate([rng.permutation(authors) for _ in range(EPOCHS)])
    all_cuts = np.empty(histories.first.shape, np.int32)
    strata, counts = np.empty(histories.first.shape, np.int8), []
    for start in steps(range(0, len(histories.names), _TARGETS_AT_ONCE), "Tokens"):
        block = slice(start, start + _TARGETS_AT_ONCE)
        treated, cuts = histories.cuts(np.arange(len(histories.names))[block], rng)
        all_cuts[:, block] = cuts
        strata[:, block] = stratify(perceptron_scores(summaries, cuts, treated, order), rng)
        found = Strata.count(strata[:, block], treated, histories.outcome)
        counts.append((found.users, found.user_cases, found.others, found.other_cases))
    return Matching(all_cuts, strata, Strata(*map(np.concatenate, zip(*counts, strict=True))))
