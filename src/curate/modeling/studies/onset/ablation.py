"""`analyse features`: each group of features, for each length of window (Tables 1 to 3, Figure 5)."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from loky import cpu_count

from curate.curation.parallel import map_shards
from curate.curation.release import Release
from curate.curation.report import Plot, Table, Text, new_figure
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.progress import steps
from curate.modeling.studies.cohorts import require_groups
from curate.modeling.studies.evaluation import SCORE_HEADERS, case_scores, raw_results
from curate.modeling.studies.findings import Findings, tabulate
from curate.modeling.studies.onset.model import ENSEMBLES, Huang

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALPHAS = (2, 3, 6, 9, 12)
FLOOR = "post count (floor)"
_WORTH_WORKERS = 40  # Fits for each window. Fewer are done before new processes would have started.
_PLOTTED = (FLOOR, "bdplf-phonology", "plf", "text", "ngrams", "categories")


def analyse_features(
    release: Release,
    *,
    alphas: Sequence[int] = ALPHAS,
    groups: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    protocol: Protocol | None = None,
) -> Findings:
    """Evaluate the presets of `huang` named in `groups`, by default all, beside the floor of post counts.

    `settings` are the model's, such as its lexica. As in the paper, there are ten folds by default.
    """
    protocol = protocol or Protocol(folds=10)
    recipes = [Recipe.parse(f"huang/{name}", settings) for name in groups or ENSEMBLES]
    named = {FLOOR: Recipe.parse("post_count"), **{one.name.removeprefix("huang/"): one for one in recipes}}
    alphas = sorted(set(alphas))
    workers = min(len(alphas), cpu_count()) if len(named) * protocol.folds >= _WORTH_WORKERS else 1
    found = map_shards(partial(_evaluate, release, named, protocol), alphas, workers=workers)
    windows = [window for _, window in zip(steps(alphas, "Windows"), found, strict=True)]
    table = pd.DataFrame([row for window in windows for row in window.scores])
    data = pd.DataFrame(
        [window.sizes for window in windows],
        columns=["alpha", "cases", "controls", "case_posts", "control_posts"],
    )
    examples = make_task("onset", {"alpha": alphas[-1]}).examples(release)
    lacking = Recipe.parse("huang", settings).new(examples.levels, 0).lacks(examples)

    def grid(metric: str) -> Table:
        wide = table.pivot(index="features", columns="alpha", values=metric).loc[list(named)]
        return Table.of(SCORE_HEADERS[metric], wide.add_prefix("α = ").reset_index(names="Features"))

    headers = ("α, months", "Cases", "Controls", "Posts a case", "Posts a control")
    caution = (
        "Where cases simply post more than controls, that alone separates them: a group of features has shown "
        "something only if it beats the floor. The table `scores` has 95% intervals."
    )
    return Findings.of(
        release,
        "Groups of features before a diagnosis",
        f"A random forest on the α months before the anchor, in {protocol.folds} folds that share no author.",
        {
            "Data": [tabulate("Active authors", data, dict(zip(data.columns, headers, strict=True)))],
            "Held-out results": [
                *(Text(line, "warning") for line in (caution, lacking) if line),
                *map(grid, SCORE_HEADERS),
                Plot(
                    "ROC area by the length of the window", partial(_by_alpha, table), "With 95% intervals."
                ),
            ],
        },
        {"scores": table, "data": data},
    )


class _Window(NamedTuple):
    sizes: list[float]
    scores: list[dict[str, Any]]


def _evaluate(release: Release, named: Mapping[str, Recipe], protocol: Protocol, alpha: int) -> _Window:
    task = make_task("onset", {"alpha": alpha})
    examples = task.examples(release)
    counts, splits, rows = require_groups(examples), task.splits(examples, protocol), []
    for name, recipe in named.items():
        model, row = recipe.new(examples.levels, 0), {"features": name, "alpha": alpha}
        if (
            not isinstance(model, Huang)
            or model.settings.ngrams
            or model.table(examples).notna().any(axis=None)
        ):
            row |= case_scores(examples, raw_results(recipe, examples, splits, protocol), protocol)
        rows.append(row)
    return _Window([alpha, *counts, *(examples.sizes[examples.y == level].mean() for level in (1, 0))], rows)


def _by_alpha(table: pd.DataFrame) -> "Figure":
    figure = new_figure(6.4, 3.4)
    axes, scored = figure.subplots(), table.dropna(subset="auc")
    names = list(scored["features"].unique())
    names = names if len(names) <= len(_PLOTTED) else [name for name in names if name in _PLOTTED]
    for place, name in enumerate(names):
        own = scored[scored["features"] == name]
        across = own["alpha"] + 0.08 * (place - len(names) / 2)
        (line,) = axes.plot(across, own["auc"], "o--" if name == FLOOR else "o-", markersize=3, label=name)
        axes.vlines(across, own["auc_low"], own["auc_high"], color=line.get_color(), linewidth=0.7)
    axes.set(xlabel="Months before the anchor (α)", ylabel="ROC area", xticks=table["alpha"].unique())
    figure.legend(loc="outside right center")
    return figure
