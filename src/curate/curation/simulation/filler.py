"""Quick invented text for large cohorts: sentences of filler words, into which cues are planted."""

import itertools
from collections.abc import Sequence

import numpy as np

_COMMON = (
    "the i to and a of it my that in you was for is but have with on this we they so at about not "
    "went said made saw took put told kept came left today later again then here quite "
    "day week house work bus tea shop road book room phone letter table door town rain lunch"
)
_SYLLABLES = ["".join(pair) for pair in itertools.product("bdfgklmnprstvz", "aeiou")]
_WORDS_A_SENTENCE = 9


def invented_words(count: int, ending: str) -> list[str]:
    """Words that no dictionary holds. Different endings give different words."""
    parts = itertools.islice(itertools.product(_SYLLABLES, repeat=2), count)
    return [f"{last}{first}{ending}" for first, last in parts]


def filler(rng: np.random.Generator, posts: int, *, words: int, vocabulary: int = 300) -> list[list[str]]:
    """The sentences of each post, with about `words` words in all, drawn by Zipf's law."""
    known = np.array([*_COMMON.split(), *invented_words(vocabulary, "sk")], dtype=object)
    weights = 1 / (np.arange(len(known)) + 3)
    sizes = 1 + rng.poisson(max(words / _WORDS_A_SENTENCE - 1, 0), posts)
    drawn = rng.choice(known, (sizes.sum(), _WORDS_A_SENTENCE), p=weights / weights.sum())
    sentences = map(" ".join, drawn.tolist())
    return [list(itertools.islice(sentences, size)) for size in sizes]


def plant(rng: np.random.Generator, posts: list[list[str]], cues: Sequence[str], chance: np.ndarray) -> None:
    """Add one of `cues` to each post, with that post's `chance`."""
    chosen = np.flatnonzero(rng.random(len(posts)) < chance)
    for at, cue in zip(chosen, rng.integers(len(cues), size=len(chosen)), strict=True):
        posts[at].append(cues[cue])


def joined(posts: list[list[str]]) -> list[str]:
    """Each post as one text."""
    return [". ".join(sentences) + "." for sentences in posts]
