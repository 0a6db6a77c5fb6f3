"""Reading a table of posts that already carries its labels."""

from pathlib import Path

import pandas as pd

from curate.curation.tables.columns import ROLES, find_column, fold_name
from curate.curation.tables.posts import read_posts
from curate.curation.tables.values import parse_values
from curate.schemas import LABEL_COLUMNS, CurateError, Question, Scheme, TableOptions, Unit, some


def read_labelled(
    path: str | Path, scheme: Scheme, options: TableOptions | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read posts and their labels, from a column named after each question, or `label` if there is one.

    A question that is asked of both posts and authors takes the author's label from `author_QUESTION`. Where
    a row holds a list of posts, its label is the author's. The labels' index is the file's row number.
    """
    options = options or TableOptions()
    wanted = [(unit, question) for question in scheme.questions for unit in question.units]
    roles = {(unit, question.name): _role(unit, question) for unit, question in wanted}
    if odd := [r for r in options.columns if fold_name(r) not in map(fold_name, (*ROLES, *roles.values()))]:
        raise CurateError(f"--column: '{odd[0]}' is neither a field of a post nor a question of the scheme.")
    # A question named `score`, say, takes that column from the post's field of the same name.
    freed = {role: "" for role in ROLES if fold_name(role) in map(fold_name, roles.values())}
    posts = read_posts(
        path, options.model_copy(update={"columns": options.columns | freed}), hints=roles.values()
    )

    def find(role: str) -> str | None:
        names = [role, f"{role}_in_file"]
        return find_column(posts.attrs["unknown"], role, options, source=path, names=names)

    columns = {key: column for key, role in roles.items() if (column := find(role))}
    if label := find("label"):
        columns = {(scheme.risk.units[0], scheme.risk.name): label} | columns
    if posts.attrs["listed"]:
        columns = {("author", name): column for (_, name), column in columns.items()}

    values = {
        (unit, name): parse_values(posts[column], scheme.question(name), options, source=path)
        for (unit, name), column in columns.items()
    }
    found = [_labels(posts, unit, scheme.question(name), values, path) for unit, name in values]
    posts.attrs["unknown"] = [name for name in posts.attrs["unknown"] if name not in columns.values()]
    return posts.drop(columns=list(columns.values())), pd.concat(
        [pd.DataFrame(columns=list(LABEL_COLUMNS), dtype="str"), *found]
    )


def _role(unit: Unit, question: Question) -> str:
    return f"author_{question.name}" if unit == "author" and "post" in question.units else question.name


def _labels(
    posts: pd.DataFrame,
    unit: Unit,
    question: Question,
    values: dict[tuple[Unit, str], pd.Series],
    source: str | Path,
) -> pd.DataFrame:
    value = values[unit, question.name]
    if question.kind == "set":
        # An empty cell is the empty set in a row that was labelled, and missing in one that was not.
        others = [
            other.notna().to_numpy() for key, other in values.items() if key[0] == unit and other is not value
        ]
        value = value.mask(value.isna() & (pd.DataFrame(others).any().to_numpy() if others else True), "")
    item = posts["id" if unit == "post" else "author"]
    labels = pd.DataFrame({"unit": unit, "item": item, "question": question.name, "value": value})
    labels = labels.dropna(subset="value").assign(method="imported")[list(LABEL_COLUMNS)]

    allowed = [level.name for level in question.levels_for(unit)]
    faults = {
        "gives an author's label with no author": labels["item"].isna(),
        f"gives one {unit} different labels": labels.groupby("item")["value"].transform("nunique") > 1,
        "gives an author a label that only a post may have": ~labels["value"].isin(allowed)
        & (question.kind != "set"),
    }
    for fault, rows in faults.items():
        if rows.any():
            where = some(labels.index[rows].unique())
            raise CurateError(
                f"{source}, rows {where}: the column for '{question.name}' {fault}. Mend those rows."
            )
    return labels.drop_duplicates("item")
