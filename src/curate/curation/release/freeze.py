"""Writing a release: the same tables and manifest always give the same bytes."""

from pathlib import Path

import pandas as pd

from curate.curation.files import atomic_folder, sha256
from curate.curation.release.clusters import assign_folds, find_clusters
from curate.curation.release.folder import MANIFEST, SEAL, TABLES, Release, open_release, seal_text
from curate.schemas import LABEL_COLUMNS, POST_DTYPES, RATING_COLUMNS, Manifest


def write_release(
    out: str | Path,
    manifest: Manifest,
    posts: pd.DataFrame,
    labels: pd.DataFrame,
    ratings: pd.DataFrame | None = None,
    *,
    seed: int = 0,
) -> Release:
    """Freeze tables that are already de-identified. The manifest's counts and checksums are filled in here."""
    out = Path(out)
    posts = posts.reindex(
        columns=list(dict.fromkeys(["id", "author", "created_at", "community", "text", *posts.columns]))
    )
    posts = posts.astype({k: v for k, v in POST_DTYPES.items() if k in posts}).reset_index(drop=True)
    posts = posts.sort_values(
        [c for c in ("author", "created_at", "position") if c in posts], kind="stable"
    ).reset_index(drop=True)
    posts["position"] = posts.groupby(posts["author"].fillna(posts["id"])).cumcount()
    posts["cluster"], _ = find_clusters(posts)
    posts["fold"] = assign_folds(posts["cluster"], pd.Series(0, posts.index), seed=seed)
    labels = labels.reindex(columns=list(LABEL_COLUMNS)).astype("str")
    ratings = (
        (pd.DataFrame() if ratings is None else ratings).reindex(columns=list(RATING_COLUMNS)).astype("str")
    )
    with atomic_folder(out) as folder:
        for name, table in zip(TABLES, (posts, labels, ratings), strict=True):
            table.attrs = {}
            table.to_parquet(folder / f"{name}.parquet", index=False)
        sums = {path.name: sha256(path) for path in sorted(folder.iterdir())}
        (folder / MANIFEST).write_text(
            manifest.model_copy(update={"checksums": sums}).model_dump_json(indent=2)
        )
        (folder / SEAL).write_text(seal_text(folder, sums))
    return open_release(out)
