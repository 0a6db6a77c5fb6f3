"""doccano's export: a file for each member, whose name is the only record of the annotator."""

import re
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

import pandas as pd

from curate.curation.exports.annotation import TASK_FIELD, Annotation
from curate.curation.tables import ROLES, as_text, find_column, read_table
from curate.curation.tables.limits import check_unpacked
from curate.schemas import CurateError, Scheme, TableOptions, fold_label

_ITEM_NAMES = (TASK_FIELD, "item", "item_id", "post_id", "id")


def is_member_file(table: pd.DataFrame) -> bool:
    """Whether a table is one member's file: texts with lists of labels, and no column for the rater."""
    if not {"text", "label"} <= set(table.columns) or not set(ROLES["rater"]).isdisjoint(table.columns):
        return False
    return "Comments" in table or all(isinstance(cell, list) for cell in table["label"])


def from_zip(path: Path, scheme: Scheme | None, options: TableOptions) -> list[Annotation]:
    """Every member's annotations."""
    found = []
    try:
        with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
            check_unpacked(path, (member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                name = PurePosixPath(member.filename.replace("\\", "/"))
                if (
                    name.suffix not in (".jsonl", ".json", ".csv")
                    or name.name[0] == "."
                    or not member.file_size
                ):
                    continue
                copy = Path(scratch, f"member{name.suffix}")
                with archive.open(member) as packed, copy.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                source = path / name.name
                try:
                    table = read_table(copy, options)
                except CurateError as error:
                    raise CurateError(str(error).replace(str(copy), str(source))) from None
                found += from_member(table, scheme, options, source=source)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise CurateError(f"{path} is not a ZIP file, or is damaged or encrypted. Export it again.") from None
    return found


def from_member(
    table: pd.DataFrame, scheme: Scheme | None, options: TableOptions, *, source: Path
) -> list[Annotation]:
    """One member's annotations. A text with no label may never have been seen, so it is left out."""
    if source.stem == "all":
        raise CurateError(
            f"{source} pools everyone's labels, so the annotators cannot be told apart. doccano writes it for "
            "a project that shares annotations. Turn that setting off, and export again."
        )
    if "label" not in table:
        raise CurateError(f"{source} has no label column. Export a text classification project from doccano.")
    column = find_column(table.columns, "item", options, source=source, names=_ITEM_NAMES, required=True)
    texts = as_text(table["text"], strip=False) if "text" in table else [None] * len(table)
    found = []
    for row, item, text, cell in zip(table.index, as_text(table[column]), texts, table["label"], strict=True):
        labels = cell.split("#") if isinstance(cell, str) else cell if isinstance(cell, list) else []
        answers: dict[str, list[str]] = {}
        for label in filter(None, (str(label).strip() for label in labels)):
            question, value = _question_of(label, scheme, options)
            answers.setdefault(question, []).append(value)
        if answers:
            found.append(
                Annotation(row, str(item), source.stem, answers, text=text if isinstance(text, str) else None)
            )
    return found


def _question_of(label: str, scheme: Scheme | None, options: TableOptions) -> tuple[str, str]:
    """doccano has one list of labels, so the question is the one that has such a level, or a prefix names it."""
    if scheme is None:
        return "label", label
    prefix, *rest = re.split(r"\s*[:/=]\s*", label, maxsplit=1)
    for question in scheme.questions:
        if rest and fold_label(prefix) == fold_label(question.name):
            return question.name, rest[0]
    meant = next(
        (to for typed, to in options.spellings.items() if fold_label(typed) == fold_label(label)), label
    )
    fitting = [question.name for question in scheme.questions if question.parse(meant) is not None]
    if len(fitting) > 1 and meant:
        raise CurateError(
            f"The doccano label '{meant}' could answer {' or '.join(fitting)}. Name it as {fitting[0]}:{meant}."
        )
    # An unknown label goes to the main question, whose check then lists it with the nearest level.
    return (fitting[0] if fitting else scheme.risk.name), label
