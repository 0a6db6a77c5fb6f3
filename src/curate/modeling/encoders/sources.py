"""Finding a pretrained model, a folder or a file, and tying a saved run to its content.

A source is a path or a name on the Hugging Face hub, with `@REVISION` after it once it is pinned.
"""

import hashlib
import re
from functools import lru_cache
from pathlib import Path

from curate.curation.files import sha256
from curate.schemas import CurateError

_PINNED = re.compile(r"(.+)@([0-9a-f]{40})")
_WEIGHTS = "*.safetensors"
_WANTED = ["*.json", "*.txt", "*.model", _WEIGHTS]


def pin(source: str) -> str:
    """The source, with the revision that it has now."""
    name, path, revision = _resolve(source)
    return f"{path if Path(name).exists() else name}@{revision}"


def locate(source: str) -> Path:
    """Where the source is on this machine. A hub model is fetched the first time, and never again."""
    return _resolve(source)[1]


def _resolve(source: str) -> tuple[str, Path, str]:
    found = _PINNED.fullmatch(source)
    name, wanted = found.groups() if found else (source, None)
    if not Path(name).exists():
        path = _snapshot(name, wanted)
        return name, path, path.name
    path = Path(name).resolve()
    files = [file for file in sorted([path, *path.rglob("*")]) if file.is_file() and file.name[0] != "."]
    revision = _digest(tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in files))
    if wanted not in (None, revision):
        raise CurateError(f"{name} has changed since the model was trained. Restore it, or train again.")
    return name, path, revision


@lru_cache
def _digest(files: tuple[tuple[Path, int, int], ...]) -> str:
    return hashlib.sha256("".join(sha256(file) for file, _, _ in files).encode()).hexdigest()[:40]


@lru_cache
def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    missing = f"There is no file or folder '{name}'"
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) or name.endswith((".csv", ".txt", ".vec", ".gz")):
        raise CurateError(f"{missing}.")
    repository = name if "/" in name else f"sentence-transformers/{name}"
    for offline in (True, False):
        try:
            path = Path(
                snapshot_download(
                    repository, revision=revision, allow_patterns=_WANTED, local_files_only=offline
                )
            )
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            continue
        if any(path.rglob(_WEIGHTS)):
            return path
    raise CurateError(
        f"{missing}, and no model of that name with safetensors weights could be fetched from the Hugging Face "
        "hub. Check the name and the connection, or download the model and name its folder."
    )
