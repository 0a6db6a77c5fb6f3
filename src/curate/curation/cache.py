"""Where anything computed from posts, such as their embeddings, is kept between commands."""

import os
import shutil
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir(name: str) -> Path:
    """A folder of the cache, readable by its owner alone. `CURATE_CACHE_DIR` moves the cache."""
    _root().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = _root() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def clear_cache() -> None:
    """Empty the cache. Entries are keyed by content, so one author's cannot be told from the rest."""
    if _root().exists():
        shutil.rmtree(_root())


def _root() -> Path:
    return Path(os.environ.get("CURATE_CACHE_DIR") or user_cache_path("curate")) / "derived"
