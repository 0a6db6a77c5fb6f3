"""`compare`: several models on the same folds, at every combination of some settings."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curate.curation.files import atomic_folder, require_new_folder, write_text
from curate.curation.release import Release, open_release
from curate.modeling.catalogue import Recipe, task_with
from curate.modeling.comparison.checkpoints import Checkpoints
from curate.modeling.comparison.record import Comparison, Variant
from curate.modeling.comparison.report import ABLATIONS, comparison_report
from curate.modeling.evaluation.fitting import Search, candidates
from curate.modeling.evaluation.held_out import check_examples
from curate.modeling.evaluation.paired import paired_tests
from curate.modeling.evaluation.splits import Protocol, Split
from curate.modeling.evaluation.summary import Data, Result, floors_not_beaten
from curate.modeling.examples import Examples
from curate.modeling.progress import steps
from curate.modeling.runs.folder import REPORT, Source
from curate.modeling.tasks.base import Task
from curate.modeling.tasks.choose import choose_task
from curate.schemas import CurateError, shown

RECORD, MARKDOWN, LATEX = "comparison.json", "tables.md", "tables.tex"


def compare(
    release: str | Path,
    out: str | Path,
    *,
    task: str | None = None,
    models: Sequence[str] = (),
    ablations: bool = False,
    settings: Mapping[str, Any] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    search: Search | None = None,
    protocol: Protocol | None = None,
) -> Comparison:
    """Evaluate `models`, or else all that suit the task, and write the tables to the new folder `out`.

    `ablations` adds those of Lee et al.'s Table 6. A name in `settings`, `vary` or `search` goes to the task
    if it has that setting, and otherwise to each model that does. After a kill, the same call resumes.

        compare("release", "tables", models=["lee", "sismo"], vary={"levels": [4, 3, 2]})
    """
    out, settings, vary, protocol = Path(out), settings or {}, vary or {}, protocol or Protocol()
    if not all(vary.values()):
        raise CurateError("Give each varied setting some values, as in --vary levels=4,3,2.")
    require_new_folder(out)
    opened = open_release(release)
    task = (task or choose_task(opened, [*settings, *vary])).casefold()
    points = [dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values())]
    # Every variant is checked before any is trained, so that a mistake costs seconds and not hours.
    plans = [
        _plan(opened, task, models, ablations, {**settings, **point}, search or {}, protocol)
        for point in points
    ]
    checkpoints = Checkpoints(protocol)
    variants = [_run(plans.pop(0), point, checkpoints) for point in points]
    comparison = Comparison(task=task, release=Source.of(opened), protocol=protocol, variants=variants)
    report = comparison_report(comparison)
    with atomic_folder(out) as folder:
        write_text(folder / RECORD, comparison.model_dump_json(indent=2))
        write_text(folder / MARKDOWN, report.markdown())
        write_text(folder / LATEX, report.latex())
        report.write(folder / REPORT)
    checkpoints.clear()
    return comparison


@dataclass(frozen=True)
class _Plan:
    source: str
    task: Task
    examples: Examples
    splits: list[Split]
    recipes: Sequence[tuple[Recipe, Search]]


def _plan(
    release: Release,
    name: str,
    models: Sequence[str],
    ablations: bool,
    settings: Mapping[str, Any],
    search: Search,
    protocol: Protocol,
) -> _Plan:
    task, others = task_with(name, settings)
    examples = task.examples(release)
    check_examples(examples)
    names = [*(models or filter(lambda rival: _suits(rival, examples), task.rivals or [task.default_model]))]
    if ablations:
        names += _ablations(names, examples)
    named = {recipe.name: recipe for recipe in map(Recipe.parse, names) if recipe.name not in task.floors}
    for setting in [*others, *search]:
        if not any(recipe.accepts(setting) for recipe in named.values()):
            raise CurateError(
                f"Neither the task '{name}' nor any of these models has the setting {shown(setting)}."
            )
    recipes = []
    for recipe in named.values():
        if recipe.kind.reads_labels:
            raise CurateError(
                f"'{recipe.name}' reads the posts' labels, which on this task give the answer away."
            )
        recipe = recipe.changed({key: value for key, value in others.items() if recipe.accepts(key)})
        own = {key: values for key, values in search.items() if recipe.accepts(key)}
        candidates(recipe, own, protocol)
        recipes.append((recipe.pinned(), own))
    source = f"{release.checksum} {name} {task.settings.model_dump_json()}"
    return _Plan(source, task, examples, task.splits(examples, protocol), recipes)


def _suits(name: str, examples: Examples) -> bool:
    """Whether the release has the symptom labels that a preset varies."""
    settings = Recipe.parse(name).settings.model_dump()
    asked = list(examples.post_labels.owners) if examples.post_labels else []
    return settings.get("without") in (None, *asked) and (settings.get("tasks") != "symptoms" or bool(asked))


def _ablations(names: Sequence[str], examples: Examples) -> list[str]:
    """The first form of `lee` that was named, and that form less each of its parts."""
    forms = [recipe.name for recipe in map(Recipe.parse, names) if recipe.name.split("/")[0] == "lee"]
    whole = next((name for name in forms if name.split("/")[-1] not in ABLATIONS), "lee")
    return [whole, *(f"{whole}/{part}" for part in ABLATIONS if _suits(f"{whole}/{part}", examples))]


def _run(plan: _Plan, varied: dict[str, Any], checkpoints: Checkpoints) -> Variant:
    examples, protocol, floors = plan.examples, checkpoints.protocol, plan.task.floors
    held_out, results = {}, {}
    for recipe, search in [*plan.recipes, *((Recipe.parse(floor), {}) for floor in floors)]:
        held_out[recipe.name] = [
            checkpoints.run_split(plan.source, recipe, examples, split, search)
            for split in steps(plan.splits, recipe.name)
        ]
        results[recipe.name] = Result.of(recipe, examples, held_out[recipe.name], protocol)
    scored = [name for name, result in results.items() if result.metrics and name not in floors]
    pairs = [*((scored[0], other) for other in scored[1:]), *itertools.product(scored, floors)]
    differences = paired_tests(examples, held_out, pairs, protocol)
    return Variant(
        **dict(Data.describing(examples, protocol)),
        varied=varied,
        task_settings=plan.task.settings.model_dump(mode="json"),
        splits=len(plan.splits),
        models={name: result for name, result in results.items() if name not in floors},
        floors={name: results[name] for name in floors},
        seconds={name: round(sum(fold.seconds for fold in folds), 1) for name, folds in held_out.items()},
        differences=differences,
        floors_not_beaten={name: floors_not_beaten(name, floors, differences) for name in scored},
    )
