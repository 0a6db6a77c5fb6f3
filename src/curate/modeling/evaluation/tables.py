"""The tables that a run's report and a comparison share."""

from collections.abc import Iterable, Mapping, Sequence

from curate.curation.report import Block, Table, Text, interval
from curate.modeling.evaluation.metrics import TITLES
from curate.modeling.evaluation.paired import Difference
from curate.modeling.evaluation.scores import Estimate
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.evaluation.summary import Data

HEADLINE = ("qwk", "macro_f1", "weighted_f1", "accuracy", "graded_f")


def cell(estimate: Estimate, digits: int = 3) -> str:
    """A score with its interval."""
    return interval(estimate.value, estimate.low, estimate.high, digits=digits)


def metrics_table(
    title: str, rows: Mapping[str, Mapping[str, Estimate]], names: Sequence[str] = HEADLINE, note: str = ""
) -> Table:
    """A row a model, and a column a metric."""
    body = [[label, *(cell(found[name]) for name in names)] for label, found in rows.items()]
    return Table(title, ["Model", *(TITLES[name] for name in names)], body, note)


def differences_table(differences: Iterable[Difference], title: str = "Paired tests") -> Table:
    """A row a pair of models, with the difference and the corrected p-value on each metric."""
    rows: dict[tuple[str, str], list[object]] = {}
    header: dict[str, list[str]] = {}
    for test in differences:
        header[test.metric] = [TITLES[test.metric], "p"]
        p = "<0.001" if test.corrected_p < 0.001 else test.corrected_p
        rows.setdefault((test.model, test.other), []).extend([f"{test.difference:+z.3f}", p])
    return Table(
        title,
        ["Model", "Less", *(name for names in header.values() for name in names)],
        [[*pair, *cells] for pair, cells in rows.items()],
        "Two-sided permutation tests over authors, with Holm's correction for the number of rows.",
    )


def method(protocol: Protocol, splits: int) -> str:
    """How the scores were made, in a line."""
    return (
        f"Held-out scores from {splits} splits that share no author, with seed {protocol.seed}. "
        f"Brackets are 95% intervals from {protocol.resamples:,} resamples of authors."
    )


def data_blocks(data: Data, title: str = "Examples") -> list[Block]:
    """The examples at each level, and what was left out."""
    rows = [
        ("examples", data.examples),
        ("independent authors, or lone posts", data.clusters),
        *((f"examples at level {name}", count) for name, count in data.level_counts.items()),
        *data.counts.items(),
    ]
    return [Table(title, ["What", "Count"], rows), *(Text(warning, "warning") for warning in data.warnings)]
