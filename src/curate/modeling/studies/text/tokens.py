"""The one tokeniser. Every feature of every study is counted from its output."""

import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from curate.modeling.examples import Corpus

_TOKEN = re.compile(
    r"[^\W_]+(?:'[^\W_]+)*"  # A word, with any apostrophes inside it.
    r"|\[[a-z][a-z0-9_]*_\d+\]"  # What de-identification left in place of a name.
    r"|[:;]'?-?[()dp](?!\w)"  # An emoticon.
    r"|!|[.?\n]"
)
_STOPS = frozenset(".?!\n")
#: Models find a term among this many hashes, so that a saved run holds no word from a post.
BUCKETS = 2**22


def split(text: str) -> list[str]:
    """A text's words, placeholders, emoticons and sentence stops, in lower case.

    >>> split("I can’t ring [PERSON_1]!")
    ['i', "can't", 'ring', '[person_1]', '!']
    """
    return _TOKEN.findall(text.lower().replace("’", "'"))


@dataclass(frozen=True)
class Tokens:
    """Texts end to end, as places in `vocabulary`. Text `n` is `ids[starts[n]:starts[n + 1]]`."""

    vocabulary: list[str]
    ids: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        """Tokenise some texts."""
        places: defaultdict[str, int] = defaultdict(lambda: len(places))
        ids, starts = array("i"), [0]
        for text in texts:
            ids.extend(map(places.__getitem__, split(text)))
            starts.append(len(ids))
        return cls(list(places), np.array(ids, dtype=np.int32), np.array(starts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def each(self, measure: Callable[[str], Any], dtype: type = bool) -> np.ndarray:
        """`measure` of each entry of the vocabulary."""
        return np.array([measure(token) for token in self.vocabulary], dtype=dtype)

    @cached_property
    def is_word(self) -> np.ndarray:
        """Which entries of the vocabulary are words."""
        return self.each(lambda token: token[0].isalnum())

    @cached_property
    def texts(self) -> np.ndarray:
        """The text that each token is in."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def sentences(self) -> np.ndarray:
        """The sentence that each token is in, numbered through all the texts. Each text begins a new one."""
        stops = self.each(_STOPS.__contains__)[self.ids]
        begins = np.diff(self.texts, prepend=-1) > 0
        begins[1:] |= stops[:-1] & ~stops[1:]
        return np.asarray(begins.cumsum(dtype=np.int32) - 1)

    @cached_property
    def counts(self) -> Any:
        """A sparse matrix of texts by vocabulary, so that `counts @ values` sums over each text's tokens."""
        entries = (np.ones(len(self.ids), np.float32), self.ids.copy(), self.starts.copy())
        counts = csr_array(entries, shape=(len(self), len(self.vocabulary)))
        counts.sum_duplicates()
        return counts

    @cached_property
    def words(self) -> np.ndarray:
        """The number of words in each text."""
        return np.asarray(self.counts @ self.is_word.astype(float))

    def among(self, words: Iterable[str]) -> np.ndarray:
        """How many of each text's tokens are among `words`."""
        return np.asarray(self.counts @ self.each(frozenset(words).__contains__, float))

    def grams(self, *, pairs: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Where each word, and each pair of adjacent words, begins in `ids`, and a code that `spell` reads."""
        wordy, ids = self.is_word[self.ids], self.ids.astype(np.int64)
        single = np.flatnonzero(wordy)
        if not pairs:
            return single, ids[single]
        double = np.flatnonzero(wordy[:-1] & wordy[1:] & (self.texts[:-1] == self.texts[1:]))
        paired = (ids[double] + 1) * len(self.vocabulary) + ids[double + 1]
        return np.r_[single, double], np.r_[ids[single], paired]

    def spell(self, codes: Sequence[int] | np.ndarray) -> list[str]:
        """The words or pairs that `grams` gave these codes."""
        known = self.vocabulary
        parts = (divmod(int(code), len(known)) for code in codes)
        return [f"{known[first - 1]} {known[last]}" if first else known[last] for first, last in parts]

    def hashed(self, *, pairs: bool = True) -> Any:
        """A sparse matrix of texts by `BUCKETS`, of words and pairs. A term has one column in any corpus."""
        places, codes = self.grams(pairs=pairs)
        sums = np.r_[0, self.each(lambda token: zlib.crc32(token.encode()), np.int64)]
        first, last = np.divmod(codes, max(1, len(self.vocabulary)))
        columns = (sums[first] * 1_000_003 + sums[last + 1]) % BUCKETS
        entries = (np.ones(len(codes), np.float32), (self.texts[places], columns.astype(np.int32)))
        return csr_array(entries, shape=(len(self), BUCKETS))


def tokens_of(corpus: Corpus) -> Tokens:
    """A corpus's tokens, which every feature, model and fold shares."""
    return corpus.cached("study tokens", lambda: Tokens.of(corpus.texts))


def terms_of(corpus: Corpus, *, pairs: bool = True) -> Any:
    """`Tokens.hashed` for a corpus, computed once."""
    return corpus.cached(("study terms", pairs), lambda: tokens_of(corpus).hashed(pairs=pairs))


def commonest(counts: Any, *, most: int, fewest_rows: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """The columns that most rows of a sparse matrix use, in order, and how many rows use each."""
    columns, rows = np.unique(counts.indices, return_counts=True)
    kept = np.argsort(-rows, kind="stable")[:most]
    kept = np.sort(kept[rows[kept] >= fewest_rows])
    return columns[kept], rows[kept]
