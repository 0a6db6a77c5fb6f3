"""`huang`: a random forest on any groups of the paper's features."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from curate.modeling.encoders.sources import locate
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.examples import Examples
from curate.modeling.models import base
from curate.modeling.studies import forests
from curate.modeling.studies.features import filled_columns, lacks_line, learn_columns, unmet
from curate.modeling.studies.onset import lexica, life, phonology
from curate.modeling.studies.text.categories import word_categories
from curate.modeling.studies.text.tokens import commonest, terms_of, tokens_of

GROUPS = (
    "demographics",
    "polarity",
    "emotion",
    "social",
    "late",
    "rate",
    "phonology",
    "categories",
    "ngrams",
)
_PLF = GROUPS[:4]
#: Each group alone, the pattern of life of Chang et al., the paper's own, that with phonology, and pure text.
ENSEMBLES = {
    **{group: (group,) for group in GROUPS},
    "plf": _PLF,
    "bdplf": (*_PLF, "late", "rate"),
    "bdplf-phonology": (*_PLF, "late", "rate", "phonology"),
    "text-no-phonology": ("demographics", "emotion"),
    "text": ("demographics", "emotion", "phonology"),
    "all": GROUPS,
}
_TIMED = {
    "polarity": life.POLARITY,
    "social": life.SOCIAL,
    "late": ("late posts",),
    "rate": ("rate difference",),
}


class HuangSettings(base.Settings):
    sources: ClassVar[tuple[str, ...]] = ("liwc", "age_lexicon", "gender_lexicon")

    demographics: bool = True
    polarity: bool = True
    emotion: bool = True
    social: bool = True
    late: bool = True
    rate: bool = True
    phonology: bool = True
    categories: bool = False
    ngrams: bool = False
    liwc: str | None = Field(default=None, description="A LIWC .dic file. By default, Empath's categories.")
    age_lexicon: str | None = Field(default=None, description="A table of `term` and `weight`.")
    gender_lexicon: str | None = Field(default=None, description="A table of `term` and `weight`.")
    terms: int = Field(default=2000, ge=1, description="The most words and pairs.")
    trees: int = Field(default=100, ge=1, le=10_000)


def tf_idf(counts: Any, users: np.ndarray, authors: int) -> np.ndarray:
    """The paper's weights, count × log(authors / (1 + the term's users)), with each row of unit length."""
    weighted = counts.toarray() * np.log(authors / (1 + users))
    return ratio(weighted, np.linalg.norm(weighted, axis=1, keepdims=True), 0)


class Huang(base.Model):
    Settings = HuangSettings
    summary = "A random forest on mood, emotion, rhythm of posting, mentions and phonological energy."
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        name: {group: group in chosen for group in GROUPS} for name, chosen in ENSEMBLES.items()
    }

    def fit(self, train: Examples, validation: Examples | None) -> None:
        table = self.table(train)
        self.state = learn_columns(table)
        if self.settings.ngrams:
            terms, users = commonest(train.membership() @ terms_of(train.corpus), most=self.settings.terms)
            self.state |= {"terms": terms, "users": users, "authors": np.array([len(train)])}
        options = {"n_estimators": self.settings.trees, "random_state": self.seed}
        self.state |= forests.freeze(
            [forests.grow(self._features(train, table), train.y, **options)], len(self.levels)
        )

    def predict(self, examples: Examples) -> np.ndarray:
        return forests.vote(self.state, self._features(examples, self.table(examples)))

    def lacks(self, examples: Examples) -> str:
        names = [name for group, own in _TIMED.items() if getattr(self.settings, group) for name in own]
        lacking = unmet(examples.corpus, names, life.NEEDS)
        for trait in ("age", "gender"):
            if self.settings.demographics and not getattr(self.settings, f"{trait}_lexicon"):
                lacking[f"{trait}_lexicon setting"] = [trait]
        return lacks_line(lacking)

    def table(self, examples: Examples) -> pd.DataFrame:
        """Every chosen feature but the n-grams, which are fitted. What the data cannot give is NaN."""
        makers = {
            "demographics": self._demographics,
            "polarity": life.polarity,
            "emotion": _emotions,
            "social": life.social,
            "late": life.late_posts,
            "rate": life.rate_difference,
            "phonology": _phonology,
            "categories": self._categories,
        }
        parts = [make(examples) for group, make in makers.items() if getattr(self.settings, group)]
        return pd.concat([pd.DataFrame(index=range(len(examples))), *parts], axis=1)

    def _features(self, examples: Examples, table: pd.DataFrame) -> np.ndarray:
        values, state = filled_columns(self.state, table, examples.corpus, life.NEEDS), self.state
        if "terms" not in state:
            return values
        counts = (examples.membership() @ terms_of(examples.corpus))[:, state["terms"]]
        return np.hstack([values, tf_idf(counts, state["users"], state["authors"][0])])

    def _demographics(self, examples: Examples) -> pd.DataFrame:
        members, tokens = examples.membership(), tokens_of(examples.corpus)

        def scores(source: str) -> np.ndarray:
            sums = examples.corpus.cached(
                ("lexicon", source), lambda: lexica.weighted_sums(tokens, locate(source))
            )
            return ratio(members @ sums, members @ tokens.words)

        sources = {"age": self.settings.age_lexicon, "gender": self.settings.gender_lexicon}
        return pd.DataFrame({trait: scores(source) for trait, source in sources.items() if source})

    def _categories(self, examples: Examples) -> pd.DataFrame:
        corpus, liwc = examples.corpus, self.settings.liwc
        counts = corpus.cached(
            ("categories", liwc), lambda: word_categories(liwc and locate(liwc)).count(tokens_of(corpus))
        )
        return pd.DataFrame((examples.membership() @ counts).toarray() / examples.sizes[:, None]).add_prefix(
            "category "
        )


def _emotions(examples: Examples) -> pd.DataFrame:
    corpus = examples.corpus
    counts = examples.membership() @ corpus.cached("emotions", lambda: lexica.emotions(tokens_of(corpus)))
    return pd.DataFrame(ratio(counts, counts.sum(axis=1, keepdims=True), 0), columns=lexica.EMOTIONS)


def _phonology(examples: Examples) -> pd.DataFrame:
    corpus = examples.corpus
    totals = examples.membership() @ corpus.cached("energies", lambda: phonology.energies(tokens_of(corpus)))
    return pd.DataFrame(ratio(totals[:, :-1], totals[:, -1:]), columns=list(phonology.CATEGORIES))
