"""Imperfect raters."""

import random
from collections.abc import Sequence

import pandas as pd

from curate.schemas import RATING_COLUMNS, SET_SEPARATOR, Question, Scheme


def simulate_ratings(
    labels: pd.DataFrame,
    scheme: Scheme,
    raters: Sequence[str] | pd.DataFrame,
    *,
    error: float = 0.1,
    seed: int = 0,
) -> pd.DataFrame:
    """Ratings that stray from the true `labels` about `error` of the time.

    `raters` is a list of names, who each rate everything, or a table of `item` and `rater`. Each rater has
    their own care and their own lean up or down a scale, and some items are hard for everyone.
    """
    if not isinstance(raters, pd.DataFrame):
        raters = labels[["item"]].drop_duplicates().merge(pd.DataFrame({"rater": raters}), how="cross")
    ratings = labels.merge(raters[["item", "rater"]].drop_duplicates(), on="item")
    rng = random.Random(seed)
    habits = {
        name: (rng.uniform(0.6, 1.4), rng.uniform(0.25, 0.75)) for name in sorted(set(ratings["rater"]))
    }
    hardness = {item: rng.gammavariate(2, 0.5) for item in ratings["item"].unique()}
    questions = {question.name: question for question in scheme.questions}

    def answer(item: str, rater: str, question: str, truth: str) -> str:
        carelessness, upwards = habits[rater]
        if rng.random() >= error * carelessness * hardness[item]:
            return truth
        return _slip(rng, questions[question], truth, upwards)

    columns = (ratings[name] for name in ("item", "rater", "question", "value"))
    return ratings.assign(value=list(map(answer, *columns)))[list(RATING_COLUMNS)]


def _slip(rng: random.Random, question: Question, truth: str, upwards: float) -> str:
    if question.kind == "set":
        members = set(truth.split(SET_SEPARATOR)) ^ {rng.choice(question.names)}
        return SET_SEPARATOR.join(name for name in question.names if name in members)
    if question.kind == "ordinal" and truth in question.scale:
        step = question.scale.index(truth) + (1 if rng.random() < upwards else -1)
        return question.scale[min(max(step, 0), len(question.scale) - 1)]
    return rng.choice([name for name in question.scale if name != truth])
