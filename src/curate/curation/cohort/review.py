"""Taking people's verdicts on the candidates back to the raw posts."""

from collections.abc import Collection

import pandas as pd

from curate.curation.study import Study
from curate.curation.tables import among
from curate.schemas import CurateError

#: The ids of the rejected posts, or the study in which people labelled the candidates.
Rejected = Collection[str] | Study


def turned_down(ids: pd.Series, rejected: Rejected, *, below_ideation: bool = False) -> pd.Index:
    """The places of the rejected posts among `ids`.

    A study rejects the posts that it dropped. With `below_ideation` it also rejects those whose final label is
    under `ideation`, or is the lowest level of a scheme with no such level. Its key links them to the raw ids.
    """
    if not isinstance(rejected, Study):
        return ids.index[ids.isin(rejected)]
    from curate.curation.deidentify import load_key, pseudonym
    from curate.curation.rounds import dropped_posts, final_labels

    study = rejected
    stored = study.posts()["id"]
    if study.key_path.exists():
        key = load_key(study.key_path)
        ids = ids.map(lambda name: pseudonym(key, "post", name))
    if len(ids) and not among(ids, stored).any():
        raise CurateError(f"The study in {study.root} holds none of these candidates, or its key is missing.")
    refused = set(dropped_posts(study))
    if below_ideation:
        risk, labels = study.scheme.risk, final_labels(study)
        confirming = risk.scale[risk.scale.index("ideation") if "ideation" in risk.scale else 1 :]
        labels = labels[(labels["unit"] == "post") & (labels["question"] == risk.name)]
        refused.update(labels.loc[~labels["value"].isin(confirming), "item"])
    return ids.index[ids.isin(refused)]
