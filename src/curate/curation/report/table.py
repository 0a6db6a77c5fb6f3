"""A table of results, as terminal text, Markdown or LaTeX. In each, a cell stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import pandas as pd

MISSING = "–"
_NUMERIC = re.compile(rf"(?:[<>+−-]?\s?\d.*|{MISSING}|undefined|)")
_LATEX_LINE = 100  # The characters that fit between margins of an inch, at 10 pt.
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "–": "--",
    "α": r"$\alpha$",
    "κ": r"$\kappa$",
    "χ": r"$\chi$",
    "²": r"$^2$",
}


def interval(value: float | None, low: float | None, high: float | None, *, digits: int = 3) -> str:
    """An estimate with its interval, as in `0.812 [0.774, 0.850]`."""
    point, start, end = (_cell(number, digits) for number in (value, low, high))
    return point if MISSING in (point, start, end) else f"{point} [{start}, {end}]"


def _cell(value: object, digits: int) -> str:
    if value is None or (isinstance(value, Real) and value != value):
        return MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return f"{value:z.{digits}f}"
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(value))


@dataclass(frozen=True)
class Table:
    """A title, a header and rows. Numbers are rounded to `digits`, and None and NaN show as a dash."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    digits: int = 3

    @classmethod
    def of(cls, title: str, frame: "pd.DataFrame", *, note: str = "", digits: int = 3) -> Self:
        """A table of a DataFrame's columns. The index is left out."""
        rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        return cls(title, [str(name) for name in frame.columns], rows, note, digits)

    def cells(self) -> list[list[str]]:
        """The header and the rows, as text."""
        return [[_cell(value, self.digits) for value in row] for row in (self.header, *self.rows)]

    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers, which align right."""
        columns = zip(*self.cells(), strict=True)
        return [at > 0 and all(map(_NUMERIC.fullmatch, column[1:])) for at, column in enumerate(columns)]

    def text(self) -> str:
        """For a terminal."""
        header, *rows = self.cells()
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self.numeric()]
        lines = [
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
            for row in (header, ["-" * width for width in widths], *rows)
        ]
        return "\n".join(filter(None, [self.title, *lines, self.note]))

    def markdown(self) -> str:
        """A pipe table."""
        header, *rows = ([escape_markdown(cell) for cell in row] for row in self.cells())
        rule = ["---:" if numeric else "---" for numeric in self.numeric()]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        title = self.title and f"**{escape_markdown(self.title)}**"
        return "\n\n".join(filter(None, [title, grid, escape_markdown(self.note)]))

    def latex(self) -> str:
        """A `table` float, which needs the booktabs package."""
        header, *rows = (" & ".join(map(_escape_latex, row)) + r" \\" for row in self.cells())
        caption = _escape_latex(". ".join(filter(None, [self.title, self.note])))
        columns = "".join("r" if numeric else "l" for numeric in self.numeric())
        wide = sum(max(map(len, column)) + 2 for column in zip(*self.cells(), strict=True)) > _LATEX_LINE
        opening = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            *([r"\scriptsize\setlength{\tabcolsep}{3pt}"] if wide else []),
            rf"\begin{{tabular}}{{{columns}}}",
        ]
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*opening, *body, r"\end{tabular}", r"\end{table}"])


def escape_markdown(text: str) -> str:
    """Keep text from becoming a link, an image, a tag or a cell boundary."""
    return re.sub(r"[\\`*|<&]|\](?=[(\[:])|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in text)
