"""Who first used each token when, and so what each author had written before any other token."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csc_array, csr_array

from curate.modeling.examples import Examples
from curate.modeling.studies.text.tokens import tokens_of

#: The covariates: this many components of all the tokens, and this many single tokens that go with the outcome.
COMPONENTS, SCREENED = 16, 32


@dataclass(frozen=True)
class Histories:
    """The tokens that enough authors use, on a clock that counts sentences through all the authors' posts.

    Author `a` wrote the sentences from `starts[a]` up to `starts[a + 1]`. `first` is a sparse matrix of authors
    by tokens, holding 1 + the sentence of the first use. `posts` marks the tokens of each post.
    """

    names: list[str]
    starts: np.ndarray
    first: Any
    posts: Any
    outcome: np.ndarray

    @classmethod
    def of(cls, examples: Examples, *, fewest: int) -> Self:
        """From one example an author, whose posts stand together and in order, as the task `shift` leaves them."""
        tokens = tokens_of(examples.corpus)
        places, codes = tokens.grams()
        posts = tokens.texts[places]
        authors = np.repeat(np.arange(len(examples)), examples.sizes)[posts]
        known, columns = np.unique(codes, return_inverse=True)
        # Words and pairs are each in order of time, so the first match is the first use.
        uses, earliest = np.unique(columns * len(examples) + authors, return_index=True)
        kept = np.bincount(uses // len(examples), minlength=len(known)) >= fewest
        entries = (tokens.sentences[places[earliest]] + 1, (authors[earliest], columns[earliest]))
        first = csc_array(entries, shape=(len(examples), len(known)))[:, kept]
        marks = csr_array((np.ones(len(posts), bool), (posts, columns)), shape=(len(tokens), len(known)))
        clock = np.r_[tokens.sentences, tokens.sentences.max(initial=-1) + 1]
        starts = clock[tokens.starts[np.r_[0, examples.sizes.cumsum()]]]
        return cls(tokens.spell(known[kept]), starts, first, marks[:, kept], examples.y)

    @cached_property
    def used(self) -> Any:
        """A sparse matrix of authors by tokens, holding 1 for a use at any time."""
        return (self.first > 0).astype(np.float32)

    @cached_property
    def screened(self) -> np.ndarray:
        """The tokens most strongly tied to the outcome. Only such a token can confound another on its own."""
        users = self.used.sum(axis=0)
        excess = self.used.T @ (self.outcome - self.outcome.mean())
        strength = excess**2 / np.maximum(users * (len(self.outcome) - users), 1)
        return np.asarray(np.argsort(-strength, kind="stable")[:SCREENED])

    def cuts(self, targets: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Who used each target, and the sentence before which each author's history ends: authors by targets.

        A user's history ends where they first use it. Anyone else's ends as far through their own posts as a
        user's does, whom their draw in [0, 1) picks. With whole histories, length would tell the two apart.
        """
        first, lengths = self.first[:, targets], np.diff(self.starts)
        shares = (first.data - 0.5 - self.starts[first.indices]) / lengths[first.indices]
        drawn = first.indptr[:-1] + (draws[:, None] * np.diff(first.indptr)).astype(np.int64)
        borrowed = self.starts[:-1, None] + (shares[drawn] * lengths[:, None]).astype(np.int64)
        own = first.toarray()
        # An author with no sentence at all would otherwise point past the last one.
        cuts = np.where(own > 0, own - 1, np.minimum(borrowed, self.starts[-1] - 1))
        return np.ascontiguousarray(own > 0), np.ascontiguousarray(cuts)

    def earlier(self, cuts: np.ndarray) -> Any:
        """The paper's binary vectors: a sparse matrix of the tokens that each author used before their cut."""
        first = self._by_author
        before = first.data <= np.repeat(cuts, np.diff(first.indptr))
        ends = np.r_[0, before.cumsum()][first.indptr]
        return csr_array((np.ones(ends[-1], np.float32), first.indices[before], ends), shape=first.shape)

    @cached_property
    def _by_author(self) -> Any:
        return self.first.tocsr()

    def summaries(self, seed: int) -> np.ndarray:
        """For each sentence, the binary vector of its author's earlier tokens, reduced to a few dozen numbers.

        The reduction is linear, so one running sum serves every target. The columns are uncorrelated with unit
        variance, in which a perceptron learns fastest, and the last is the constant 1.
        """
        uses, sentences = self.first.tocoo(), max(1, self.starts[-1])
        news = csr_array(
            (np.ones(uses.nnz, np.float32), (uses.data - 1, uses.col)), (sentences, len(self.names))
        )
        authors = np.searchsorted(self.starts, np.arange(sentences), side="right") - 1
        scores, shares, weights = _components(self.used, seed)
        loadings = (self.used.T @ scores) * weights[:, None]
        # An author's own part in a loading is taken out, or it would carry word of what they wrote later.
        own = scores[authors] * (news @ ((1 - shares) * weights))[:, None]
        steps = np.c_[news @ loadings - own, news[:, self.screened].toarray(), news.sum(axis=1)].astype(
            np.float64
        )
        sums = steps.cumsum(axis=0) - steps
        sums -= sums[self.starts[authors]]
        sums -= sums.mean(axis=0)
        sums /= sums.std(axis=0).clip(1e-9)
        variances, axes = np.linalg.eigh(sums.T @ sums / sentences)
        kept = variances > 1e-6
        whitened = sums @ (axes[:, kept] / np.sqrt(variances[kept]))
        return np.column_stack([whitened, np.ones(sentences)]).astype(np.float32)


def _components(used: Any, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The authors' leading principal components, each token's share of authors, and its weight in them."""
    from sklearn.utils.extmath import randomized_svd

    shares = used.mean(axis=0)
    weights = 1 / np.maximum(shares * (1 - shares), 0.05)
    # The first singular vector is close to the mean, so one more is taken and all are centred.
    count = min(COMPONENTS + 1, *used.shape)
    scores = randomized_svd((used * np.sqrt(weights)).tocsr(), count, n_iter=4, random_state=seed)[0]
    return scores - scores.mean(axis=0), shares, weights
