"""A comparison's tables, among them the layouts of Lee et al. (2023), Tables 5 and 6 and Figure 5."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from curate.curation.report import Block, Plot, Report, Section, Table, Text, new_figure
from curate.modeling.comparison.record import Comparison, Variant
from curate.modeling.evaluation.scores import Estimate
from curate.modeling.evaluation.summary import Result, verdict
from curate.modeling.evaluation.tables import cell, data_blocks, differences_table, method, metrics_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Table 6: each preset of `lee`, with its group and its row's name.
ABLATIONS = {
    "no-uncertainty": ("Model component", "without the uncertainty loss"),
    "no-gate": ("Model component", "without temporal attention"),
    "no-bilstm": ("Model component", "without the BiLSTM"),
    "no-somatic": ("Symptoms", "without somatic"),
    "no-moods": ("Symptoms", "without moods"),
    "single-task": ("Symptoms", "without any"),
}
_WEIGHTED = {"weighted_precision": "Prec.", "weighted_recall": "Rec.", "weighted_f1": "F1"}
_PROBABILITIES = ("roc_auc", "pr_auc", "brier", "calibration_error", "ordinal_error")
_SIDE_BY_SIDE = 3


def comparison_report(comparison: Comparison) -> Report:
    """The papers' tables, and then each variant in full."""
    variants, release = comparison.variants, comparison.release
    overview: list[Block] = [
        _weighted(variants[at : at + _SIDE_BY_SIDE]) for at in range(0, len(variants), _SIDE_BY_SIDE)
    ]
    overview += [table for variant in variants for table in _ablations(variant)]
    if len(variants) > 1:
        overview += _sweep(variants)
    sections = [Section("Overview", overview)]
    sections += [Section(variant.name or "In full", _in_full(comparison, variant)) for variant in variants]
    summary = f"On the release '{release.name}' {release.version} ({release.checksum[:12]})."
    return Report(f"Models compared on the task '{comparison.task}'", sections, summary, release.synthetic)


def results_blocks(comparison: Comparison, variant: Variant) -> list[Block]:
    """A variant's headline scores, and which models fail to beat which floors."""
    rows = {name: result.metrics for name, result in _everyone(variant).items() if result.metrics}
    missed = [verdict(name, floors) for name, floors in variant.floors_not_beaten.items() if floors]
    return [
        metrics_table("Scores", rows, note=method(comparison.protocol, variant.splits)),
        *(Text(line, "warning") for line in missed),
        *(Text(f"{name}: {result.lacks}") for name, result in variant.models.items() if result.lacks),
    ]


def _everyone(variant: Variant) -> dict[str, Result]:
    return variant.models | {f"floor: {name}": result for name, result in variant.floors.items()}


def _percent(estimate: Estimate) -> float | None:
    return None if estimate.value is None else 100 * estimate.value


def _in_full(comparison: Comparison, variant: Variant) -> list[Block]:
    scored = {name: result for name, result in _everyone(variant).items() if result.metrics}
    by_level = [
        Table(
            f"{measure.capitalize()} at each level",
            ["Model", *variant.level_counts],
            [
                [name, *(cell(found[measure], 2) for found in r.per_level.values())]
                for name, r in scored.items()
            ],
        )
        for measure in ("precision", "recall")
    ]
    return [
        *results_blocks(comparison, variant),
        *([differences_table(variant.differences)] if variant.differences else []),
        metrics_table("Areas and calibration", {n: r.metrics for n, r in scored.items()}, _PROBABILITIES),
        *by_level,
        *data_blocks(variant),
    ]


def _weighted(variants: Sequence[Variant]) -> Table:
    """Table 5: a group of columns a variant, with the risk task above and the symptom task below."""

    def cells(variant: Variant, name: str, task: str) -> list[str | None]:
        result = _everyone(variant).get(name)
        metrics = result and (
            result.metrics if task == "Risk" else result.symptoms and result.symptoms.metrics
        )
        if not metrics:
            return [None] * len(_WEIGHTED)
        star = (
            task == "Risk" and name in variant.models and "weighted_f1" not in variant.floors_not_beaten[name]
        )
        values = [f"{_percent(metrics[metric]) or 0:.2f}" for metric in _WEIGHTED]
        return [*values[:-1], values[-1] + "*" * star]

    rows = [
        [task, name, *found]
        for task in ("Risk", "Symptoms")
        for name in _everyone(variants[0])
        if any(found := [value for variant in variants for value in cells(variant, name, task)])
    ]
    header = [
        f"{variant.name}: {title}".removeprefix(": ") for variant in variants for title in _WEIGHTED.values()
    ]
    note = (
        "Percentages, weighted by each level's share. * Above every floor's F1, at a corrected p under 0.05."
    )
    return Table("Weighted precision, recall and F1", ["Task", "Model", *header], rows, note)


def _ablations(variant: Variant) -> list[Table]:
    """Table 6, for each model of which some ablation was run."""
    tables = []
    for name, whole in variant.models.items():
        rows = [
            (*ABLATIONS[p], variant.models[f"{name}/{p}"])
            for p in ABLATIONS
            if f"{name}/{p}" in variant.models
        ]
        if any(result.model != f"{name}/single-task" for *_, result in rows):
            shown = ("weighted_recall", "weighted_f1", "macro_f1", "qwk")
            body = [
                [group, label, *(_percent(result.metrics[metric]) for metric in shown)]
                for group, label, result in [("Whole model", name, whole), *rows]
                if result.metrics
            ]
            title = ", ".join(filter(None, [f"Ablations of {name}", variant.name]))
            tables.append(
                Table(title, ["Removed", "Model", "Rec.", "F1", "Macro F1", "QWK"], body, "Percentages.", 2)
            )
    return tables


def _sweep(variants: Sequence[Variant]) -> list[Block]:
    """Figure 5: the first model across the varied settings, beside the floor, which moves with them."""
    first = next((name for name, result in variants[0].models.items() if result.metrics), None)
    if first is None:
        return []
    shown = {"weighted_f1": "Weighted F1", "macro_f1": "Macro F1"}
    series = {
        first: [variant.models[first].metrics for variant in variants],
        **{
            f"floor: {n}": [variant.floors[n].metrics for variant in variants]
            for n in list(variants[0].floors)[:1]
        },
    }

    def draw() -> "Figure":
        figure = new_figure(width=7.5, height=1.4 + 0.25 * len(variants))
        panels = figure.subplots(1, len(shown), sharey=True)
        for axes, (metric, title) in zip(panels, shown.items(), strict=True):
            for number, (name, found) in enumerate(series.items()):
                places, colour = [at + 0.2 * number for at in range(len(found))], f"C{number}"
                axes.hlines(
                    places, [m[metric].low for m in found], [m[metric].high for m in found], color=colour
                )
                axes.plot(
                    [m[metric].value for m in found], places, "o", color=colour, markersize=4, label=name
                )
            axes.set_xlabel(title)
        panels[0].set_yticks(range(len(variants)), [variant.name for variant in variants])
        panels[0].invert_yaxis()
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
        return figure

    rows = [
        [variant.name, variant.examples, *(cell(found[at][m]) for m in shown for found in series.values())]
        for at, variant in enumerate(variants)
    ]
    header = ["Settings", "Examples", *(f"{title}, {name}" for title in shown.values() for name in series)]
    note = "A task's settings change its examples, so judge each row against its own floor."
    return [Table("Across the settings", header, rows, note), Plot("Scores across the settings", draw, note)]
