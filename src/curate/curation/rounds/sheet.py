"""Disputes as a spreadsheet, for a team that settles them by discussion."""

from pathlib import Path

import pandas as pd

from curate.curation.ledger import open_ledger
from curate.curation.rounds.adjudication import UNDECIDED, decide, tally
from curate.curation.rounds.flags import open_flags
from curate.curation.rounds.labels import OFF_TOPIC, settle, standing
from curate.curation.rounds.recording import stored_path
from curate.curation.rounds.records import LABEL_KEY
from curate.curation.study import Study
from curate.curation.tables import as_text, check_output, find_column, parse_values, read_table, write_table
from curate.schemas import CurateError, TableOptions, fold_label, some

_CELL = 32_000  # characters; a workbook's cell holds a few more
_COLUMNS = ("item", "question", "final")


def write_sheet(study: Study, out: str | Path) -> int:
    """Write a row for each disputed label, with the text, the votes without names and an empty `final`."""
    out = Path(out)
    check_output(out)
    if out.exists():
        raise CurateError(f"{out} already exists, and may hold decisions. Choose a new name.")
    with open_ledger(study, write=True) as ledger:
        (labels, _), posts = standing(ledger, study.scheme), study.posts()
        disputes = labels[labels["reason"].isin(UNDECIDED)]
        if disputes.empty:
            return 0
        withheld = posts["id"].isin(open_flags(ledger, posts))
        posts["text"] = posts["text"].mask(withheld, "(withheld until its identifier is mended)")
        timelines = posts[posts["author"].isin(disputes["item"])].sort_values("created_at", kind="stable")
        texts = pd.concat(
            [posts.set_index("id")["text"], timelines.groupby("author")["text"].agg("\n\n".join)]
        )
        texts = disputes["item"].map(texts).astype("str")
        levels = {question.name: ", ".join(question.names) for question in study.scheme.questions}
        sheet = pd.DataFrame(
            {
                "item": disputes["item"],
                "text": texts.mask(texts.str.len() > _CELL, texts.str[:_CELL] + " […]"),
                "question": disputes["question"],
                "votes": disputes["votes"].map(tally),
                "final": None,
                "levels": disputes["question"].map(levels),
            }
        )
        ledger.append("files", [(stored_path(study, out), True)], once=True)
        write_table(sheet, out, private=True)
    return len(sheet)


def read_sheet(study: Study, path: str | Path, options: TableOptions | None = None) -> int:
    """Record a filled sheet, and count the new decisions. If any row is faulty, nothing is recorded.

    A blank `final` leaves the label unsettled, `none` is the empty set, and `off topic` drops the post.
    """
    path, options = Path(path), options or TableOptions()
    table = read_table(path, options, hints=_COLUMNS)
    item, asked, final = (
        find_column(table.columns, c, options, source=path, required=True) for c in _COLUMNS
    )
    table = table[as_text(table[final]).notna()]
    typed = as_text(table[final])
    names = {fold_label(question.name): question.name for question in study.scheme.questions}
    rows = pd.DataFrame(
        {
            "item": as_text(table[item]),
            "question": as_text(table[asked]).fillna("").map(fold_label).map(names),
        }
    )
    rows = rows.astype("str").assign(value=pd.Series(OFF_TOPIC, rows.index, dtype="str"), row=rows.index)
    for question in study.scheme.questions:
        own = typed[rows["question"] == question.name]
        drops = [fold_label(cell.strip("()")) == "off topic" and question.parse(cell) is None for cell in own]
        own = own[~pd.Series(drops, own.index, dtype=bool)]
        rows.loc[own.index, "value"] = parse_values(own, question, options, source=path)
    rows = rows.dropna(subset="value").drop_duplicates(["item", "question", "value"])

    def refuse(bad: pd.Series, fault: str) -> None:
        if bad.any():
            raise CurateError(f"{path}, row {some(rows.loc[bad, 'row'])}: {fault}")

    refuse(rows.duplicated(["item", "question"]), "an earlier row settles this label otherwise. Delete one.")
    with open_ledger(study, write=True) as ledger:
        labels, _ = settle(ledger, study.scheme)
        rows = rows.merge(labels.rename(columns={"value": "current"}), on=["item", "question"], how="left")
        refuse(
            rows["unit"].isna(),
            "no round asked this question of this item. Restore the cells, or delete the row.",
        )
        for question in study.scheme.questions:
            barred = [OFF_TOPIC, *(set(question.names) - set(question.scale))]
            wrong = (
                (rows["unit"] == "author") & (rows["question"] == question.name) & rows["value"].isin(barred)
            )
            refuse(wrong, "that answer is for posts, and this item is an author.")
        new = rows[(rows["value"] != rows["current"]) | ~rows["method"].isin(["discussed", "unanimous"])]
        ledger.append("files", [(stored_path(study, path), True)], once=True)
        decide(ledger, study, new[[*LABEL_KEY, "value", "votes"]], "discussed")
    return len(new)
