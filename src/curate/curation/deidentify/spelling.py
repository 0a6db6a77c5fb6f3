"""Whether a word is spelled like a medicine or like a name.

In `X gave me a headache` only the spelling can tell, and a transformer that reads word pieces is poor at
spelling. This is a logistic regression on a word's runs of letters, so it also knows misspelt and new drugs.
"""

import difflib
import unicodedata
import zlib
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from curate.curation.deidentify.terms import DATA, clinical_lists

BUCKETS = 2**17
#: The weights are stored as bytes, in steps of this size.
STEP = 1 / 32
#: The log odds added for being in the dictionary, or a slip away from a listed drug.
_KNOWN = 2.5


def features(word: str) -> list[int]:
    """The buckets of a word's runs of up to five letters, and of the whole word."""
    marked = f"<{unicodedata.normalize('NFC', word.lower())[:30]}>".encode(errors="replace")
    runs = [marked[at : at + size] for size in range(1, 6) for at in range(len(marked) - size + 1)]
    return [zlib.crc32(run) % BUCKETS for run in [*runs, marked]]


@cache
def _weights() -> NDArray[np.int8]:
    return np.asarray(np.load(DATA / "spelling.npy"))


@cache
def dictionary() -> set[str]:
    """Thousands of medicines. Unlike the shipped terms they are only evidence: a brand may be someone's name."""
    return set((DATA / "medicines.txt").read_text(encoding="utf-8").split())


@lru_cache(maxsize=10_000)
def medicine_log_odds(word: str) -> float:
    """Above zero, a lower-case word looks more like a medicine than like a person, place or organisation."""
    log_odds = STEP * int(_weights()[features(word)].sum())
    if word in dictionary() or (
        len(word) > 5 and difflib.get_close_matches(word, clinical_lists()["drugs"], 1, 0.82)
    ):
        return max(log_odds, 0) + _KNOWN
    return log_odds
