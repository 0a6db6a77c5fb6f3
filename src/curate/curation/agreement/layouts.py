"""Telling how a table lays out its ratings, and taking it apart into columns of answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from curate.curation.agreement.questions import is_set, is_wordy, label_key
from curate.curation.agreement.scale import number
from curate.curation.tables import ROLES, as_text, find_column, fold_name, parse_times
from curate.curation.tables.values import MISSING_WORDS, present
from curate.schemas import CurateError, Scheme, TableOptions, Unit, shown, some

_ITEMS = (
    *ROLES["item"],
    *ROLES["id"],
    *(
        "subject",
        "subject_id",
        "case",
        "case_id",
        "unit",
        "unit_id",
        "doc",
        "doc_id",
        "document",
        "document_id",
    ),
    *("sample", "sample_id", "example", "example_id", "text_id", "item_no", "uid", "uuid"),
)
_RATERS = (
    *ROLES["rater"],
    "coder_id",
    "worker_id",
    "observer",
    "reviewer",
    "labeller",
    "labeler",
    "rater_name",
)
_TIMES = ("rated_at", "annotated_at", "labelled_at", "labeled_at", "updated_at", *ROLES["created_at"])
_GOLD = ("gold", "gold_label", "truth", "ground_truth")
_ALSO_QUESTIONS = ("confidence", "method", "duration", "seconds", "community", "final", "finallabel")
_TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
FINAL = ("final", "final_label", "consensus", "majority", "adjudicated")
#: Columns that hold neither a rater's answers nor anything else that is measured.
_ASIDE = (
    *(name for role in ("text", "title", "community", "thread_id", "author") for name in ROLES[role]),
    *(*ROLES["id"], *_TIMES, "index", "row", "unnamed: 0", "url", "link", "permalink", "round", "batch"),
    *("note", "notes", "comments", "remarks", "lead_time", "seconds", "duration", "confidence", "method"),
    *("poster", "redditor", "handle", "account", "name", "email", "annotation_id", *FINAL),
)
HINTS = (*_ITEMS, *_RATERS, *_GOLD)
ROLE_NAMES = (
    "item",
    "id",
    "rater",
    "question",
    "value",
    "label",
    "unit",
    "author",
    "rated_at",
    "role",
    "gold",
)


@dataclass
class Answers:
    """One column of answers as typed, and for each of its cells who gave it and about what."""

    source: Path
    question: str | None  # None where the table does not name it
    cells: pd.Series
    about: pd.DataFrame  # item, rater, and any of author, rated_at, role, unit and gold
    unit: Unit | None = None
    answered: "pd.Series | bool" = False  # where a blank cell is the empty set, should the question be a set
    opaque: bool = False  # the items are texts or account names, which no report may show


class Sheet:
    """A table, and the role that each of its columns plays."""

    def __init__(
        self,
        path: Path,
        table: pd.DataFrame,
        scheme: Scheme | None,
        options: TableOptions,
        *,
        wanted: Sequence[str] = (),
        label_names: Sequence[str] = (),
    ) -> None:
        """`wanted` columns hold labels whatever they look like. One of `label_names` is the only one that does."""
        self.path, self.table, self.scheme, self.options = path, table, scheme, options
        self.free = list(table.columns)
        self._texts: dict[str, pd.Series] = {}
        self.notes: list[str] = []
        self.named = dict(self._scheme_columns())
        chosen = [column for column in self.free if fold_name(column) in map(fold_name, wanted)]
        self.free = [column for column in self.free if column not in chosen]

        self.rater = self._take("rater", _RATERS)
        self.question = self._take("question", ROLES["question"])
        label_names = (*label_names, *ROLES["value"]) if self.question else label_names
        label = self._take("label" if "label" in options.columns else "value", label_names)
        if self.question and not label:
            raise CurateError(f"{path} has a question column and no value column. Add --column value=NAME.")
        self.unit = self._take("unit", [name for name in self.free if self._names_units(name)])
        self.item = self._take("id" if "id" in options.columns else "item", _ITEMS)
        self.author = self._take("author", ROLES["author"])
        self.opaque = False
        self._find_the_rest()
        self._drop_totals()
        self.role = self._take("role", ["role"])
        self.time = self._take("rated_at", _TIMES)

        self.labels = [label] if label else [*chosen, *self._label_columns()]
        # Beside a single other column, as in `gold,model`, gold is the second rater.
        self.gold = self._take("gold", _GOLD if self.rater or len(self.labels) != 2 else ())
        golds = {
            name: self._take("", [f"gold_{name}", f"{name}_gold"]) for name in (*self.named, *self.labels)
        }
        self.golds = {name: gold for name, gold in golds.items() if gold}
        self.labels = [name for name in self.labels if name not in (self.gold, *self.golds.values())]
        if left_out := [name for name in self.free if name not in self.labels]:
            self.notes.append(
                f"{path.name}: columns that are not measured: {some(map(shown, left_out), most=12)}."
            )

    def text(self, column: str) -> pd.Series:
        """A column's cells as strings."""
        if column not in self._texts:
            self._texts[column] = as_text(self.table[column])
        return self._texts[column]

    def _take(self, role: str, names: Sequence[str]) -> str | None:
        """Claim the column that `--column` gives a role, or else the first of `names`."""
        if not names and role not in self.options.columns:
            return None
        column = find_column(self.free, role, self.options, source=self.path, names=names)
        if column is not None:
            self.free.remove(column)
        return column

    def _names_units(self, column: str) -> bool:
        """Krippendorff calls an item a unit, so the name alone does not tell."""
        return fold_name(column) == "unit" and bool(
            self.text(column).str.lower().isin(["post", "author"]).any()
        )

    def _scheme_columns(self) -> Iterator[tuple[str, tuple[str, Unit]]]:
        for question in self.scheme.questions if self.scheme else ():
            for at, unit in enumerate(question.units):
                role = f"{unit}_{question.name}" if at else question.name
                if column := self._take(role, [role]):
                    yield column, (question.name, unit)

    def _find_the_rest(self) -> None:
        """Make do where the item or the rater has no column of a usual name."""
        if self.item is None and "item" not in self.options.columns:
            self.item = self._take("item", ROLES["text"])
            self.opaque = self.item is not None and bool(self.text(self.item).str.contains(" ").any())
            if self.item is None and not (self.author and self.text(self.author).is_unique):
                self.item = self._unnamed_ids()
            if self.item is None and self.author:
                self.item, self.author, self.opaque = self.author, None, True
        if self.item is None:
            if self.rater:
                raise CurateError(
                    f"{self.path} has raters and no item column. Name it with --column item=NAME."
                )
            return
        items = self.text(self.item)
        self.opaque = self.opaque or bool(items.str.contains(r"\s\S+\s+\S+\s|^.{81}").any())
        if self.rater or not self.author or "author" in self.options.columns:
            return
        # Tools call an annotator a user. An item has one author, so several must be its raters.
        if (self.text(self.author).groupby(items).nunique() > 1).any():
            self.rater, self.author = self.author, None

    def _drop_totals(self) -> None:
        """A spreadsheet's closing rows of sums or means are no items."""
        last = self.text(self.item).tail(3).str.lower().str.strip(": ") if self.item else pd.Series()
        if len(totals := last.index[last.isin(_TOTALS)]):
            self.table, self._texts = self.table.drop(index=totals), {}
            self.notes.append(f"{self.path.name}: row(s) {some(totals)} hold totals, and are not measured.")

    def _unnamed_ids(self) -> str | None:
        """The first column, if it numbers or names the rows instead of rating them."""
        if self.rater or len(self.free) < 2 or not self.text(first := self.free[0]).is_unique:
            return None
        own, others = self._labels_in([first]), self._labels_in(self.free[1:])
        if len(own & others) > len(own) / 2:
            raise CurateError(
                f"{self.path}: the column {shown(first)} could hold ids or a rater's labels. "
                "Add --column item=NAME if it holds ids, or --column item= if each row is simply an item."
            )
        return self.free.pop(0)

    def _labels_in(self, columns: Iterable[str]) -> set[str]:
        typed = {label for column in columns for label in self.text(column).dropna().unique()}
        return {str(label_key(label)) for label in typed} - MISSING_WORDS

    def _label_columns(self) -> list[str]:
        if self.named:
            return []
        fitting = [name for name in self.free if not self._describes_items(name)]
        labels = [name for name in fitting if fold_name(name) not in set(map(fold_name, _ASIDE))]
        if self.rater and not labels:  # A lone question's name is free, be it `confidence` or `final`.
            return [name for name in fitting if len(self.free) == 1 and fold_name(name) in _ALSO_QUESTIONS]
        return labels

    def _describes_items(self, column: str) -> bool:
        """Whether a column holds texts, accounts or ids under an unusual name: words that are each item's own."""
        cells = self.text(column).dropna()
        words = [x for x in cells.unique() if number(x.replace(",", ".")) is None and not is_set(x)]
        wordy = sum(map(is_wordy, words)) > len(words) / 2
        if len(words) <= 20 and not wordy:
            return False
        items = self.text(self.item)[cells.index] if self.item else cells.index.to_series()
        if self.rater and len(words) > 20 and cells.groupby(items).nunique().max() == 1:
            return True
        return len(words) > items.nunique() * (0.5 if wordy else 0.9)

    @cached_property
    def about(self) -> pd.DataFrame:
        """For each row, its item and whatever else the table says of it."""
        items = (
            self.text(self.item) if self.item else pd.Series(range(1, len(self.table) + 1), self.table.index)
        )
        about = {"item": items.astype("str")}
        if self.rater:
            about["rater"] = self.text(self.rater)
        if self.author:
            authors = present(self.table[self.author]).str.lower()
            about["author"] = authors.mask(authors.isin(["[deleted]", "[removed]"]))
        if self.time and self._times_ratings(self.time, about["item"]):
            try:
                order = self.options.date_order
                about["rated_at"] = parse_times(self.table[self.time], source=self.path, order=order)
            except CurateError as error:
                raise CurateError(
                    f"{error} If it is not when each rating was made, add --column rated_at="
                ) from None
        for role, column in (("role", self.role), ("unit", self.unit)):
            if column:
                about[role] = self.text(column).str.lower()
        return pd.DataFrame(about)

    def _times_ratings(self, column: str, items: pd.Series) -> bool:
        """A plain `date` that is the same for all of an item's ratings is the post's own."""
        if "rated_at" in self.options.columns or fold_name(column) not in map(fold_name, ROLES["created_at"]):
            return True
        return bool((self.text(column).groupby(items).nunique() > 1).any())

    def by_question(self, rater: str | None = None) -> Iterator[Answers]:
        """A long table, or one rater's file: a column for each question, or one column that names it."""
        about = self.about if self.rater else self.about.assign(rater=rater)
        if self.question:
            asked, cells = self.text(self.question), self.text(self.labels[0])
            if (lost := asked.isna() & cells.notna()).any():
                raise CurateError(f"{self.path}, rows {some(asked.index[lost])}: an answer has no question.")
            about = about.assign(gold=self.text(self.gold)) if self.gold else about
            for name in asked.dropna().unique():
                yield Answers(
                    self.path, name, cells[asked == name], about[asked == name], None, True, self.opaque
                )
            return
        columns: dict[str, tuple[str, Unit | None]] = {**self.named} or {
            name: (name, None) for name in self.labels
        }
        if self.scheme and not self.named:
            columns = {
                name: columns[name] for name in columns if fold_name(name) in ROLES["value"]
            } or columns
        if not columns:
            raise CurateError(f"{self.path} has no column of labels. Name one with --column label=NAME.")
        for column, (name, unit) in columns.items():
            others = [
                self.text(c).notna() for c, (_, theirs) in columns.items() if theirs == unit and c != column
            ]
            answered = pd.concat(others, axis=1).any(axis=1) if others else True
            own = about
            if gold := self.golds.get(column, self.gold if len(columns) == 1 else None):
                own = own.assign(gold=self.text(gold))
            by_author = unit == "author" and self.author is not None
            if by_author:
                own = own.assign(item=own["author"]).drop(columns="author")[own["author"].notna()]
            cells = self.text(column).loc[own.index]
            yield Answers(self.path, name, cells, own, unit, answered, self.opaque or by_author)

    def by_rater(self) -> Iterator[Answers]:
        """A wide table: a column for each rater."""
        if self.about["item"].dropna().duplicated().mean() >= 0.4:
            raise CurateError(
                f"{self.path} has several rows for each item and no rater column. Name it with --column rater=NAME."
            )
        about = self.about.assign(gold=self.text(self.gold)) if self.gold else self.about
        for column in self.labels:
            cells = self.text(column).dropna()
            yield Answers(
                self.path, None, cells, about.loc[cells.index].assign(rater=column), opaque=self.opaque
            )

    def check_one_question(self) -> None:
        """Refuse a wide table whose columns share no label, as when one is no rater's or asks something else."""
        left = {name: labels for name in self.labels if (labels := self._labels_in([name]))}
        if (
            not left
            or all(len(labels) == 1 for labels in left.values())
            or any(map(is_set, set().union(*left.values())))
        ):
            return
        linked = max(
            left.values(), key=lambda labels: sum(bool(labels & other) for other in left.values())
        ).copy()
        while joined := [name for name, labels in left.items() if labels & linked]:
            linked = linked.union(*map(left.pop, joined))
        if left:
            raise CurateError(
                f"{self.path}: the column(s) {some(map(shown, left))} share no label with the other raters. "
                "If they hold something else, add --ignore NAME; if they are spelt another way, use --map."
            )
