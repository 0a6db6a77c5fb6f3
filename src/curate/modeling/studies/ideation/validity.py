"""`analyse constructs`: the networks against linear SVMs, and against a scale's statements (Figure 1)."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Block, Plot, Table, new_figure
from curate.curation.tables import TableOptions, as_text, find_column, read_table
from curate.curation.tables.values import bad_cells, parse_flags
from curate.modeling.examples import Corpus
from curate.modeling.studies.cohorts import one_spelling
from curate.modeling.studies.findings import Findings, p_text, tabulate
from curate.modeling.studies.ideation import constructs
from curate.modeling.studies.text.sentiment import sentiment_of
from curate.modeling.tasks.base import with_text
from curate.schemas import CurateError, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEARNERS: tuple[constructs.Learner, ...] = ("network", "svm")
_ROLES = {"scale": ("scale",), "text": ("text", "statement", "item"), "label": ("label", "value")}


def analyse_constructs(
    release: Release,
    *,
    statements: str | Path | None = None,
    table: TableOptions | None = None,
    seed: int = 0,
) -> Findings:
    """Teach each construct on the release's folds 1 to 4, and test it on the posts that its query picks in fold 0.

    `statements` is a table of `scale`, `text` and `label`: 1 where a statement shows what the scale measures,
    and 0 where it shows the opposite.
    """
    from sklearn.metrics import roc_auc_score

    given = read_statements(Path(statements), table or TableOptions()) if statements else None
    corpus = Corpus(with_text(release.posts))
    train, test = (np.flatnonzero((corpus.posts["fold"] == 0) == tested) for tested in (False, True))
    if not (taught := constructs.teachable(corpus, train)):
        raise CurateError(
            f"No query picks {constructs.FEWEST_POSTS} posts of each kind. Use a larger release."
        )
    states = {learner: constructs.fit_constructs(corpus, train, learner, seed) for learner in _LEARNERS}
    rows = []
    for name in constructs.QUERIES:
        row = {"construct": name, "posts": len(constructs.picked(corpus, train, name)[0])}
        sides = constructs.picked(corpus, test, name)
        if name in taught and all(map(len, sides)):
            truth = np.repeat([1, 0], [len(side) for side in sides])
            for learner, state in states.items():
                row[learner] = roc_auc_score(
                    truth, constructs.construct_scores(state, corpus, np.concatenate(sides))[name]
                )
        rows.append(row)
    tables = {"held_out": pd.DataFrame(rows, columns=["construct", "posts", *_LEARNERS])}
    summary = f"{len(taught)} of {len(constructs.QUERIES)} constructs had enough posts to learn from."

    checks: list[Block] = []
    if given is not None:
        said = Corpus(given)
        scores = {
            one: constructs.construct_scores(state, said, np.arange(len(given)))
            for one, state in states.items()
        }
        scores["network"]["polarity"] = -sentiment_of(said)[:, 0]
        areas = [
            (learner, name, scale, roc_auc_score(own["label"], values[own.index]))
            for learner, named in scores.items()
            for name, values in named.items()
            for scale, own in said.posts.groupby("scale")
        ]
        tables["scales"] = found = pd.DataFrame(areas, columns=["learner", "construct", "scale", "auc"])
        paired = found.pivot(index=["construct", "scale"], columns="learner", values="auc").dropna()
        gaps = paired["network"] - paired["svm"]
        p = stats.ttest_1samp(gaps, 0).pvalue if gaps.nunique() > 1 else np.nan
        summary += (
            f" On the statements, the networks' mean ROC area is {paired['network'].mean():.3f} and the SVMs' "
            f"{paired['svm'].mean():.3f} (paired t-test over constructs and scales, p {p_text(p) or 'undefined'})."
        )
        for learner, title in zip(_LEARNERS, ("Networks", "SVMs"), strict=True):
            wide = found[found["learner"] == learner].pivot(index="construct", columns="scale", values="auc")
            checks.append(Table.of(f"{title}: ROC area on each scale", wide.reset_index(names="")))
        checks.append(
            Plot("Networks and SVMs on each scale", partial(_areas, found), "The dashed line marks 0.7.")
        )
    headers = {
        "construct": "Construct",
        "posts": "Training posts matched",
        "network": "Network",
        "svm": "SVM",
    }
    note = "The query's own word gives these posts away, so a high area shows only that training worked."
    blocks = [tabulate("ROC area on held-out authors", tables["held_out"], headers, note)]
    return Findings.of(
        release, "The construct networks", summary, {"Posts": blocks, "Scales": checks}, tables
    )


def read_statements(path: Path, options: TableOptions) -> pd.DataFrame:
    """A table of `scale`, `text` and `label`. With no column of scales, all the statements are one."""
    cells = read_table(path, options, hints=[name for names in _ROLES.values() for name in names])
    scale, text, label = (
        find_column(cells.columns, role, options, source=path, names=names, required=role != "scale")
        for role, names in _ROLES.items()
    )
    found = pd.DataFrame({"text": as_text(cells[text]), "label": parse_flags(cells[label], source=path)})
    found["scale"] = as_text(cells[scale]) if scale else "statements"
    for role, column in (("text", text), ("label", label), ("scale", scale)):
        if found[role].isna().any():
            raise bad_cells(cells[column][found[role].isna()], path, f"each statement's {role}")
    found = found.assign(scale=one_spelling(found["scale"]), label=found["label"].astype(int))
    for name, own in found.groupby("scale"):
        if own["label"].nunique() < 2:
            raise CurateError(f"{path}: the scale {shown(name)} needs statements labelled 1 and labelled 0.")
    return found


def _areas(found: pd.DataFrame) -> "Figure":
    names, scales = list(found["construct"].unique()), found["scale"].unique()[:12]
    across = min(4, len(scales))
    down = -(-len(scales) // across)
    figure = new_figure(1.6 + 2.2 * across, 0.6 + down * (0.7 + 0.19 * len(names)))
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, scale in zip(grid, scales, strict=False):
        axes.axvline(0.7, color="0.5", linestyle="--", linewidth=0.8)
        for learner, mark in zip(_LEARNERS, "ox", strict=True):
            own = found[(found["scale"] == scale) & (found["learner"] == learner)]
            axes.plot(own["auc"], own["construct"].map(names.index), mark, label=learner)
        axes.set(title=scale, xlim=(-0.04, 1.04), xlabel="ROC area")
    for axes in grid[len(scales) :]:
        axes.set_visible(False)
    grid[0].set_yticks(range(len(names)), names)
    grid[0].invert_yaxis()
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
