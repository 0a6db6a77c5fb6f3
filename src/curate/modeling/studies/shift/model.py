"""`dechoudhury`: the five regularised logistic models."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from curate.modeling.evaluation.metrics import ratio
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.examples import Examples
from curate.modeling.models import base
from curate.modeling.models.logistic import apply_logistic, fit_logistic
from curate.modeling.studies.features import filled_columns, lacks_line, learn_columns, unmet
from curate.modeling.studies.shift.measures import FAMILIES, NEEDS, measure, styles
from curate.modeling.studies.text.tokens import commonest, terms_of

PARTS = (*FAMILIES, "content")
_STRENGTHS = (0.001, 0.01, 0.1, 1.0)
_INNER_FOLDS = 3
#: Together the tokens vary as much as this many measures, so that thousands of them do not drown the 17.
_CONTENT_WEIGHT = 100


class DeChoudhurySettings(base.Settings):
    structure: bool = True
    awareness: bool = True
    interaction: bool = True
    content: bool = True
    terms: int = Field(default=15_000, ge=1, description="The most words and pairs in the content model.")
    c: float | None = Field(
        default=None, gt=0, description="The inverse penalty. By default, cross-validated."
    )


class DeChoudhury(base.Model):
    Settings = DeChoudhurySettings
    summary = "Logistic regression with an L2 penalty, on 17 measures of style and interaction and on word frequencies."
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        **{part: {other: other == part for other in PARTS} for part in PARTS},
        "full": {},
    }
    self_calibrating = True

    def fit(self, train: Examples, validation: Examples | None) -> None:
        self.state = {"style": styles(train).mean(axis=0)}
        self.state |= learn_columns(self._measures(train))
        values = self._filled(train)
        self.state |= {"centre": values.mean(axis=0), "spread": values.std(axis=0)}
        if self.settings.content:
            counts = train.membership() @ terms_of(train.corpus)
            self.state["terms"] = commonest(counts, most=self.settings.terms, fewest_rows=3)[0]
            roots = self._roots(train)
            spread = np.sqrt((roots.power(2).mean(axis=0) - roots.mean(axis=0) ** 2).clip(1e-12))
            self.state["scales"] = np.sqrt(_CONTENT_WEIGHT / max(1, len(spread))) / spread.clip(1e-3)
        features = self._features(train)
        self.state |= self._fitted(features, train.y, self.settings.c or self._strength(features, train))

    def predict(self, examples: Examples) -> np.ndarray:
        return apply_logistic(self.state, self._features(examples))

    def lacks(self, examples: Examples) -> str:
        return lacks_line(unmet(examples.corpus, self._names(), NEEDS))

    def _names(self) -> list[str]:
        return [
            name for family, names in FAMILIES.items() if getattr(self.settings, family) for name in names
        ]

    def _measures(self, examples: Examples) -> pd.DataFrame:
        table = measure(examples, self.state["style"])
        # Counts and lengths have long tails, and a few busy authors would set their weights.
        table[list(FAMILIES["interaction"])] = np.arcsinh(table[list(FAMILIES["interaction"])])
        return table[self._names()]

    def _filled(self, examples: Examples) -> np.ndarray:
        return filled_columns(self.state, self._measures(examples), examples.corpus, NEEDS)

    def _roots(self, examples: Examples) -> Any:
        """The square root of each term's relative frequency, which evens out their variances."""
        counts = examples.membership() @ terms_of(examples.corpus)
        shares = sparse.diags_array(ratio(np.ones(len(examples)), counts.sum(axis=1), 0))
        return (shares @ counts[:, self.state["terms"]]).sqrt()

    def _features(self, examples: Examples) -> Any:
        values = ((self._filled(examples) - self.state["centre"]) / self.state["spread"]).clip(-5, 5)
        if "terms" not in self.state or not len(self.state["terms"]):
            return values
        return sparse.hstack(
            [sparse.csr_array(values), self._roots(examples) * self.state["scales"]], format="csr"
        )

    def _fitted(self, features: Any, targets: np.ndarray, strength: float) -> dict[str, np.ndarray]:
        return fit_logistic(features, targets, len(self.levels), C=strength, tol=1e-3, max_iter=200)

    def _strength(self, features: Any, train: Examples) -> float:
        """The penalty with the least deviance over the protocol's folds of the training authors."""
        if train.table["cluster"].nunique() < 2 * _INNER_FOLDS:
            return _STRENGTHS[-2]
        splits = Protocol(folds=_INNER_FOLDS, seed=self.seed).folds_of(train)

        def deviance(strength: float) -> float:
            total = 0.0
            for split in splits:
                fitted = self._fitted(features[split.train], train.y[split.train], strength)
                chances = apply_logistic(fitted, features[split.test])
                total -= np.log(chances[np.arange(len(chances)), train.y[split.test]].clip(1e-6)).sum()
            return total

        return min(_STRENGTHS, key=deviance)
