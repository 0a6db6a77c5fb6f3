"""The model card: what a run is for, how well it does, and where it must not be used."""

from collections.abc import Sequence

import numpy as np

from curate.curation.report import Block, Report, Section, Table, Text
from curate.modeling.catalogue import Recipe, task_class
from curate.modeling.evaluation.metrics import ratio
from curate.modeling.evaluation.summary import verdict
from curate.modeling.evaluation.tables import data_blocks, method, metrics_table
from curate.modeling.runs.folder import RunRecord, Screening

USE = (
    "For retrospective research on groups of people, under an ethics approval. It is not a diagnosis or a "
    "clinical assessment. Do not use it to watch, contact, rank or decide about any person, and never take a "
    "low score to mean that someone is safe."
)
LIMITS = (
    "The labels are readings of what people chose to post, not clinical outcomes. People who stop posting are "
    "not represented.",
    "The scores hold for authors like these. Another platform, period, language or community needs its own "
    "test, and differences between demographic groups have not been measured.",
    "The probabilities are calibrated to the levels' shares in this release. Where risk is rarer, they are too "
    "high.",
    "The intervals reflect the sampling of authors, and not the variation from training again.",
    "The weights derive from sensitive posts. Share this run only on the release's terms.",
)


def screening(confusion: np.ndarray, levels: Sequence[str], base_rate: float) -> list[Screening]:
    """For each level above the lowest, how a flag at that level or higher would fare, by Bayes' rule."""
    rows = []
    for at, level in enumerate(levels[1:], start=1):
        sensitivity = ratio(confusion[at:, at:].sum(), confusion[at:].sum())
        specificity = ratio(confusion[:at, :at].sum(), confusion[:at].sum())
        found = sensitivity * base_rate
        values = (sensitivity, specificity, ratio(found, found + (1 - specificity) * (1 - base_rate)))
        names = ("sensitivity", "specificity", "positive_predictive_value")
        rows.append(
            Screening(
                level=level,
                **{n: None if np.isnan(v) else float(v) for n, v in zip(names, values, strict=True)},
            )
        )
    return rows


def results_blocks(record: RunRecord) -> list[Block]:
    """The headline scores beside the floors, and whether the model beats them."""
    rows = {
        record.model: record.metrics,
        **{f"floor: {name}": found for name, found in record.floors.items()},
    }
    return [
        metrics_table("Scores", rows, note=method(record.protocol, record.splits)),
        Text(
            verdict(record.model, record.floors_not_beaten),
            "warning" if record.floors_not_beaten else "plain",
        ),
        *([Text(record.lacks, "warning")] if record.lacks else []),
    ]


def use_sections(record: RunRecord) -> list[Section]:
    """The card's sections other than the scores."""
    flags = Table(
        f"Flagging a level or higher, where {record.base_rate * 100:g}% of people truly reach it",
        ["Level", "Sensitivity", "Specificity", "Positive predictive value"],
        [list(dict(row).values()) for row in record.screening],
        "The positive predictive value is the share of flags that would be right, if sensitivity and "
        "specificity carried over. A value of 1 means only that no false flag was seen in this sample.",
    )
    settings = [(name, str(value)) for name, value in (record.task_settings | record.settings).items()]
    return [
        Section("Intended use", [Text(USE), flags]),
        Section("Limits", [Text(limit) for limit in LIMITS]),
        Section("Data", data_blocks(record)),
        Section("Settings", [Table("The saved model", ["Setting", "Value"], settings)]),
    ]


def summary(record: RunRecord) -> str:
    """What is predicted, by what, and from which data."""
    release = record.release
    return (
        f"Predicts {task_class(record.task).summary}. {Recipe.parse(record.model).kind.summary} "
        f"Trained on the release '{release.name}' {release.version} ({release.checksum[:12]})."
    )


def title(record: RunRecord) -> str:
    """The run's name."""
    return f"The model '{record.model}' on the task '{record.task}'"


def model_card(record: RunRecord) -> Report:
    """The card alone, made from the record."""
    sections = [Section("Results", results_blocks(record)), *use_sections(record)]
    return Report(title(record), sections, summary(record), record.release.synthetic)
