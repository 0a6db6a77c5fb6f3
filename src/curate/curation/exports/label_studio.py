"""Label Studio's JSON, which has a record a task, and its JSON_MIN and CSV, which have one an annotation."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from curate.curation.exports.annotation import FLAGS_FIELD, TASK_FIELD, Annotation
from curate.curation.tables import ROLES, as_text, find_column, fold_name, parse_numbers
from curate.schemas import CurateError, Scheme, TableOptions

_ITEM_NAMES = (TASK_FIELD, *(name for name in ROLES["item"] if name != "id"), "id")
_BOOKKEEPING = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
_UNKNOWN = "unknown"  # Deleting an account blanks its id.


def from_tasks(
    tasks: Iterable[tuple[int, dict[str, Any]]], *, source: object, options: TableOptions | None = None
) -> list[Annotation]:
    """The annotations and skips of numbered tasks. Drafts are not annotations."""
    found = []
    item_keys: dict[tuple[str, ...], str | None] = {}
    for row, task in tasks:
        try:
            data = task["data"]
            if (keys := tuple(data)) not in item_keys:
                item_keys[keys] = _item_column(keys, options or TableOptions(), source)
            key = item_keys[keys]
            found += [
                Annotation(
                    row=row,
                    item=str(data[key] if key else task["id"]).strip(),
                    rater=_person(made.get("completed_by")) or _UNKNOWN,
                    answers=_answers(made.get("result") or []),
                    editor=_person(made.get("updated_by")),
                    skipped=bool(made.get("was_cancelled")),
                    rated_at=made.get("updated_at") or made.get("created_at"),
                    seconds=None if made.get("lead_time") is None else float(made["lead_time"]),
                    text=data["text"] if isinstance(data.get("text"), str) else None,
                )
                for made in task["annotations"]
            ]
        except (KeyError, TypeError, AttributeError, ValueError):
            raise CurateError(
                f"{source}, task {row}: this is not as Label Studio writes a task. Export the project again as JSON."
            ) from None
    return found


def _item_column(columns: Iterable[str], options: TableOptions, source: object) -> str | None:
    return find_column(columns, "item", options, source=source, names=_ITEM_NAMES)


def _person(account: Any) -> str | None:
    if isinstance(account, dict):
        account = account.get("email") or account.get("id")
    return None if account is None else str(account)


def _answers(result: list[Any]) -> dict[str, list[str]]:
    """The answers about the whole item. The API stores any list as a result, so other entries are passed over."""
    answers: dict[str, list[str]] = {}
    for part in result:
        value = part.get("value") if isinstance(part, dict) else None
        if isinstance(value, dict) and "start" not in value and (chosen := _chosen(value)):
            answers.setdefault(str(part.get("from_name")), []).extend(chosen)
    return answers


def _chosen(value: dict[str, Any]) -> list[str]:
    chosen: Any = next(
        (value[key] for key in ("choices", "taxonomy", "rating", "number") if key in value), []
    )
    return [
        str(one[-1] if isinstance(one, list) and one else one)
        for one in (chosen if isinstance(chosen, list) else [chosen])
    ]


def is_flat(table: pd.DataFrame) -> bool:
    """Whether a table is JSON_MIN or CSV, also after a spreadsheet has restyled its header."""
    return {"annotationid", "annotator", "leadtime"} <= set(map(fold_name, table.columns))


def from_rows(
    table: pd.DataFrame, scheme: Scheme | None, options: TableOptions, *, source: Path
) -> list[Annotation]:
    """The annotations of JSON_MIN or CSV. These formats have lost the skips and who edited what."""
    usual = {fold_name(name): name for name in (*_BOOKKEEPING, "text") if name not in table}
    cells = pd.DataFrame({usual.get(fold_name(name), name): as_text(table[name]) for name in table.columns})
    cells = cells[cells["annotation_id"].notna()]
    item = _item_column(cells.columns, options, source) or "annotation_id"
    questions = _question_columns(cells.drop(columns=item), cells[item], scheme, options, source)
    parsed = {name: {cell: _cell(cell) for cell in cells[name].dropna().unique()} for name in questions}
    if "lead_time" in cells:
        cells["lead_time"] = parse_numbers(cells["lead_time"].str.replace(",", "."), source=source)
    records = cells.astype(object).where(cells.notna(), None).to_dict("records")
    return [
        Annotation(
            row=row,
            item=record[item] or "",
            rater=record["annotator"] or _UNKNOWN,
            answers={name: chosen for name in questions if (chosen := parsed[name].get(record[name]))},
            rated_at=record.get("updated_at") or record.get("created_at"),
            seconds=record.get("lead_time"),
            text=record.get("text"),
        )
        for row, record in zip(cells.index, records, strict=True)
    ]


def _cell(cell: str) -> list[str]:
    """One choice is a plain string, and several are JSON."""
    if cell[0] not in "{[":
        return [cell]
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return [cell]
    parts = value if isinstance(value, list) else [value]
    return [one for part in parts for one in (_chosen(part) if isinstance(part, dict) else [str(part)])]


def _question_columns(
    cells: pd.DataFrame, items: pd.Series, scheme: Scheme | None, options: TableOptions, source: Path
) -> list[str]:
    """Tell answers from the task's own data, which these formats put side by side."""
    columns = [name for name in cells.columns if name not in _BOOKKEEPING]
    if scheme is not None:
        named = [find_column(columns, question.name, options, source=source) for question in scheme.questions]
        if any(named):
            return [name for name in (*named, FLAGS_FIELD) if name in columns]
    data_names = {fold_name(name) for role in ROLES.keys() - {"label", "value"} for name in ROLES[role]}

    def holds_answers(name: str) -> bool:
        if (cells[name].groupby(items).nunique(dropna=False) > 1).any():
            return True  # A task's data is the same for every annotator.
        values = [one for cell in cells[name].dropna().unique() for one in _cell(cell)]
        return bool(values) and max(map(len, values)) <= 40 and len(set(values)) <= 20

    return [name for name in columns if fold_name(name) not in data_names and holds_answers(name)]
