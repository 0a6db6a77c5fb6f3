"""Vectors kept between commands, by content. The store holds hashes and numbers, and no text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing

import numpy as np

from curate.curation.cache import cache_dir
from curate.schemas import CurateError

#: Computes texts' vectors, and yields each finished group as the texts' numbers and their vectors.
Compute = Callable[[list[str]], Iterable[tuple[Sequence[int], np.ndarray]]]


def stored_vectors(texts: Sequence[str], recipe: str, compute: Compute) -> np.ndarray:
    """A vector for each text, computing only those that `recipe` has not met.

    Each group is committed as it is finished, so an interrupted command loses little.
    """
    path = cache_dir("embeddings") / f"{_key(recipe).hex()}.sqlite"
    keys = {text: _key(text) for text in texts}
    found: dict[str, bytes] = {}
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            for text, key in keys.items():
                for (vector,) in store.execute("SELECT vector FROM vectors WHERE key = ?", (key,)):
                    found[text] = vector
            missing = [text for text in keys if text not in found]
            for numbers, vectors in compute(missing) if missing else ():
                new = {
                    missing[at]: row.astype("<f4").tobytes() for at, row in zip(numbers, vectors, strict=True)
                }
                with store:
                    entries = ((keys[text], vector) for text, vector in new.items())
                    store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", entries)
                found |= new
    except sqlite3.Error as error:
        raise CurateError(
            f"The cache {path} cannot be used: {error}. Free some space, or delete it."
        ) from None
    return np.frombuffer(bytearray().join(found[text] for text in texts), "<f4").reshape(len(texts), -1)


def _key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
