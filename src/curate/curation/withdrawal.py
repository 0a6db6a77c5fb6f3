"""Removing an author who withdraws. It is the only thing that a study ever deletes."""

from pathlib import Path

import pandas as pd

from curate.curation import deidentify
from curate.curation.cache import clear_cache
from curate.curation.studio.forget import forget_author
from curate.curation.study import Study
from curate.schemas import CurateError, Model


class Withdrawal(Model):
    """What was removed, and what only the coordinator can deal with."""

    author: str
    posts: int
    releases: tuple[Path, ...]
    files: tuple[Path, ...]


def withdraw(study: Study, author: str) -> Withdrawal:
    """Remove an author, by username or pseudonym, from a study, its ledger, its servers and the cache.

    They can never be added again. If it is interrupted, run it again. A release never changes, so the result
    lists the study's releases that hold the author, and any pulled files that could not be cleaned.
    """
    author = deidentify.pseudonym(study.key(), "author", author)
    posts = study.posts()
    theirs = posts["id"][posts["author"] == author]
    if theirs.empty and author not in study.withdrawn():
        raise CurateError(
            "The study has no such author. Give their username as it was posted, or their pseudonym."
        )
    # First, so that no release can hold them even if a server cannot be reached. Their posts go last, since
    # the steps between need the ids.
    study.bar_author(author)
    clear_cache()
    deidentify.forget_posts(study.private, theirs)
    files = forget_author(study, author)
    study.remove_barred()
    releases = [
        path.parent
        for path in sorted(study.root.glob("releases/*/posts.parquet"))
        if (pd.read_parquet(path, columns=["author"])["author"] == author).any()
    ]
    return Withdrawal(author=author, posts=len(theirs), releases=tuple(releases), files=tuple(files))
