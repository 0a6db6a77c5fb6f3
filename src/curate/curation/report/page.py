"""The report page: one HTML file of tables and plots that loads nothing and runs no script."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from curate.curation.files import write_text
from curate.curation.report.table import Table, escape_markdown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SYNTHETIC_NOTICE = "Synthetic data: these figures describe a simulation, not people."

# Okabe and Ito's colours, which stay distinct for colour-blind readers.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#b8a800"]
_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={_COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.hashsalt": "curate",
    "text.parse_math": False,
}


def new_figure(width: float = 5.4, height: float = 3.4) -> "Figure":
    """An empty figure, sized in inches. Two of the default size sit side by side on the page."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


@dataclass(frozen=True)
class Text:
    """A paragraph, and any points listed under it. A warning stands out."""

    body: str
    tone: Literal["plain", "warning"] = "plain"
    points: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """A plot. `draw` runs only when the page is written, under the page's style."""

    title: str
    draw: Callable[[], "Figure"]
    note: str = ""

    def data_uri(self) -> str:
        """The plot as an SVG image inside its own address."""
        import matplotlib

        svg = io.BytesIO()
        with matplotlib.rc_context(_STYLE):
            self.draw().savefig(
                svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
            )
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


Block = Text | Table | Plot


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """A whole report. Every form but the HTML page leaves the plots out."""

    title: str
    sections: Sequence[Section]
    summary: str = ""
    synthetic: bool = False

    def html(self) -> str:
        """The page."""
        import jinja2

        source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
        return template.render(report=self, notice=self._notice)

    def write(self, path: Path) -> None:
        """Write the page to `path`."""
        write_text(path, self.html())

    def text(self) -> str:
        """For a terminal."""
        parts = [self.title, self._notice, self.summary]
        for section in self.sections:
            if body := _written(section, Table.text, str):
                parts += [f"{section.title}\n{'=' * len(section.title)}", *body]
        return "\n\n".join(filter(None, parts))

    def markdown(self) -> str:
        """For a repository or a draft."""
        parts = [f"# {escape_markdown(self.title)}", self._notice, escape_markdown(self.summary)]
        for section in self.sections:
            if body := _written(section, Table.markdown, escape_markdown):
                parts += [f"## {escape_markdown(section.title)}", *body]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        """The tables alone, for a paper."""
        tables = [block for section in self.sections for block in section.blocks if isinstance(block, Table)]
        if self.synthetic:
            tables = [replace(table, title=f"{table.title} (synthetic data)") for table in tables]
        return "\n\n".join(table.latex() for table in tables) + "\n"

    @property
    def _notice(self) -> str:
        return SYNTHETIC_NOTICE if self.synthetic else ""


def _written(section: Section, table: Callable[[Table], str], text: Callable[[str], str]) -> list[str]:
    return [
        table(block) if isinstance(block, Table) else "\n- ".join(map(text, [block.body, *block.points]))
        for block in section.blocks
        if not isinstance(block, Plot)
    ]
