"""What changed between two releases."""

from pathlib import Path

import pandas as pd

from curate.curation.release.folder import open_release
from curate.schemas import Model


class Difference(Model):
    """The keys that are only in the newer release, only in the older, or in both with other contents."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]


class Changes(Model):
    """How a release differs from an older one. Things are named by pseudonym, and no text is quoted."""

    scheme_changed: bool
    differences: dict[str, Difference]


def compare_releases(old: str | Path, new: str | Path) -> Changes:
    """Compare two releases. Posts and authors match only if both were made with the same key."""
    before, after = (open_release(path, need_text=False) for path in (old, new))
    contents = before.posts.columns.intersection(after.posts.columns).difference(
        ["id", "position", "cluster", "fold"]
    )
    label = ["item", "question"]
    return Changes(
        scheme_changed=before.scheme != after.scheme,
        differences={
            "authors": _difference(before.posts, after.posts, ["author"], []),
            "posts": _difference(before.posts, after.posts, ["id"], list(contents)),
            "labels": _difference(before.labels, after.labels, label, ["value"]),
            "folds": _difference(before.posts, after.posts, ["cluster"], ["fold"]),
        },
    )


def _difference(old: pd.DataFrame, new: pd.DataFrame, key: list[str], contents: list[str]) -> Difference:
    def keyed(table: pd.DataFrame) -> dict[str, tuple[str, ...]]:
        rows = table.dropna(subset=key)[[*key, *contents]].astype("str").fillna("").to_numpy().tolist()
        return {" ".join(row[: len(key)]): tuple(row[len(key) :]) for row in rows}

    before, after = keyed(old), keyed(new)
    return Difference(
        added=tuple(name for name in after if name not in before),
        removed=tuple(name for name in before if name not in after),
        changed=tuple(name for name, row in after.items() if before.get(name, row) != row),
    )
