"""`predict`: a saved model's labels and probabilities for new posts."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from curate.curation.deidentify import mask_texts
from curate.curation.tables import read_posts
from curate.modeling.catalogue import make_task
from curate.modeling.examples import Corpus
from curate.modeling.runs.folder import Run, open_run
from curate.schemas import CurateError, TableOptions


def predict(
    run: str | Path | Run,
    source: str | Path | pd.DataFrame,
    *,
    abstain_below: float = 0,
    table: TableOptions | None = None,
) -> pd.DataFrame:
    """Apply a run to posts, in a file or a DataFrame.

    The text is first de-identified as the run's release was. The result has a row for each post (task `post`)
    or each author, in the source's order: `id` or `author` as the source gave it, `label`, and a calibrated
    `p_LEVEL` for each level. The label is missing where its probability is under `abstain_below`, and the
    whole row is where there was nothing to read. `attrs["counts"]` counts such cases.
    """
    if not 0 <= abstain_below <= 1:
        raise CurateError(
            f"The probability below which to abstain must lie in 0 to 1; found {abstain_below}."
        )
    run = run if isinstance(run, Run) else open_run(run)
    record, fitted = run.record, run.load()
    task = make_task(record.task, record.task_settings)
    posts = read_posts(source, table).reset_index(drop=True)
    given = posts["id"]
    # Row numbers stand in for ids, which a file may repeat.
    posts["id"] = posts.index if task.key == "id" else given
    posts["cluster"] = posts["author"].fillna(given)
    keys = posts[task.key].dropna().unique()
    order = [name for name in ("author", "created_at", "position") if name in posts]
    posts = posts.sort_values(order, kind="stable")
    examples = task.inputs(posts, record.levels)
    if not len(examples):
        raise CurateError("There is no post with text to predict from. Check --column text=NAME.")
    read = examples.corpus.posts
    # Recognisers name code to run. No release records any, and a run from elsewhere must not bring its own.
    masking = record.release.deidentify.model_copy(update={"recognisers": ()})
    texts = mask_texts(read["text"], authors=read["author"], settings=masking)
    examples = replace(examples, corpus=Corpus(read.assign(text=pd.array(texts, dtype="str"))))

    labels, chances = fitted.predict(examples)
    unsure = chances[np.arange(len(labels)), labels] < abstain_below
    found = pd.DataFrame(chances.astype(float).round(8), columns=[f"p_{level}" for level in record.levels])
    found.insert(0, "label", pd.Series(np.array(record.levels)[labels], dtype="str").mask(unsure))
    found = found.set_axis(examples.table["key"].to_numpy()).reindex(keys).reset_index(drop=True)
    found.insert(0, task.key, given if task.key == "id" else keys)
    counts = {
        **examples.counts,
        "posts left out, having no author": 0 if task.key == "id" else int(posts["author"].isna().sum()),
        "rows left blank, having nothing to read": len(found) - len(examples),
        "labels withheld as too uncertain": int(unsure.sum()),
    }
    found.attrs["counts"] = {reason: count for reason, count in counts.items() if count}
    return found
