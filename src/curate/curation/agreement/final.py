"""The team's labels: against experts, as in Lee et al. (2023), and against a model's predictions."""

import numpy as np
import pandas as pd

from curate.curation.agreement import groups
from curate.curation.agreement.coded import Coded
from curate.curation.agreement.results import Suspect, Suspects, Validation
from curate.curation.agreement.scale import Scale
from curate.curation.agreement.settings import AgreementSettings

TEAM = "(team)"


def majority(ratings: pd.DataFrame) -> pd.Series:
    """Each item's commonest answer. A tied item has none."""
    votes = ratings.groupby(["item", "value"]).size().rename("votes").reset_index()
    leading = votes[votes["votes"] == votes.groupby("item")["votes"].transform("max")]
    return leading.drop_duplicates("item", keep=False).set_index("item")["value"]


def with_team(experts: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """The experts' ratings of labelled items, and the labels of those items as one more rater's."""
    experts = experts[experts["item"].isin(labels.index)]
    team = experts.drop_duplicates("item").drop(columns=["rated_at", "gold"], errors="ignore")
    return pd.concat([experts, team.assign(rater=TEAM, value=team["item"].map(labels))], ignore_index=True)


def validate(panel: pd.DataFrame, scale: Scale, source: str, settings: AgreementSettings) -> Validation:
    """Lee et al.'s Table 2, for ratings from `with_team`: alpha among them all, and kappa in each pair."""
    coded = Coded.of(panel, scale)
    return Validation(
        labels=source,
        items=coded.compared,
        alpha=groups.alpha_of(coded, settings),
        pairs=groups.pairs(coded, settings),
    )


def suspects(labels: pd.Series, probabilities: pd.DataFrame, top: int) -> Suspects:
    """Labels that a model confidently contradicts. `probabilities` has a row an item and a column a level.

    The model's choice is confident when its probability reaches the mean that the model gives to items that do
    have that label. A threshold for each level keeps a rare level from being always, or never, suspected.
    """
    labels = labels[labels.index.isin(probabilities.index) & labels.isin(probabilities.columns)].sort_index()
    p = probabilities.loc[labels.index].to_numpy(float)
    given, predicted = probabilities.columns.get_indexer(pd.Index(labels)), p.argmax(axis=1)
    p_label, p_predicted = p[np.arange(len(p)), given], p.max(axis=1)
    uses = np.bincount(given, minlength=p.shape[1])
    thresholds = np.bincount(given, p_label, p.shape[1]) / np.maximum(uses, 1)
    flagged = np.flatnonzero((p_predicted > p_label) & (p_predicted >= thresholds[predicted] - 1e-9))
    return Suspects(
        checked=len(labels),
        found=len(flagged),
        items=tuple(
            Suspect(
                item=labels.index[at],
                label=labels.iloc[at],
                predicted=probabilities.columns[predicted[at]],
                p_label=p_label[at],
                p_predicted=p_predicted[at],
            )
            for at in flagged[np.argsort((p_label - p_predicted)[flagged], kind="stable")][:top]
        ),
    )
