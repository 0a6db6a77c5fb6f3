"""Lists of words: the clinical terms that are kept, a study's own terms, and everyday English."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from curate.curation.deidentify.spans import LETTER, Span

DATA = Path(__file__).with_name("data")


class Terms:
    """Finds whole words and phrases, in any letter case, across any white space, and however an accent is written."""

    def __init__(self, terms: Iterable[str]) -> None:
        forms = {
            form.strip()
            for term in terms
            for form in (term, unicodedata.normalize("NFC", term), unicodedata.normalize("NFD", term))
        }
        longest_first = sorted(forms - {""}, key=lambda term: (-len(term), term))
        sources = [r"\s+".join(map(re.escape, term.split())) for term in longest_first]
        either = re.sub("['’]", "['’]", "|".join(sources))
        self._pattern = re.compile(f"(?<!{LETTER})(?:{either})(?!{LETTER})", re.I) if sources else None

    def find(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in self._pattern.finditer(text)] if self._pattern else []

    def spare(self, text: str, spans: list[Span]) -> list[Span]:
        """The spans that no term covers whole: keeping `Sam` does not keep `sam@example.org`."""
        kept = self.find(text) if spans else []
        return [
            span for span in spans if not any(start <= span.start and span.end <= end for start, end in kept)
        ]


@cache
def clinical_lists() -> dict[str, list[str]]:
    """The shipped terms to keep, by kind."""
    lists = tomllib.loads((DATA / "clinical.toml").read_text(encoding="utf-8"))
    return {kind: [term.replace("_", " ") for term in terms.split()] for kind, terms in lists.items()}


@cache
def clinical_words() -> frozenset[str]:
    """The shipped terms of one word, with their plurals."""
    words = {term for terms in clinical_lists().values() for term in terms if term.isalnum()}
    return frozenset(words | {f"{word}s" for word in words if len(word) > 3})


@cache
def clinical_phrases() -> Terms:
    """The shipped terms of several words."""
    return Terms(term for terms in clinical_lists().values() for term in terms if not term.isalnum())


@cache
def everyday_words() -> frozenset[str]:
    """Words that are usually written in lower case, which the tagger's export script collects."""
    return frozenset((DATA / "everyday.txt").read_text(encoding="utf-8").split())
