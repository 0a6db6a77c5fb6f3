"""The papers' ways of rewriting text before a model reads it."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from curate.modeling.encoders.sources import locate
from curate.modeling.encoders.words import WORD, look_up
from curate.schemas import CurateError, read_terms

_LONGEST_PHRASE = 3
_CHUNK = 4096


def lemmatise(texts: Sequence[str]) -> list[str]:
    """Lee et al. (2023), section 3.1: lower case, no special characters, no stop words, and lemmas."""
    import simplemma
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    @cache
    def lemma(word: str) -> str:
        return simplemma.lemmatize(word, lang="en").lower()

    split = (re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower())) for text in texts)
    return [" ".join(lemma(word) for word in words if word not in ENGLISH_STOP_WORDS) for words in split]


def read_lexicon(path: Path) -> list[str]:
    """The concepts in a file, or in a folder's CSV and text files, parted by commas, semicolons or lines."""
    files = sorted([*path.glob("*.csv"), *path.glob("*.txt")]) if path.is_dir() else [path]
    entries = [entry for file in files for entry in read_terms(file)]
    concepts = sorted({" ".join(WORD.findall(entry.lower())) for entry in entries} - {""})
    if not concepts:
        raise CurateError(f"The lexicon {path} holds no concept. List them with commas, or one to a line.")
    return concepts


def to_concepts(
    texts: Sequence[str], lexicon: str, *, encoder: str, vectors: str | None, threshold: float
) -> list[str]:
    """Gaur et al. (2021): replace each phrase whose mean word vector lies near a concept's with that concept.

    A phrase is up to three words, and neither starts nor ends with a stop word, so that pronouns and negations
    are not swallowed at its edges. Where phrases overlap, the nearest wins.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    def directions(phrases: Sequence[str]) -> np.ndarray:
        means = look_up(phrases, encoder=encoder, vectors=vectors).means()
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-9), dtype=np.float32)

    def phrases_of(text: str) -> list[tuple[int, int, str]]:
        words = list(WORD.finditer(text))
        return [
            (first.start(), last.end(), phrase.lower())
            for at, first in enumerate(words)
            if first[0].lower() not in ENGLISH_STOP_WORDS
            for last in words[at : at + _LONGEST_PHRASE]
            if last[0].lower() not in ENGLISH_STOP_WORDS
            and not re.search(r"[.,;:!?\n]", phrase := text[first.start() : last.end()])
        ]

    concepts = read_lexicon(locate(lexicon))
    spans = [phrases_of(text) for text in texts]
    phrases = sorted({phrase for found in spans for _, _, phrase in found})
    both = directions([*concepts, *phrases])
    nearest = {}
    for start in range(0, len(phrases), _CHUNK):
        cosines = both[len(concepts) + start :][:_CHUNK] @ both[: len(concepts)].T
        for at in np.flatnonzero(cosines.max(axis=1) > threshold):
            nearest[phrases[start + at]] = (
                round(float(cosines[at].max()), 4),
                concepts[cosines[at].argmax()],
            )

    rewritten = []
    for text, found in zip(texts, spans, strict=True):
        characters, taken = list(text), np.zeros(len(text), dtype=bool)
        matches = [(nearest[phrase], start, end) for start, end, phrase in found if phrase in nearest]
        for (_, concept), start, end in sorted(
            matches, key=lambda match: (-match[0][0], match[1] - match[2])
        ):
            if not taken[start:end].any():
                taken[start:end] = True
                characters[start:end] = [concept, *[""] * (end - start - 1)]
        rewritten.append("".join(characters))
    return rewritten
