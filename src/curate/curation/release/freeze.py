"""Writing a release: the same tables and manifest always give the same bytes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from curate.curation.files import atomic_folder, sha256
from curate.curation.release.clusters import assign_folds, find_clusters, owners
from curate.curation.release.croissant import croissant
from curate.curation.release.datasheet import datasheet, readme
from curate.curation.release.folder import MANIFEST, SEAL, Release, open_release, seal_text
from curate.curation.tables import write_table
from curate.guidelines import codebook
from curate.schemas import CORE_POST_COLUMNS, LABEL_COLUMNS, POST_DTYPES, RATING_COLUMNS, Manifest, Scheme

if TYPE_CHECKING:
    from curate.curation.agreement import Agreement

#: All that the copy for open sharing says of a post. Exact intervals, communities or scores would be enough to
#: find an author in a public dump.
OPEN_COLUMNS = ["id", "author", "position", "cluster", "fold"]


def write_release(
    out: str | Path,
    manifest: Manifest,
    posts: pd.DataFrame,
    labels: pd.DataFrame,
    ratings: pd.DataFrame | None = None,
    *,
    agreement: Mapping[str, "Agreement"] | None = None,
    seed: int = 0,
) -> Release:
    """Order the posts, make the folds and write the folder. The callers in `sources` apply the gates first."""
    posts = _in_order(_shaped(posts, CORE_POST_COLUMNS))
    labels = _shaped(labels, LABEL_COLUMNS)
    ratings = _shaped(pd.DataFrame() if ratings is None else ratings, RATING_COLUMNS)
    posts["cluster"], repeats = find_clusters(posts)
    posts["fold"] = assign_folds(posts["cluster"], _risk(posts, labels, manifest.scheme), seed=seed)
    counts = {
        "posts": len(posts),
        "authors": posts["author"].nunique(),
        "labels": len(labels),
        "ratings": len(ratings),
        "raters": ratings["rater"].nunique(),
        "repeated_posts": len({*repeats["id"], *repeats["other"]}),
    }
    labelled = set(labels["question"].unique())
    described = {
        "counts": counts,
        "unlabelled": tuple(q.name for q in manifest.scheme.questions if q.name not in labelled),
        "provenance": {**manifest.provenance, "seed": seed},
        # The terms to mask are identifiers, and a recogniser is named by its path.
        "deidentify": manifest.deidentify.model_copy(update={"mask": (), "recognisers": ()}),
    }
    tables = {"posts": posts, "labels": labels, "ratings": ratings, "repeats": repeats}
    return freeze(Path(out), manifest.model_copy(update=described), tables, agreement or {})


def freeze(
    out: Path, manifest: Manifest, tables: Mapping[str, pd.DataFrame], agreement: Mapping[str, "Agreement"]
) -> Release:
    """Write finished tables with their documents and checksums."""
    if not manifest.has_text:
        tables = {**tables, "posts": tables["posts"][OPEN_COLUMNS]}
    with atomic_folder(out) as folder:

        def write(name: str, text: str) -> None:
            (folder / name).write_text(text, encoding="utf-8", newline="\n")

        for name, table in tables.items():
            write_table(table, folder / f"{name}.parquet")
        filled = {name: table for name, table in tables.items() if len(table)}
        write("README.md", readme(manifest, filled))
        write("datasheet.md", datasheet(manifest, tables, agreement))
        write("codebook.md", codebook(manifest.scheme))
        write(
            "agreement.json", _json({who: found.model_dump(mode="json") for who, found in agreement.items()})
        )
        write("croissant.json", _json(croissant(manifest, filled, folder)))
        checksums = {path.name: sha256(path) for path in sorted(folder.iterdir())}
        write(MANIFEST, _json(manifest.model_copy(update={"checksums": checksums}).model_dump(mode="json")))
        write(SEAL, seal_text(folder, checksums))
    return open_release(out, need_text=False)


def _json(document: object) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _shaped(table: pd.DataFrame, first: tuple[str, ...]) -> pd.DataFrame:
    table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns]))).reset_index(drop=True)
    return table.astype(
        {name: POST_DTYPES.get(name, "str") for name in table if name in (*first, *POST_DTYPES)}
    )


def _in_order(posts: pd.DataFrame) -> pd.DataFrame:
    """Each author's posts together, by time. With no times, rows keep their order."""
    # With times, authors are sorted by pseudonym: the file's order could betray how far each was shifted.
    posts = posts.assign(cluster=pd.factorize(owners(posts), sort=posts["created_at"].count() > 0)[0])
    keys = [name for name in ("cluster", "created_at", "position") if name in posts]
    posts = posts.sort_values(keys, kind="stable", ignore_index=True)
    return posts.assign(position=posts.groupby("cluster").cumcount())


def _risk(posts: pd.DataFrame, labels: pd.DataFrame, scheme: Scheme) -> pd.Series:
    """The level of each post's author if they have one, or else its own; -1 for none."""
    risk = labels[labels["question"] == scheme.risk.name].set_index("item")
    ranks = risk["value"].map({name: rank for rank, name in enumerate(scheme.risk.scale)})
    of_author = posts["author"].map(ranks[risk["unit"] == "author"])
    return of_author.fillna(posts["id"].map(ranks[risk["unit"] == "post"])).fillna(-1)
