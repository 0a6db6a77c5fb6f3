"""The gates that a release passes when it is made, and again whenever it is verified."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from curate.curation.deidentify import find_raw, is_pseudonym
from curate.curation.release.folder import TABLES, altered_files, read_manifest, read_tables
from curate.curation.tables import among
from curate.schemas import (
    CORE_POST_COLUMNS,
    LABEL_COLUMNS,
    RATING_COLUMNS,
    CurateError,
    Manifest,
    Model,
    Scheme,
    some,
)


class Check(Model):
    """One check, which passed if it has no faults."""

    name: str
    faults: tuple[str, ...] = ()


class Verification(Model):
    """What `verify_release` found."""

    name: str
    version: str
    ok: bool
    checks: tuple[Check, ...]


def verify_release(path: str | Path) -> Verification:
    """Check a release's checksums, its schema and its gates. A failed check is a result, not an error."""
    folder = Path(path)
    manifest = read_manifest(folder)
    checks = [Check(name="Every file matches its checksum", faults=tuple(altered_files(folder, manifest)))]
    if not checks[-1].faults:
        tables = read_tables(folder)
        checks.append(Check(name="Every table has its columns", faults=tuple(_shape(manifest, *tables))))
    if not checks[-1].faults:
        checks += gates(manifest, *tables)
        checks.append(
            Check(name="No author or repeated post is in two folds", faults=tuple(_folds(folder, tables[0])))
        )
    ok = not any(check.faults for check in checks)
    return Verification(name=manifest.name, version=manifest.version, ok=ok, checks=tuple(checks))


def gates(
    manifest: Manifest, posts: pd.DataFrame, labels: pd.DataFrame, ratings: pd.DataFrame
) -> list[Check]:
    """The checks on what the tables hold."""
    twice = labels["item"][labels.duplicated(["unit", "item", "question"])]
    answers = [
        *_fault("posts share an id", posts["id"][posts["id"].duplicated()]),
        *_fault("items have two labels for one question", twice),
        *_answers("labels", labels, posts, manifest.scheme),
        *_answers("ratings", ratings, posts, manifest.scheme),
    ]
    return [
        Check(name="No raw name, id or text", faults=tuple(_raw(manifest, posts, ratings))),
        Check(name="Every label is settled, and in the scheme", faults=tuple(answers)),
    ]


def require(checks: Iterable[Check]) -> None:
    """Refuse to go on unless every check has passed."""
    if faults := [fault for check in checks for fault in check.faults]:
        raise CurateError("\n  ".join(["Nothing was released.", *faults]))


def _fault(what: str, items: pd.Series, remedy: str = "") -> list[str]:
    """A fault that names items only by pseudonym: anything else may be the very thing that leaked."""
    if items.empty:
        return []
    named = some(item for item in items.unique() if is_pseudonym(item))
    return [f"{items.nunique():,} {what}{f': {named}' if named else ''}. {remedy}".strip()]


def _shape(manifest: Manifest, *tables: pd.DataFrame) -> Iterator[str]:
    of_posts = (
        "position",
        "cluster",
        "fold",
        *(CORE_POST_COLUMNS if manifest.has_text else ("id", "author")),
    )
    for name, table, needed in zip(TABLES, tables, (of_posts, LABEL_COLUMNS, RATING_COLUMNS), strict=True):
        if missing := [column for column in needed if column not in table]:
            yield f"{name} lacks {some(missing)}."
        if len(table) != manifest.counts.get(name):
            yield f"{name} has {len(table):,} rows, and the manifest says otherwise."


def _raw(manifest: Manifest, posts: pd.DataFrame, ratings: pd.DataFrame) -> Iterator[str]:
    remedy = "Put the posts through `curate anonymise`."
    named = [posts[name] for name in ("id", "author", "thread_id", "parent_id") if name in posts]
    for column in (*named, ratings["rater"]):
        values = column.dropna().drop_duplicates()
        raw = values[[not is_pseudonym(value) for value in values]]
        yield from _fault(f"values of `{column.name}` are not pseudonyms", raw, remedy)
    for name in posts.select_dtypes(["str", "object"]).columns.difference(
        [*(c.name for c in named), "cluster"]
    ):
        cells = posts[name].drop_duplicates()
        found = posts["id"][cells.index[find_raw(cells, keep=manifest.deidentify.keep)]]
        what = f"posts hold an e-mail address, link, handle or phone number in `{name}`"
        yield from _fault(what, found, remedy if name == "text" else "Leave that column out.")


def _answers(name: str, table: pd.DataFrame, posts: pd.DataFrame, scheme: Scheme) -> Iterator[str]:
    questions = {(unit, question.name): question for question in scheme.questions for unit in question.units}
    for (unit, asked), rows in table.groupby(["unit", "question"], dropna=False):
        question = questions.get((unit, asked))  # type: ignore[arg-type]
        valid = [
            value for value in rows["value"].dropna().unique() if question and question.parse(value) == value
        ]
        yield from _fault(f"items have {name} outside the scheme", rows["item"][~rows["value"].isin(valid)])
        known = among(rows["item"], posts["author" if unit == "author" else "id"].dropna())
        yield from _fault(f"items have {name} and no post", rows["item"][~known])


def _folds(folder: Path, posts: pd.DataFrame) -> Iterator[str]:
    for unit in ("author", "cluster"):
        yield from _fault(
            f"{unit}s are split", posts[unit][posts.groupby(unit)["fold"].transform("nunique") > 1]
        )
    repeats, fold = (
        pd.read_parquet(folder / "repeats.parquet"),
        posts.drop_duplicates("id").set_index("id")["fold"],
    )
    yield from _fault(
        "repeated posts are split", repeats["id"][repeats["id"].map(fold) != repeats["other"].map(fold)]
    )
