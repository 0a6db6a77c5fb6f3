"""A run's report page. It is made from numbers and level names alone, so it can quote no post."""

from collections.abc import Sequence

import numpy as np

from curate.curation.report import Block, Report, Section, Table
from curate.modeling.evaluation.held_out import HeldOut, pooled
from curate.modeling.evaluation.metrics import TITLES, ratio
from curate.modeling.evaluation.scores import Estimate, confusions
from curate.modeling.evaluation.tables import HEADLINE, cell, differences_table
from curate.modeling.examples import Examples
from curate.modeling.runs import attention, card, plots
from curate.modeling.runs.folder import RunRecord

_OF_A_LEVEL = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "roc_area": "ROC area",
    "pr_area": "Precision-recall area",
}
_ABSTAIN_BELOW = (0, 0.2, 0.4, 0.5, 0.6, 0.8)


def run_report(record: RunRecord, examples: Examples, results: Sequence[HeldOut]) -> Report:
    """The scores, their plots and the model card."""
    tested, labels, chances = (np.concatenate(parts) for parts in zip(*pooled(results), strict=True))
    targets, levels = examples.y[tested], examples.levels
    everyone = {record.model: record.metrics, **{f"floor: {n}": found for n, found in record.floors.items()}}
    others = [
        [TITLES[n], *(cell(found[n]) for found in everyone.values())] for n in TITLES if n not in HEADLINE
    ]
    sections = [
        Section("Results", [*card.results_blocks(record), differences_table(record.differences)]),
        Section(
            "Each level",
            [
                _each("Each level against the rest", "Level", record.per_level),
                plots.confusion(confusions(examples, results).sum(axis=0).mean(axis=0), levels),
                plots.roc(targets, chances, levels),
                plots.precision_recall(targets, chances, levels),
                plots.calibration(targets, chances, levels),
                _abstention(targets, labels, chances),
            ],
        ),
        Section("Other metrics", [Table("Beside the floors", ["Metric", *everyone], others)]),
        Section("Symptoms", _symptoms(record)),
        Section("Attention", attention.attention_plots(examples, results)),
        Section("Training", [*plots.learning([result.curve for result in results]), *_searched(record)]),
        *card.use_sections(record),
    ]
    shown = [section for section in sections if section.blocks]
    return Report(card.title(record), shown, card.summary(record), record.release.synthetic)


def _each(title: str, what: str, rows: dict[str, dict[str, Estimate]], note: str = "") -> Table:
    header = [what, *(_OF_A_LEVEL[name] for name in next(iter(rows.values())))]
    return Table(title, header, [[name, *map(cell, found.values())] for name, found in rows.items()], note)


def _symptoms(record: RunRecord) -> list[Block]:
    if record.symptoms is None:
        return []
    means = {
        f"{kind} mean": {
            name: record.symptoms.metrics[f"{kind}_{name}"] for name in ("precision", "recall", "f1")
        }
        for kind in ("weighted", "macro")
    }
    note = "Each post of a held-out timeline counts once."
    return [_each("Symptoms in each post", "Symptom", record.symptoms.levels | means, note)]


def _abstention(targets: np.ndarray, labels: np.ndarray, chances: np.ndarray) -> Table:
    confidence, top = chances[np.arange(len(labels)), labels], targets == targets.max()
    rows = [
        [least, kept.mean(), float(ratio((labels == targets)[kept].sum(), kept.sum())), kept[top].mean()]
        for least in map(float, _ABSTAIN_BELOW)
        for kept in [confidence >= least]
    ]
    header = ["--abstain-below", "Share labelled", "Accuracy of those", "Share of the highest level labelled"]
    return Table("Abstaining", header, rows, "An abstention calls for a reader. It never means low risk.", 2)


def _searched(record: RunRecord) -> list[Block]:
    if not record.searched:
        return []
    rows = [[number, *map(str, chosen.values())] for number, chosen in enumerate(record.searched, start=1)]
    return [Table("What each split's search chose", ["Split", *record.searched[0]], rows)]
