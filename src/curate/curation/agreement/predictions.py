"""A model's predictions, as `curate predict` writes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from curate.curation.tables import as_text, find_column, parse_numbers, read_table
from curate.schemas import CurateError, Question, TableOptions, Unit, shown, some


@dataclass(frozen=True)
class Predictions:
    """`probabilities` has a row for each post's id or each author, and a column for each level."""

    probabilities: pd.DataFrame
    unit: Unit = "post"
    source: str = "The predictions"

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read the columns `id` or `author`, and `p_LEVEL` for each level."""
        table, options = read_table(path), TableOptions()
        post = find_column(table.columns, "id", options, source=path)
        key = post or find_column(table.columns, "author", options, source=path)
        levels = {name[2:]: name for name in table.columns if name.lower().startswith("p_")}
        if key is None or len(levels) < 2:
            raise CurateError(
                f"{path} needs id or author, and p_LEVEL for each level, as `curate predict` writes."
            )
        found = pd.DataFrame(
            {level: parse_numbers(table[name], source=path) for level, name in levels.items()}
        )
        found, items = found.astype(float).dropna(how="all"), as_text(table[key])
        if (bad := ~((found >= 0) & (found <= 1)).all(axis=1)).any():
            raise CurateError(f"{path}, rows {some(found.index[bad])}: each probability must be from 0 to 1.")
        items = items.loc[found.index].dropna()
        if (again := items.duplicated()).any():
            raise CurateError(
                f"{path}, rows {some(items.index[again])}: a second prediction for the same {key}."
            )
        return cls(found.loc[items.index].set_axis(pd.Index(items)), "post" if post else "author", str(path))

    def answers(self, asked: Sequence[tuple[Question, Unit]]) -> tuple[str, Unit]:
        """Which question they answer: the one that has their levels, preferably for their unit."""

        def fit(candidate: tuple[Question, Unit]) -> tuple[int, bool]:
            known = sum(candidate[0].parse(level) is not None for level in self.probabilities.columns)
            return known * (candidate[0].kind != "set"), candidate[1] == self.unit

        question, unit = max(asked, key=fit)
        if fit((question, unit))[0] < 2:
            levels = some(map(shown, self.probabilities.columns), most=8)
            raise CurateError(
                f"{self.source} predicts {levels}, and no question that was rated has those levels."
            )
        return question.name, unit

    def of(self, question: Question, labelled: "pd.Index[str]") -> pd.DataFrame:
        """The probabilities under the question's names for its levels."""
        found = self.probabilities.rename(columns=lambda level: question.parse(level) or level)
        if self.unit == "author":  # `Sam_01` and `sam_01` are one account.
            spelt = {name.lower(): name for name in labelled}
            found = found.rename(index=lambda name: spelt.get(name.lower(), name))
        if not found.index.isin(labelled).any():
            raise CurateError(
                f"{self.source} predicts no {self.unit} that has a label for '{question.name}'. "
                "Predict the items that were rated, under the same ids."
            )
        return found[~found.index.duplicated()]
