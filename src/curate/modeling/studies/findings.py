"""What an analysis returns, and the rule that keeps small groups of people out of it."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from curate.curation.files import atomic_folder
from curate.curation.release import Release
from curate.curation.report import Block, Report, Section, Table, interval
from curate.curation.tables import write_table

#: No figure is given for a group of fewer authors than this.
SMALL_CELL = 10
SIGNIFICANCE = 0.05
SUPPRESSED = f"Figures for fewer than {SMALL_CELL} authors are suppressed."


@dataclass(frozen=True)
class Findings:
    """A report for people, and its tables in full. Neither holds a post or an author's pseudonym."""

    report: Report
    tables: Mapping[str, pd.DataFrame]

    @classmethod
    def of(
        cls,
        release: Release,
        title: str,
        summary: str,
        sections: Mapping[str, Sequence[Block]],
        tables: Mapping[str, pd.DataFrame],
    ) -> Self:
        """Findings on a release, marked as synthetic if it is."""
        parts = [Section(heading, blocks) for heading, blocks in sections.items() if blocks]
        return cls(Report(title, parts, summary, release.manifest.synthetic), tables)

    def document(self) -> dict[str, Any]:
        """The tables as lists of records, for JSON. What is undefined or suppressed is null."""
        tables = {name: _records(table) for name, table in self.tables.items()}
        return {"summary": self.report.summary, "synthetic": self.report.synthetic, **tables}

    def write(self, folder: str | Path) -> None:
        """Make a new folder of the report as HTML, Markdown, LaTeX and JSON, and a CSV file a table."""
        pages = {
            "report.html": self.report.html(),
            "report.md": self.report.markdown(),
            "tables.tex": self.report.latex(),
            "findings.json": json.dumps(self.document(), ensure_ascii=False) + "\n",
        }
        with atomic_folder(Path(folder)) as draft:
            for name, text in pages.items():
                (draft / name).write_text(text, encoding="utf-8", newline="\n")
            for name, table in self.tables.items():
                write_table(table, draft / f"{name}.csv")


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    defined = table.notna() & ~table.isin([math.inf, -math.inf])
    rows = table.astype(object).where(defined, None).to_numpy().tolist()
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def p_text(p: float) -> str | None:
    """A p-value as a table shows it."""
    return None if pd.isna(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def tabulate(title: str, frame: pd.DataFrame, headers: Mapping[str, str], note: str = "") -> Table:
    """The columns that `headers` names. `p` and `q` show as p-values, and `x` joins `x_low` and `x_high`."""
    columns: dict[str, Any] = {}
    for name, header in headers.items():
        if f"{name}_low" in frame:
            columns[header] = list(map(interval, frame[name], frame[f"{name}_low"], frame[f"{name}_high"]))
        elif name in ("p", "q") or name.endswith("_p"):
            columns[header] = list(map(p_text, frame[name]))
        else:
            columns[header] = frame[name].astype(object).tolist()
    return Table.of(title, pd.DataFrame(columns, dtype=object), note=note)


def tally(counts: Mapping[str, int]) -> list[Block]:
    """A table of what was left out, if anything was."""
    rows = [[reason[0].upper() + reason[1:], int(count)] for reason, count in counts.items() if count]
    return [Table("", ["What", "Count"], rows)] if rows else []
