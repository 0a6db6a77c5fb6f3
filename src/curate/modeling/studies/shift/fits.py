"""`analyse fits`: the five logistic models' deviances and held-out results (Tables 7 and 8, Figure 3)."""

import numpy as np
import pandas as pd
from scipy import stats

from curate.curation.release import Release
from curate.curation.report import Text
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.fitting import fit
from curate.modeling.evaluation.held_out import cross_validate
from curate.modeling.evaluation.scores import confusions
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.studies.cohorts import require_groups
from curate.modeling.studies.evaluation import SCORE_HEADERS, case_chances, case_scores, roc_plot
from curate.modeling.studies.findings import Findings, tabulate, tally
from curate.modeling.studies.shift.model import PARTS


def deviances(truth: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Each example's share of the deviance: -2 times the log of the probability given to what happened."""
    return np.asarray(-2 * np.log(np.where(truth, chances, 1 - chances).clip(1e-12)))


def analyse_fits(release: Release, *, protocol: Protocol | None = None) -> Findings:
    """Evaluate the five models, the null model and the floor of post counts on the same folds.

    Deviance is taken on held-out authors. On its own training authors, a model with more predictors than
    authors can reach any deviance, and the drop follows no χ² distribution.
    """
    protocol, task = protocol or Protocol(), make_task("shift")
    examples = task.examples(release)
    cases, controls = require_groups(examples)
    splits = task.splits(examples, protocol)
    models = {part: f"dechoudhury/{part}" for part in (*PARTS, "full")}
    rows, curves, null = [], {}, np.zeros(len(examples))
    for name, model in {"null": "majority", "post count": "post_count", **models}.items():
        recipe = Recipe.parse(model)
        results = cross_validate(recipe, examples, splits, protocol)
        chances = case_chances(examples, results)
        each = deviances(examples.y, chances)
        row = {"model": name, "df": int(name != "null"), "deviance": each.sum()}
        if name == "null":
            null = each
        else:
            gains = np.bincount(examples.clusters, null - each)
            p = stats.ttest_1samp(gains, 0, alternative="greater").pvalue if np.ptp(gains) > 1e-9 else 1
            row |= {"drop": gains.sum(), "corrected_p": min(1.0, p * (len(models) + 1))}
            row |= case_scores(examples, results, protocol)
        if name in models:
            # The penalty does not change how many weights there are, so any will do.
            row["df"] = len(fit(recipe.changed({"c": 1e-3}), examples, protocol).model.state["weights"])
            curves[name] = (examples.y, chances)
        rows.append(row)
    table = pd.DataFrame(rows)
    counts = confusions(examples, results).sum(axis=0)[0].astype(int)
    confusion = pd.DataFrame({"actual": examples.levels, "control": counts[:, 0], "case": counts[:, 1]})
    lacking = recipe.new(examples.levels, 0).lacks(examples)
    fitting = {
        "model": "Model",
        "deviance": "Deviance",
        "df": "Predictors",
        "drop": "Drop",
        "corrected_p": "p",
    }
    note = "p tests the drop from the null model over authors, one-sided, with Bonferroni's correction."
    return Findings.of(
        release,
        "Five logistic models of a shift",
        f"{cases:,} cases and {controls:,} controls, in {protocol.folds} folds that share no author. "
        f"The full model's ROC area is {table['auc'].iloc[-1]:.3f}; post counts alone give {table['auc'][1]:.3f}.",
        {
            "Fit": [
                *([Text(lacking, "warning")] if lacking else []),
                tabulate("Held-out deviance", table, fitting, note),
            ],
            "Held-out results": [
                tabulate("For cases", table[1:], {"model": "Model", **SCORE_HEADERS, "accuracy": "Accuracy"}),
                roc_plot("ROC curves", curves),
                tabulate(
                    "The full model's predictions",
                    confusion,
                    {"actual": "Actual", "control": "Said control", "case": "Said case"},
                ),
            ],
            "Left out": tally(examples.counts),
        },
        {"models": table, "confusion": confusion},
    )
