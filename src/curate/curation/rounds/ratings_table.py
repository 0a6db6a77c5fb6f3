"""Answers in a plain table: a row a rating, or a row an item with a column a question."""

import pandas as pd

from curate.curation.tables import as_text, find_column, parse_times, parse_values
from curate.schemas import CurateError, Scheme, TableOptions, fold_label, shown, some


def ratings_of(table: pd.DataFrame, scheme: Scheme, options: TableOptions, *, source: object) -> pd.DataFrame:
    """The table's item, rater, question, value and rated_at, checked against the scheme and indexed by row.

    A blank is no answer, except for a set in a row that was answered, where it means that nothing applies.
    """

    def column(role: str, *names: str, required: bool = False) -> str | None:
        return find_column(table.columns, role, options, source=source, names=names, required=required)

    item = column("item") or column("author") or column("item", required=True)
    rater, time = column("rater"), column("rated_at", "rated_at", "updated_at")
    base = pd.DataFrame({"item": as_text(table[item]), "rater": as_text(table[rater]) if rater else None})
    base["rated_at"] = parse_times(table[time], source=source, order=options.date_order) if time else pd.NaT
    parts = []
    if asked := column("question"):
        names = as_text(table[asked]).fillna("").map(fold_label)
        if (unknown := ~names.isin([fold_label(question.name) for question in scheme.questions])).any():
            raise CurateError(
                f"{source}, row {table.index[unknown][0]}: {shown(names[unknown].iloc[0])} is not a question. "
                f"The scheme has {some(question.name for question in scheme.questions)}."
            )
        cells = table[column("value", required=True)]
        for question in scheme.questions:
            own = (names == fold_label(question.name)).to_numpy()
            values = parse_values(cells[own], question, options, source=source)
            blank = as_text(cells[own]).isna() & (question.kind == "set")
            parts.append(base[own].assign(question=question.name, value=values.mask(blank, "").array))
    else:
        columns = {question.name: column(question.name) for question in scheme.questions}
        if not any(columns.values()) and len(scheme.questions) == 1:
            columns = {scheme.risk.name: column("value")}
        if not any(columns.values()):
            raise CurateError(
                f"{source} has no column for any of the questions {some(columns)}, nor `question` and `value` "
                "columns. Name one with --column QUESTION=NAME."
            )
        answers = {
            name: parse_values(table[found], scheme.question(name), options, source=source)
            for name, found in columns.items()
            if found
        }
        for name, values in answers.items():
            if (question := scheme.question(name)).kind == "set":
                alike = [
                    answers[q.name].notna() for q in scheme.asked_of(question.units[0]) if q.name in answers
                ]
                values = values.mask(
                    as_text(table[columns[name]]).isna() & pd.concat(alike, axis=1).any(axis=1), ""
                )
            parts.append(base.assign(question=name, value=values.array))
    ratings = pd.concat(parts).dropna(subset="value").sort_index(kind="stable")
    for role in ("item", *(["rater"] if rater else [])):
        if (blank := ratings[role].isna()).any():
            raise CurateError(f"{source}, row {some(ratings.index[blank].unique())}: the {role} is blank.")
    return ratings
