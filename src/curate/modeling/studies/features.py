"""Features that some data cannot give, such as hours of posting where posts have no times."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from curate.modeling.evaluation.metrics import ratio
from curate.modeling.examples import Corpus, Examples
from curate.schemas import CurateError

#: The field of a post that each feature needs, for those that need more than text.
Needs = Mapping[str, str]


def field(corpus: Corpus, name: str) -> np.ndarray:
    """A numeric field of each post, NaN where it or the whole column is missing."""
    if name not in corpus.posts:
        return np.full(len(corpus.posts), np.nan)
    return corpus.posts[name].to_numpy(float, na_value=np.nan)


def mean_by_example(examples: Examples, values: np.ndarray) -> np.ndarray:
    """The mean of a value of each post over each example's posts, leaving out NaN."""
    members = examples.membership()
    return ratio(members @ np.nan_to_num(values), members @ (~np.isnan(values)).astype(float))


def unmet(corpus: Corpus, names: Iterable[str], needs: Needs) -> dict[str, list[str]]:
    """Each field that no post has, and those of the named features that need it."""
    lacking: dict[str, list[str]] = {}
    for name in names:
        if name in needs and (needs[name] not in corpus.posts or corpus.posts[needs[name]].isna().all()):
            lacking.setdefault(needs[name], []).append(name)
    return lacking


def lacks_line(lacking: Mapping[str, list[str]]) -> str:
    """`unmet`, as a model card words it."""
    parts = [f"{', '.join(names)} (no {column})" for column, names in lacking.items()]
    return f"Left out: {'; '.join(parts)}." if parts else ""


def learn_columns(table: pd.DataFrame) -> dict[str, np.ndarray]:
    """Which features vary in a training fold, and the medians that stand in for their gaps."""
    used = (table.nunique() > 1).to_numpy(bool)
    return {"used": used, "medians": table.loc[:, used].median().to_numpy(float)}


def filled_columns(
    state: Mapping[str, np.ndarray], table: pd.DataFrame, corpus: Corpus, needs: Needs
) -> np.ndarray:
    """The features that `learn_columns` chose. Guessing a whole field would give scores that mean nothing."""
    chosen = table.loc[:, state["used"]]
    if lacking := unmet(corpus, chosen.columns, needs):
        raise CurateError(
            f"The model was trained on posts with {', '.join(lacking)}, which these posts lack. Prepare them "
            "as the cohort's were, or train a preset that needs only text."
        )
    values = chosen.to_numpy(float)
    return np.where(np.isnan(values), state["medians"], values)
