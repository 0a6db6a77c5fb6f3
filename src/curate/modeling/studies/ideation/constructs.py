"""The nine construct networks, each taught by the posts that a query and their sentiment pick out."""

import re
import warnings
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from curate.modeling.examples import Corpus
from curate.modeling.studies.text.sentiment import sentiment_of
from curate.modeling.studies.text.tokens import commonest, terms_of, tokens_of

Learner = Literal["network", "svm"]

#: The words that each query matches. The paper's own are in a supplement, and these stand in for them.
QUERIES = {
    "burden": r"burden\w*|useless|nuisance",
    "loneliness": r"lonel\w+|alone|isolat\w+|friendless",
    "stress": r"stress\w*|overwhelm\w*|pressure",
    "anxiety": r"anxi\w+|panic\w*|nervous",
    "insomnia": r"insomnia\w*|sleepless\w*|sleep|awake",
    "hopelessness": r"hopeless\w*|pointless|despair\w*",
    "depression 1": r"depressed",
    "depression 2": r"depressi\w+",
    "depression 3": r"worthless\w*|miserable|empty|numb",
}
SUBJECTIVE = 0.5
FEWEST_POSTS, MOST_POSTS = 10, 1000
HIDDEN, TERMS, EPOCHS = 20, 2000, 20


def picked(corpus: Corpus, rows: np.ndarray, construct: str) -> tuple[np.ndarray, np.ndarray]:
    """Among subjective `rows`: the negative ones that match the query, and the positive ones that do not."""
    tokens, query = tokens_of(corpus), re.compile(QUERIES[construct])
    matches = corpus.cached(
        ("query", construct), lambda: tokens.among(filter(query.fullmatch, tokens.vocabulary)) > 0
    )
    polarity, subjectivity = sentiment_of(corpus)[rows].T
    subjective = subjectivity >= SUBJECTIVE
    return rows[subjective & (polarity < 0) & matches[rows]], rows[
        subjective & (polarity > 0) & ~matches[rows]
    ]


def teachable(corpus: Corpus, rows: np.ndarray) -> list[str]:
    """The constructs for which `rows` hold enough posts of both kinds."""
    return [name for name in QUERIES if min(map(len, picked(corpus, rows, name))) >= FEWEST_POSTS]


def fit_constructs(corpus: Corpus, rows: np.ndarray, learner: Learner, seed: int) -> dict[str, np.ndarray]:
    """The arrays of each construct that can be taught, under keys such as `stress/terms`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import LinearSVC

    rng = np.random.default_rng(seed)
    state: dict[str, np.ndarray] = {}
    for name in teachable(corpus, rows):
        sides = picked(corpus, rows, name)
        size = min(MOST_POSTS, *map(len, sides))
        bags = _bags(corpus)[np.concatenate([rng.choice(side, size, replace=False) for side in sides])]
        terms, truth = commonest(bags, most=TERMS, fewest_rows=1)[0], np.repeat([1, 0], size)
        bags = _narrow(bags[:, terms])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if learner == "svm":
                svm = LinearSVC(random_state=seed).fit(bags, truth)
                arrays = {"output": svm.coef_.T, "output_bias": svm.intercept_}
            else:
                network = MLPClassifier(
                    (HIDDEN,),
                    "logistic",
                    alpha=1e-3,
                    learning_rate_init=0.02,
                    max_iter=EPOCHS,
                    random_state=seed,
                ).fit(bags, truth)
                layers = (*network.coefs_, *network.intercepts_)
                arrays = dict(zip(("hidden", "output", "hidden_bias", "output_bias"), layers, strict=True))
        state |= {
            f"{name}/{key}": np.ascontiguousarray(value) for key, value in {"terms": terms, **arrays}.items()
        }
    return state


def construct_scores(
    state: Mapping[str, np.ndarray], corpus: Corpus, rows: np.ndarray
) -> dict[str, np.ndarray]:
    """Each taught construct's score, from 0 to 1, for each of `rows`."""
    taught = [name for name in QUERIES if f"{name}/terms" in state]
    known = np.unique(np.concatenate([np.zeros(0, np.int64), *(state[f"{name}/terms"] for name in taught)]))
    bags, scores = _bags(corpus)[rows][:, known], {}
    for name in taught:
        values = bags[:, np.searchsorted(known, state[f"{name}/terms"])]
        if f"{name}/hidden" in state:
            values = expit(values @ state[f"{name}/hidden"] + state[f"{name}/hidden_bias"])
        scores[name] = expit(values @ state[f"{name}/output"] + state[f"{name}/output_bias"])[:, 0]
    return scores


def _bags(corpus: Corpus) -> Any:
    return corpus.cached("bags of words", lambda: terms_of(corpus, pairs=False).sign())


def _narrow(bags: Any) -> Any:
    """liblinear reads only 32-bit indices."""
    bags.indices, bags.indptr = bags.indices.astype(np.int32), bags.indptr.astype(np.int32)
    return bags
