"""A model's predictions, as `curate predict` writes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from curate.curation.tables import as_text, find_column, find_item, parse_numbers, parse_values, read_table
from curate.schemas import CurateError, Question, TableOptions, Unit, shown, some


@dataclass(frozen=True)
class Predictions:
    """`probabilities` has a row for each post's id or each author, and a column for each level."""

    probabilities: pd.DataFrame
    unit: Unit = "post"
    source: str = "The predictions"
    labels: pd.Series | None = None

    @classmethod
    def read(
        cls,
        source: str | Path | pd.DataFrame,
        options: TableOptions | None = None,
        *,
        labelling: Question | None = None,
    ) -> Self:
        """Read the columns `id` or `author`, and `p_LEVEL` for each level.

        With `labelling`, read `label` as that question's answers. The probabilities may then be absent.
        """
        options = options or TableOptions()
        if isinstance(source, pd.DataFrame):
            table, name = source.reset_index(drop=True), cls.source
        else:
            table, name = read_table(source, options), str(source)
        key, unit = find_item(table.columns, options, source=name)
        levels = {
            column[2:]: column for column in table.columns if column.lower().startswith(("p_", "p ", "p-"))
        }
        if len(levels) < 2 and not labelling:
            raise CurateError(f"{name} needs p_LEVEL for each level, as `curate predict` writes.")
        chances = pd.DataFrame(
            {level: parse_numbers(table[column], source=name) for level, column in levels.items()},
            index=table.index,
        ).astype(float)
        given = chances.dropna(how="all")
        if (bad := ~((given >= 0) & (given <= 1)).all(axis=1)).any():
            raise CurateError(f"{name}, rows {some(given.index[bad])}: each probability must be from 0 to 1.")
        labels = pd.Series(None, table.index, dtype="str")
        if labelling:
            names = ["label", labelling.name]
            column = find_column(table.columns, "label", options, source=name, names=names, required=True)
            labels = parse_values(table[column], labelling, options, source=name)

        items = as_text(table[key])
        said = chances.add_prefix("p_").assign(label=labels)
        items = items[items.notna() & said.notna().any(axis=1) & ~said.assign(item=items).duplicated()]
        if (again := items.duplicated()).any():
            raise CurateError(
                f"{name}, rows {some(items.index[again])}: a second prediction for the same {unit}. Delete one."
            )
        chances = chances.loc[items.index].set_axis(pd.Index(items))
        labels = labels.loc[items.index].set_axis(chances.index)
        return cls(chances.dropna(how="all"), unit, name, labels if labelling else None)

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
