"""Outputs that appear whole or not at all."""

import errno
import glob
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from curate.schemas import CurateError


def refuse_overwrite(out: Path, inputs: Iterable[Path]) -> None:
    """Stop an output from replacing an input, under any of its names."""
    for source in inputs:
        if out.resolve() == source.resolve() or (out.exists() and source.exists() and out.samefile(source)):
            raise CurateError(f"{out} is also an input. Choose another name for the output.")


@contextmanager
def atomic_file(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block succeeds.

    A private file is readable by its owner alone.
    """
    if path.is_dir():
        raise CurateError(f"{path} is a folder. Name a file for the output.")
    with _staged(path) as draft:
        yield draft
        if private:
            draft.chmod(0o600)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `path` if the block succeeds. Nothing is ever replaced."""
    require_new_folder(path)
    with _staged(path.resolve()) as draft:
        draft.mkdir()
        yield draft


def require_new_folder(path: Path) -> None:
    """Fail now, before any long work, if `atomic_folder` would fail later."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise CurateError(f"{path} already exists, and curate never replaces a folder. Choose a new name.")


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """Write UTF-8 text atomically."""
    with atomic_file(path, private=private) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def sha256(path: Path) -> str:
    """A file's checksum."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """A write that finds no room names no file, or a draft that the user never asked for. Name the output."""
    try:
        yield
    except OSError as error:
        unnamed = error.filename is None or f".{path.name}.partial-" in str(error.filename)
        if unnamed and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename, error.strerror = str(path), os.strerror(error.errno)
        raise


@contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """Stage beside the target, in a folder that only the owner can enter, then rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name}.partial-"
    for left in path.parent.glob(f"{glob.escape(prefix)}*"):
        owner = left.name.removeprefix(prefix).split("-")[0]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(left, ignore_errors=True)
    with (
        naming_full_disk(path),
        tempfile.TemporaryDirectory(prefix=f"{prefix}{os.getpid()}-", dir=path.parent) as stage,
    ):
        draft = Path(stage, path.name)
        yield draft
        for written in filter(Path.is_file, [draft, *draft.rglob("*")]):
            with written.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(path)
