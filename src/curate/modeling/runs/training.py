"""`train`: evaluate a model beside the floors, then fit it to every example and save it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curate.curation.files import atomic_folder, require_new_folder, write_text
from curate.curation.release import open_release
from curate.curation.tables import write_table
from curate.modeling.catalogue import Recipe, task_with
from curate.modeling.evaluation.fitting import Search, candidates, fit
from curate.modeling.evaluation.held_out import HeldOut, check_examples, cross_validate
from curate.modeling.evaluation.paired import paired_tests
from curate.modeling.evaluation.scores import confusions, score
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.evaluation.summary import Data, Result, floors_not_beaten
from curate.modeling.examples import Examples
from curate.modeling.runs import folder as files
from curate.modeling.runs.card import model_card, screening
from curate.modeling.runs.folder import Run, RunRecord, Source
from curate.modeling.runs.report import run_report
from curate.modeling.tasks.choose import choose_task
from curate.schemas import CurateError


def train(
    release: str | Path,
    out: str | Path,
    *,
    task: str | None = None,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    search: Search | None = None,
    protocol: Protocol | None = None,
    base_rate: float = 0.01,
) -> Run:
    """Cross-validate a model on a release, and write a run to the new folder `out`.

    With no `task`, the release's labels decide. With no `model`, or only presets such as `/paper`, the task does.
    `settings` go to the task
    where it has them, and otherwise to the model. `search` lists values to try inside each training fold.
    The model card gives the positive predictive value at `base_rate`.

        run = train("release", "run", task="future", settings={"levels": 2}, protocol=Protocol(repeats=3))
        run.record.metrics["macro_f1"].value
    """
    out, settings, protocol = Path(out), dict(settings or {}), protocol or Protocol()
    if not 0 < base_rate < 1:
        raise CurateError(f"The base rate must lie between 0 and 1; found {base_rate}.")
    require_new_folder(out)
    opened = open_release(release)
    task = (task or choose_task(opened, settings)).casefold()
    job, settings = task_with(task, settings)
    recipe = Recipe.parse(model if model and model[0] != "/" else job.default_model + (model or ""), settings)
    candidates(recipe, search or {}, protocol)
    examples = job.examples(opened)
    check_examples(examples)
    splits = job.splits(examples, protocol)
    if recipe.kind.reads_labels or not recipe.new(examples.levels, protocol.seed).predicts_risk:
        raise CurateError(
            f"'{recipe.name}' cannot label new posts with a level. Score it with `curate compare`."
        )
    recipe = recipe.pinned()

    held_out = cross_validate(recipe, examples, splits, protocol, search)
    floors = {name: cross_validate(Recipe.parse(name), examples, splits, protocol) for name in job.floors}
    pairs = [(recipe.name, floor) for floor in floors]
    differences = paired_tests(examples, floors | {recipe.name: held_out}, pairs, protocol)
    final = fit(recipe, examples, protocol, search)
    result = Result.of(recipe.changed(final.chosen).pinned(), examples, held_out, protocol)

    with atomic_folder(out) as folder:
        record = RunRecord(
            **dict(Data.describing(examples, protocol)),
            **dict(result),
            task=task,
            task_settings=job.settings.model_dump(mode="json"),
            levels=examples.levels,
            release=Source.of(opened),
            protocol=protocol,
            splits=len(splits),
            floors={name: score(examples, results, protocol).metrics for name, results in floors.items()},
            differences=differences,
            floors_not_beaten=floors_not_beaten(recipe.name, job.floors, differences),
            base_rate=base_rate,
            screening=screening(confusions(examples, held_out).sum(axis=(0, 1)), examples.levels, base_rate),
            weights_checksum=files.save_weights(final, folder),
        )
        write_text(folder / files.RECORD, record.model_dump_json(indent=2))
        write_text(folder / files.CARD, model_card(record).markdown())
        write_table(_held_out_table(examples, held_out, job.key), folder / files.HELD_OUT)
        run_report(record, examples, held_out).write(folder / files.REPORT)
    return Run(out, record)


def _held_out_table(examples: Examples, results: Sequence[HeldOut], key: str) -> pd.DataFrame:
    levels = np.array(examples.levels)
    return pd.concat(
        pd.DataFrame(
            {
                key: examples.table["key"].to_numpy()[result.split.test],
                "example": result.split.test,
                "repeat": result.split.repeat,
                "fold": result.split.fold,
                "target": levels[examples.y[result.split.test]],
                "label": levels[result.labels],
                **{f"p_{level}": result.probabilities[:, at].round(6) for at, level in enumerate(levels)},
            }
        )
        for result in results
    ).reset_index(drop=True)
