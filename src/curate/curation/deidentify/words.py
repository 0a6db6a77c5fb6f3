"""Cut text into the sentences, words and word pieces that the tagger reads, in training and in use."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tokenizers import BertWordPieceTokenizer

from curate.curation.deidentify.spans import BLANK, LETTER

WORD = re.compile(rf"{LETTER}+|{BLANK}+|\S")
_BREAK = re.compile(r"\n|[.!?…][\"'”’)*]*(?=\s)")
_ABBREVIATED = re.compile(r"\b(?:mrs?|ms|dr|prof|st|mt|ft|apt|ste|vs|jr|[^\W\d])\Z", re.IGNORECASE)

WINDOW = 64
OVERLAP = 12
MOST_PIECES = 6  # A word's first pieces say what it is; the limit keeps a window inside the model's reach.
LOWER, CAPITALISED, UPPER, MIXED = range(4)


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Give the bounds of each sentence. The tagger finds more names in sentences than in whole posts."""
    start = 0
    for stop in _BREAK.finditer(text):
        if stop[0] == "." and _ABBREVIATED.search(text, max(start, stop.start() - 4), stop.start()):
            continue
        yield start, stop.end()
        start = stop.end()
    yield start, len(text)


def windows(text: str) -> Iterator[list[re.Match[str]]]:
    """Give each sentence's words. A run-on sentence comes in overlapping parts, so none of it is cut off."""
    for start, end in sentences(text):
        words = list(WORD.finditer(text, start, end))
        if words:
            for first in range(0, max(len(words) - OVERLAP, 1), WINDOW - OVERLAP):
                yield words[first : first + WINDOW]


def letter_case(word: str) -> int:
    """The vocabulary is uncased, so a word's case reaches the model as its token type."""
    if word == word.lower():
        return LOWER
    if word.istitle():
        return CAPITALISED
    return UPPER if word.isupper() else MIXED


class Vocabulary:
    """Word pieces, remembered by word: most words of a post have been seen before."""

    def __init__(self, path: Path) -> None:
        self._tokenizer = BertWordPieceTokenizer(str(path), lowercase=True)
        self.first, self.last, self._blank, self._unknown = (
            int(self._tokenizer.token_to_id(name)) for name in ("[CLS]", "[SEP]", "[MASK]", "[UNK]")
        )
        self._pieces = lru_cache(maxsize=100_000)(self._split)

    def _split(self, word: str) -> tuple[list[int], list[int]]:
        if word[0] == BLANK:
            return [self._blank], [LOWER]
        word = unicodedata.normalize("NFKC", word).replace("’", "'").replace("´", "'")
        pieces = self._tokenizer.encode(word, add_special_tokens=False).ids[:MOST_PIECES] or [self._unknown]
        return pieces, [letter_case(word)] * len(pieces)

    def encode(self, words: list[str]) -> tuple[list[int], list[int], list[int]]:
        """Give a sentence's pieces, their letter cases, and the position of each word's first piece."""
        pieces, cases, starts = [self.first], [LOWER], []
        for word in words:
            starts.append(len(pieces))
            word_pieces, word_cases = self._pieces(word[:100])
            pieces += word_pieces
            cases += word_cases
        return [*pieces, self.last], [*cases, LOWER], starts
