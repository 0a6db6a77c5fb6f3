"""Word categories: Empath's, or those of the user's own LIWC dictionary."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.sparse import csr_array

from curate.curation.extras import require
from curate.modeling.studies.text.tokens import Tokens
from curate.schemas import CurateError, read_text

# LIWC 2007 has entries such as `like (02 134)125/464`: a condition on a neighbour, then the default.
_CONDITION = re.compile(r"(?:\([\d ]*\)|<[^>]*>)\d+/?")


@dataclass(frozen=True)
class Categories:
    """Each entry's places in `names`. An entry that ends in `*` is a stem."""

    names: tuple[str, ...]
    entries: Mapping[str, Iterable[int]]

    def of(self, word: str) -> Iterable[int]:
        """The categories of a word's own entry, or else of its longest stem."""
        stems = (f"{word[:end]}*" for end in range(min(len(word), 40), 0, -1))
        return next((self.entries[entry] for entry in (word, *stems) if entry in self.entries), ())

    def count(self, tokens: Tokens) -> Any:
        """A sparse matrix of texts by categories: how many words of each."""
        cells = [(at, place) for at, word in enumerate(tokens.vocabulary) for place in set(self.of(word))]
        words, places = zip(*cells, strict=True) if cells else ((), ())
        shape = (len(tokens.vocabulary), len(self.names))
        return tokens.counts @ csr_array(([1.0] * len(cells), (words, places)), shape=shape)


def from_lists(lists: Mapping[str, Iterable[str]]) -> Categories:
    """Categories from each one's words."""
    entries = defaultdict(list)
    for place, words in enumerate(lists.values()):
        for word in words:
            entries[word].append(place)
    return Categories(tuple(lists), dict(entries))


def word_categories(liwc: str | Path | None = None) -> Categories:
    """The categories of a LIWC `.dic` file if one is named, and otherwise Empath's 194."""
    return read_liwc(Path(liwc)) if liwc else _empath()


@cache
def _empath() -> Categories:
    # Only its word lists are read. Its `create_category` would call a remote host.
    return from_lists(require("empath", extra="studies").Empath().cats)


def read_liwc(path: Path) -> Categories:
    """Read numbered categories between two lines of `%`, then a word and its numbers on each line."""
    lines = pd.Series(read_text(path).splitlines(), dtype="str").str.strip()
    rules = lines.index[lines == "%"]
    if len(rules) != 2:
        raise CurateError(f"{path} is not a LIWC .dic file, whose categories stand between two lines of %.")
    names: dict[int, str] = {}
    entries: dict[str, list[int]] = {}
    for at, line in enumerate(lines):
        if not line or at <= rules[0] or at == rules[1]:
            continue
        if at < rules[1]:
            if not (found := re.match(r"(\d{1,9})\s+(\S+)", line)):
                raise CurateError(f"{path}, line {at + 1}: expected a category's number and its name.")
            names[int(found[1])] = found[2]
            continue
        entry, rest = (*re.split(r"\t+| +(?=[\d(<])", line, maxsplit=1), "")[:2]
        numbers = [int(number) for number in re.findall(r"\d{1,9}", _CONDITION.sub("", rest))]
        if not rest or not names.keys() >= set(numbers):
            raise CurateError(f"{path}, line {at + 1}: expected a word and the numbers of listed categories.")
        entries[entry.strip().lower().replace("’", "'")] = [list(names).index(number) for number in numbers]
    if not entries:
        raise CurateError(f"{path} lists no words after its categories.")
    return Categories(tuple(names.values()), entries)
