"""De-identifying posts that are already in memory."""

from collections.abc import Iterable

import pandas as pd

from curate.curation.deidentify.columns import Columns, kept_columns
from curate.curation.deidentify.shards import Job, detect
from curate.curation.deidentify.spans import replace
from curate.curation.tables import clean_text
from curate.schemas import CurateError, DeidentifySettings

DEFAULTS = DeidentifySettings()


def job(text: object, author: object = None) -> Job:
    """A missing text is an empty one, and a dump's HTML escapes are undone."""
    name = None if author is None or pd.isna(author) else str(author)
    return Job("" if text is None or pd.isna(text) else clean_text(str(text)), name)


def mask_texts(
    texts: Iterable[str],
    *,
    authors: Iterable[str | None] | None = None,
    settings: DeidentifySettings = DEFAULTS,
    workers: int | None = None,
) -> list[str]:
    """Replace the identifiers in each text with placeholders. With `authors`, their own usernames go too.

    >>> mask_texts(["I saw Dr Okafor in Leeds, and she raised my Seroquel."])
    ['I saw Dr [PERSON_1] in [LOCATION_1], and she raised my Seroquel.']
    """
    if isinstance(texts, str):
        raise CurateError("mask_texts takes a list of texts. Put a single text in a list.")
    jobs = (
        list(map(job, texts))
        if authors is None
        else [job(*post) for post in zip(texts, authors, strict=True)]
    )
    findings = detect(jobs, settings, workers=workers)
    return [replace(post.text, found.spans) for post, found in zip(jobs, findings, strict=True)]


def anonymise_posts(
    posts: pd.DataFrame,
    *,
    key: bytes,
    settings: DeidentifySettings = DEFAULTS,
    keep: Iterable[str] = (),
    workers: int | None = None,
) -> pd.DataFrame:
    """De-identify posts as `curate anonymise` does, keeping their rows, order and index.

    Only `text` is needed. A column that is no field of a post is dropped, unless `keep` names it.
    """
    if "text" not in posts:
        raise CurateError(
            "The posts have no column `text`. Read them with curate.curation.tables.read_posts."
        )
    kept = kept_columns(list(posts.columns), keep, source="The table")
    out = Columns(key, lambda: [posts]).deidentify(posts, kept)
    texts = mask_texts(posts["text"], authors=posts.get("author"), settings=settings, workers=workers)
    out["text"] = pd.array(texts, dtype="str")
    return out
