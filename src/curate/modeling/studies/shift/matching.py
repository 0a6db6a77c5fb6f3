"""Stratified propensity matching (Rosenbaum and Rubin), for hundreds of tokens at a time."""

from dataclasses import astuple, dataclass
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
#: A score within this of the wrong side counts as a mistake. With none, a perceptron's direction is so noisy that
#: its strata leave twice as much confounding.
MARGIN = 100
_CELLS_AT_ONCE = 2_000_000


def perceptron_scores(
    summaries: np.ndarray, cuts: np.ndarray, treated: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """Each author's score for each target, from an averaged perceptron a target (Freund and Schapire).

    `summaries[cuts[a, t]]` are author `a`'s covariates for target `t`. All the perceptrons visit the authors in
    `order` together, so a step is a few array operations, whatever the number of targets.
    """
    signs = np.where(treated, np.float32(1), np.float32(-1))
    weights, totals = np.zeros((2, cuts.shape[1], summaries.shape[1]), np.float32)
    parts = np.zeros(cuts.shape, np.float32)
    for step, author in enumerate(order):
        covariates, sign = summaries.take(cuts[author], axis=0), signs[author]
        wrong = (np.vecdot(covariates, weights) * sign <= MARGIN).nonzero()[0]
        change = covariates.take(wrong, axis=0)
        change *= sign[wrong, None]
        change += weights.take(wrong, axis=0)
        weights[wrong] = change
        # A change stays in the weights for every later step, which gives its part in their average.
        parts[author, wrong] += 1 - step / len(order)
    for own, part in zip(cuts, parts * signs, strict=True):
        wrong = part.nonzero()[0]
        totals[wrong] += summaries.take(own[wrong], axis=0) * part[wrong, None]
    return np.array([np.vecdot(summaries.take(own, axis=0), totals) for own in cuts])


def stratify(scores: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """Each author's tenth of the scores in each column. Ties fall as `shuffled` has them, not as the file does."""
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


class Matching:
    """The authors stratified by their propensity to use each token.

    Only `counts` is kept for every token, since authors by tokens soon outgrows memory. The random draws are
    the same for each token, so `place` gives a token's strata again whenever they are wanted.
    """

    def __init__(self, histories: Histories, *, seed: int = 0) -> None:
        rng, authors = np.random.default_rng(seed), len(histories.outcome)
        self.histories, self.summaries = histories, histories.summaries(seed)
        self._order = np.concatenate([rng.permutation(authors) for _ in range(EPOCHS)])
        self._draws, self._shuffled = rng.random(authors), rng.permutation(authors)
        tokens, size = np.arange(len(histories.names)), max(256, _CELLS_AT_ONCE // authors)
        parts = []
        for start in steps(range(0, len(tokens), size), "Tokens"):
            treated, _, strata = self.place(tokens[start : start + size])
            parts.append(astuple(Strata.count(strata, treated, histories.outcome)))
        self.counts = Strata(*map(np.concatenate, zip(*parts, strict=True)))

    def place(self, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Authors by `tokens`: who used each, where their history is cut, and their stratum."""
        treated, cuts = self.histories.cuts(tokens, self._draws)
        scores = perceptron_scores(self.summaries, cuts, treated, self._order)
        return treated, cuts, stratify(scores, self._shuffled)
