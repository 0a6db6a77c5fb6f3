"""Recognising an export by what it holds."""

from pathlib import Path

import pandas as pd

from curate.curation.exports import doccano, label_studio
from curate.curation.exports.annotation import FLAGS_FIELD, Annotation
from curate.curation.tables import find_column, parse_times, read_table
from curate.schemas import SET_SEPARATOR, CurateError, Scheme, TableOptions, shown, some

_EMPTY_SET = "[]"


def read_annotations(
    path: str | Path,
    scheme: Scheme | None = None,
    options: TableOptions | None = None,
    *,
    table: pd.DataFrame | None = None,
) -> list[Annotation] | None:
    """An export's annotations and skips, or None if the file is some other table.

    Pass `table` if `read_table` has already read the file. With a scheme, answers take its questions' names.
    """
    path, options = Path(path), options or TableOptions()
    if path.suffix.lower() == ".zip":
        found = doccano.from_zip(path, scheme, options)
    else:
        table = read_table(path, options) if table is None else table
        if {"annotations", "data"} <= set(table.columns):
            tasks = zip(table.index, table.to_dict("records"), strict=True)
            found = label_studio.from_tasks(tasks, source=path, options=options)  # type: ignore[arg-type]
        elif label_studio.is_flat(table):
            found = label_studio.from_rows(table, scheme, options, source=path)
        elif doccano.is_member_file(table):
            found = doccano.from_member(table, scheme, options, source=path)
        else:
            return None
    if scheme is not None:
        _name_questions(found, scheme, options, path)
    return found


def _name_questions(found: list[Annotation], scheme: Scheme, options: TableOptions, path: Path) -> None:
    fields = list(dict.fromkeys(name for one in found for name in one.answers if name != FLAGS_FIELD))
    names = {find_column(fields, q.name, options, source=path): q.name for q in scheme.questions}
    names.pop(None, None)
    if not names and len(fields) == 1 and len(scheme.questions) == 1:
        names = {fields[0]: scheme.risk.name}
    if fields and not names:
        raise CurateError(
            f"{path} answers {some(map(shown, fields))}, and the scheme '{scheme.name}' asks "
            f"{some(q.name for q in scheme.questions)}. Match them with --column QUESTION=NAME."
        )
    names[FLAGS_FIELD] = FLAGS_FIELD
    for one in found:
        one.answers = {names[name]: chosen for name, chosen in one.answers.items() if name in names}


def read_export(
    path: str | Path,
    scheme: Scheme | None = None,
    options: TableOptions | None = None,
    *,
    table: pd.DataFrame | None = None,
) -> pd.DataFrame | None:
    """An export's ratings as typed, or None if the file is some other table.

    The columns are item, rater, question, value and rated_at, and the index is the row or task in the file.
    Skips and drafts are left out, and repeats are kept. Several choices are joined by `|`. Where a person
    answered a post but ticked nothing of a set, the value is `[]`. `attrs["sets"]` names the sets: the
    scheme's, or without one, the questions to which someone gave several answers.
    """
    found = read_annotations(path, scheme, options, table=table)
    if found is None:
        return None
    answered = [
        (one, answers)
        for one in found
        if not one.skipped and (answers := {k: v for k, v in one.answers.items() if k != FLAGS_FIELD})
    ]
    if not answered:
        raise CurateError(f"{path} holds no finished annotation.")
    if scheme is None:
        sets = {name for _, answers in answered for name, chosen in answers.items() if len(chosen) > 1}
    else:
        sets = {name for _, answers in answered for name in answers if scheme.question(name).kind == "set"}
    rows = []
    for one, answers in answered:
        units = [set(scheme.question(name).units) for name in answers] if scheme else []
        unticked = (s for s in sorted(sets) if scheme is None or units[0] & set(scheme.question(s).units))
        for name in dict.fromkeys([*answers, *unticked]):
            value = SET_SEPARATOR.join(sorted(answers.get(name, []))) or _EMPTY_SET
            rows.append((one.row, one.item, one.rater, name, value, one.rated_at))
    ratings = pd.DataFrame(rows, columns=["row", "item", "rater", "question", "value", "rated_at"])
    order = options.date_order if options else None
    ratings = ratings.set_index("row").rename_axis(None)
    ratings["rated_at"] = parse_times(ratings["rated_at"], source=path, order=order)
    ratings.attrs["sets"] = sorted(sets)
    return ratings
