"""The review sheet: the spans that the tagger doubts and a random sample of posts, for a person to check.

It holds names, so it stays with the raw data. Decisions typed into it apply on the next run.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from curate.curation.deidentify.detector import Findings
from curate.curation.deidentify.names import SURE
from curate.curation.tables import as_text, read_table, write_table
from curate.schemas import CurateError, shown

SUFFIX = ".review.csv"
COLUMNS = ["decision", "term", "why", "type", "score", "context", "row", "post"]
CHOICES = ("keep", "mask", "keep everywhere", "mask everywhere")
MOST_MASKED, MOST_LEFT, SAMPLE = 300, 200, 50
_CONTEXT = 60
_SAMPLED = "sample"

Row = dict[str, object]


@dataclass
class Decisions:
    """The terms to keep and to mask, by post. Those for every post are under the empty name."""

    keep: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    mask: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __len__(self) -> int:
        return sum(map(len, [*self.keep.values(), *self.mask.values()]))


def _read(path: Path) -> pd.DataFrame:
    sheet = read_table(path, hints=COLUMNS).rename(columns=lambda name: str(name).strip().lower())
    if not {"decision", "term", "post"} <= set(sheet):
        raise CurateError(f"{path} is not a review sheet: it needs the columns decision, term and post.")
    sheet = sheet.reindex(columns=COLUMNS).apply(as_text).fillna("")
    sheet["term"] = sheet["term"].str.replace(r"^'(?=[=+@-])", "", regex=True)
    return sheet


def decided_rows(path: Path) -> pd.DataFrame:
    """The rows that someone has filled in. A term typed beside a sampled post is one to mask."""
    if not path.exists():
        return pd.DataFrame(columns=COLUMNS)
    sheet = _read(path)
    sheet["decision"] = sheet["decision"].str.lower().str.split().str.join(" ")
    typed = (sheet["decision"] == "") & (sheet["term"] != "") & sheet["why"].isin([_SAMPLED, ""])
    sheet.loc[typed, "decision"] = "mask"
    sheet = sheet[sheet["decision"] != ""]
    for row, decision, term, post in sheet[["decision", "term", "post"]].itertuples():
        if decision not in CHOICES:
            raise CurateError(
                f"{path}, row {row}: {shown(decision)} is no decision. Use one of: {', '.join(CHOICES)}."
            )
        if decision != "keep" and not term:
            raise CurateError(
                f"{path}, row {row}: there is a decision but no term. Type the words under `term`."
            )
        if not post and not decision.endswith("everywhere"):
            raise CurateError(
                f"{path}, row {row}: there is no post. Fill it in, or write `{decision} everywhere`."
            )
    return sheet


def read_decisions(paths: Iterable[Path]) -> Decisions:
    """The decisions in some sheets. A cell may hold several terms, with semicolons between."""
    decisions = Decisions()
    for path in paths:
        for _, decision, terms, post in decided_rows(path)[["decision", "term", "post"]].itertuples():
            chosen = decisions.keep if decision.startswith("keep") else decisions.mask
            chosen["" if decision.endswith("everywhere") else post] += filter(
                None, map(str.strip, terms.split(";"))
            )
    return decisions


def forget_posts(folder: Path, posts: Iterable[str]) -> None:
    """Take posts, by their pseudonyms, out of the sheets in `folder`, as when their author withdraws."""
    gone = set(posts)
    for path in folder.glob(f"*{SUFFIX}"):
        sheet = _read(path)
        theirs = sheet["post"].isin(gone)
        general = sheet["decision"].str.lower().str.endswith("everywhere")
        sheet.loc[theirs, ["context", "row", "post"]] = ""
        if len(sheet := sheet[~theirs | general]):
            write_table(sheet, path, private=True)
        else:
            path.unlink()


class Sheet:
    """Collects the rows most worth a person's time, in bounded memory."""

    def __init__(self) -> None:
        self._heaps: dict[str, list[tuple[float, int, Row]]] = defaultdict(list)
        self._offered = 0
        self.doubtful = 0

    def add(self, row: int, post: str, text: str, masked: str, findings: Findings) -> None:
        """Offer a post. `row` is its row in the file, and `post` its pseudonym."""
        doubts = [
            ("masked", span) for span in findings.spans if span.score < SURE and span.rule != "recurrence"
        ]
        doubts += [("left", span) for span in findings.near]
        for outcome, span in {text[s.start : s.end].casefold(): (o, s) for o, s in doubts}.values():
            self.doubtful += 1
            before, after = (
                text[max(span.start - _CONTEXT, 0) : span.start],
                text[span.end : span.end + _CONTEXT],
            )
            term = text[span.start : span.end]
            entry: Row = {"term": term, "why": f"doubtful, {outcome}", "type": span.type, "score": span.score}
            entry |= {"context": " ".join(f"{before}«{term}»{after}".split()), "row": row, "post": post}
            if outcome == "left":
                self._offer(outcome, MOST_LEFT, span.score, entry)
            else:
                self._offer(outcome, MOST_MASKED, -span.score, entry)
        if text:  # A pseudonym is random and stable, so the same posts are drawn on each run.
            entry = {"why": _SAMPLED, "context": masked[:30_000], "row": row, "post": post}
            self._offer(_SAMPLED, SAMPLE, int(post[-12:], 16), entry)

    def _offer(self, part: str, most: int, priority: float, entry: Row) -> None:
        heap = self._heaps[part]
        self._offered += 1
        (heapq.heappush if len(heap) < most else heapq.heappushpop)(heap, (priority, -self._offered, entry))

    def write(self, path: Path) -> None:
        """Write the sheet, with every decision that it already holds, also one typed during this run."""
        decided = decided_rows(path)
        settled = set(zip(decided["post"], decided["term"], strict=True))
        rows = [
            entry
            for part in ("left", "masked", _SAMPLED)
            for _, _, entry in sorted(self._heaps[part], reverse=True)
            if (entry["post"], entry.get("term", "")) not in settled
        ]
        if rows := [*decided.to_dict("records"), *rows]:  # type: ignore[list-item]
            write_table(pd.DataFrame(rows, columns=COLUMNS, dtype=object), path, private=True)
