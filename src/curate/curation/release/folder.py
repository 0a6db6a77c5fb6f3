"""A release on disk: opening one, and the checks that it must pass."""

import json
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from curate.curation.files import sha256
from curate.schemas import RELEASE_FORMAT, CurateError, Manifest, Scheme, Unit, check_format, invalid

MANIFEST = "manifest.json"
SEAL = "SHA256SUMS"
TABLES = ("posts", "labels", "ratings")


@dataclass(frozen=True)
class Release:
    """An open release.

    `posts` holds each author's posts together, by `position`. It also has `cluster`, the unit that no fold
    may split, and `fold`. `labels` and `ratings` are long tables, with the fields of `Label` and `Rating`.
    `dropped_columns` is told to the maker and never stored, since a column may be named after a person.
    """

    path: Path
    manifest: Manifest
    posts: pd.DataFrame
    labels: pd.DataFrame
    ratings: pd.DataFrame
    dropped_columns: tuple[str, ...] = ()

    @property
    def scheme(self) -> Scheme:
        """The scheme that the labels follow."""
        return self.manifest.scheme

    @property
    def checksum(self) -> str:
        """One checksum that stands for the whole release."""
        return sha256(self.path / MANIFEST)

    def values(self, unit: Unit, question: str) -> pd.Series:
        """A question's final labels, indexed by post id or by author."""
        chosen = self.labels[(self.labels["unit"] == unit) & (self.labels["question"] == question)]
        return chosen.set_index("item")["value"].rename(question)


def seal_text(folder: Path, checksums: dict[str, str]) -> str:
    """The checksum of every file, the manifest too, in the form that `sha256sum --check` reads."""
    sums = {**checksums, MANIFEST: sha256(folder / MANIFEST)}
    return "".join(f"{sums[name]}  {name}\n" for name in sorted(sums))


def read_manifest(folder: Path) -> Manifest:
    """A release's manifest, without checking the other files."""
    path = folder / MANIFEST
    if not path.is_file():
        raise CurateError(f"{folder} is not a release: it has no {MANIFEST}. Make one with `curate release`.")
    try:
        fields = json.loads(path.read_bytes())
        check_format(path, fields.get("format_version"), RELEASE_FORMAT)
        return Manifest.model_validate(fields)
    except ValidationError as error:
        raise invalid(path, error) from None
    except (ValueError, AttributeError, RecursionError):
        raise CurateError(f"{path} is damaged. Restore the release from a copy.") from None


def altered_files(folder: Path, manifest: Manifest) -> list[str]:
    """Each file that is missing or differs from its checksum."""
    present = {path.name for path in folder.iterdir() if path.is_file()}
    needed = {SEAL, *manifest.checksums, *(f"{table}.parquet" for table in (*TABLES, "repeats"))}
    faults = [f"{name} is missing" for name in sorted(needed - present)]
    faults += [
        f"{name} has changed"
        for name in sorted((needed & present) - {SEAL})
        if sha256(folder / name) != manifest.checksums.get(name)
    ]
    if SEAL in present and (folder / SEAL).read_bytes() != seal_text(folder, manifest.checksums).encode():
        faults.append(f"{MANIFEST} or {SEAL} has changed")
    return faults


def open_release(path: str | Path, *, need_text: bool = True) -> Release:
    """Open a release, refusing one in which any byte has changed."""
    folder = Path(path)
    manifest = read_manifest(folder)
    if faults := altered_files(folder, manifest):
        raise CurateError(
            f"The release {folder} was altered after it was frozen: {'; '.join(faults)}. "
            "Restore it from a copy, or make a new one."
        )
    if need_text and not manifest.has_text:
        raise CurateError(f"{folder} is the copy for open sharing, which has no text. Use the full release.")
    posts, labels, ratings = read_tables(folder)
    return Release(folder, manifest, posts, labels, ratings)


def read_tables(folder: Path) -> list[pd.DataFrame]:
    """The posts, labels and ratings."""
    return [pd.read_parquet(folder / f"{table}.parquet") for table in TABLES]
