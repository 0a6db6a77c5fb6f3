"""People, places and organisations: from a tagger's chances to spans, and from one mention to the rest."""

import math
import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from curate.curation.deidentify.numbers import crisis_lines
from curate.curation.deidentify.spans import BLANK, LETTER, Span
from curate.curation.deidentify.spelling import medicine_log_odds
from curate.curation.deidentify.taggers import LABELS, Chances, Tagger
from curate.curation.deidentify.terms import (
    Terms,
    clinical_phrases,
    clinical_words,
    everyday_words,
)
from curate.curation.deidentify.words import windows

#: Above this score a name is taken as sure, and stays off the review sheet.
SURE = 0.6
#: A word that scores this share of the threshold is masked beside a name. Alone, it is shown to the reviewer.
NEAR = 0.3

_NAMES = slice(1, 5)
_PLACES = slice(2, 5)
_CLINICAL = LABELS.index("CLINICAL")
_LEAST_ODDS = 0.02  # The tagger is never surer than this that a word is no medicine.
_MEDICINE = -1.0  # Log odds. On held-out tweets, this costs a sixth of a point of recall.
_PLAIN = 0.25
_INSIDE_A_NAME = {"-", "'", "’", ".", "&", "_"}
_ENDINGS = {"s", "t", "m", "d", "ll", "ve", "re"}
_LINKING = {"a", "and", "at", "by", "for", "from", "in", "is", "my", "of", "on", "or", "the", "to", "with"}
_ROLES = {"dr", "doctor", "nurse"}  # They tell an annotator who is meant, and name nobody.
_TITLES = {*_ROLES, "mr", "mrs", "ms", "miss", "prof"}
# A dose, an age and sex such as 27m or F19, and `because` as people shorten it. BC is a place.
_SHORTHAND = re.compile(r"(?i:\d+(?:mg|mcg|ml|g)|\d\d[mf]|[mf]\d\d)|[Bb]c")
_LETTERS = re.compile(f"{LETTER}+")
_REST_OF_TOKEN = re.compile(rf"(?:\\?_+{LETTER}*)*")
_START_OF_TOKEN = re.compile(rf"(?:{LETTER}{{0,30}}\\?_){{1,4}}\Z")

Seen = dict[tuple[str, ...], Chances | None]


def find_names(text: str, tagger: Tagger, keep: Terms, seen: Seen) -> tuple[list[Span], list[Span]]:
    """The names in a text, and the words that nearly were.

    `seen` remembers the sentences already read, as most are unchanged when a post is read again.
    """
    sentences = [(words, tuple(word[0] for word in words)) for words in windows(text)]
    unseen = list(dict.fromkeys(key for _, key in sentences if key not in seen))
    seen.update(zip(unseen, tagger.chances([list(key) for key in unseen]), strict=True))
    names: list[Span] = []
    near: list[Span] = []
    for words, key in sentences:
        if (chances := seen[key]) is None:
            continue
        scores = chances[:, _NAMES].sum(axis=1)
        flagged = _flagged(words, chances, np.flatnonzero(scores > NEAR * tagger.threshold).tolist(), keep)
        cased = not "".join(key).islower()
        passed = {at for at in flagged if scores[at] > _bar(key[at], tagger.threshold, cased=cased)}
        masked = [
            at
            for at in flagged
            if at in passed or _completes(words[at][0], scores, passed & {at - 1, at + 1})
        ]
        names += _spans(words, chances, masked)
        near += _spans(words, chances, [at for at in flagged if at not in masked])
    return names, near


def _bar(word: str, threshold: float, *, cased: bool) -> float:
    """Where a writer uses capitals, an everyday word without one is seldom a name."""
    return max(threshold, _PLAIN) if cased and word in everyday_words() else threshold


def _completes(word: str, scores: Chances, neighbours: set[int]) -> bool:
    """Half of `Willow Lodge` would give the place away."""
    return word.isalpha() and any(scores[at] > SURE for at in neighbours)


def _flagged(words: list[re.Match[str]], chances: Chances, suspects: list[int], keep: Terms) -> list[int]:
    """The suspects that are words, and are not clinical."""
    if not suspects:
        return []
    text, first = words[0].string, words[0].start()
    sentence = text[first : words[-1].end()]
    kept = keep.find(sentence) + clinical_phrases().find(sentence) + crisis_lines(sentence)

    def stays(at: int) -> bool:
        written = words[at][0]
        word = written.lower()
        if (
            word[0] == BLANK
            or not _LETTERS.match(word)
            or word in clinical_words()
            or _SHORTHAND.fullmatch(written)
        ):
            return True
        if word == "r" and text.startswith("/", words[at].end()):
            return True
        if word in _ROLES or (word in _ENDINGS and at > 0 and words[at - 1][0] in "'’´"):
            return True
        if any(start <= words[at].start() - first < end for start, end in kept):
            return True
        before = [word[0].lower() for word in words[max(at - 2, 0) : at] if word[0] != "."]
        titled = bool(before) and before[-1] in _TITLES
        return _is_clinical(word, chances[at], by_spelling=not titled)

    return [at for at in suspects if not stays(at)]


def _is_clinical(word: str, chances: Chances, *, by_spelling: bool) -> bool:
    """Weigh the tagger's odds, which come mostly from the setting, with the word's own spelling."""
    log_odds = math.log(max(chances[_CLINICAL] / chances[_NAMES].sum(), _LEAST_ODDS))
    if log_odds > 0 or not by_spelling or len(word) < 5 or not word.isalpha() or word in everyday_words():
        return log_odds > 0
    return log_odds + medicine_log_odds(word) > _MEDICINE


def _spans(words: list[re.Match[str]], chances: Chances, masked: list[int]) -> Iterator[Span]:
    """Join neighbouring words, also across the mark in `O'Brien`, `Mary-Jane` or `St Mary's Hospital`."""
    text = words[0].string
    groups: list[list[int]] = []
    for at in masked:
        apart = at - groups[-1][-1] if groups else 0
        mark = words[at - 1]
        possessive = (
            apart == 3 and words[at - 2][0] in "'’" and mark[0] in "sS" and chances[at, _PLACES].sum() > SURE
        )
        if (
            apart == 1
            or possessive
            or (apart == 2 and mark[0] in _INSIDE_A_NAME and mark.end() == words[at].start())
        ):
            groups[-1].append(at)
        else:
            groups.append([at])
    for group in groups:
        rows = chances[group, _NAMES]
        kind = LABELS[_NAMES][int(rows.sum(axis=0).argmax())]
        if all(words[at][0].isdigit() for at in group) and (
            kind != "ADDRESS" or rows.sum(axis=1).max() < SURE
        ):
            continue  # An age, a dose or a crisis line.
        if all(words[at][0] in _LINKING for at in group):
            continue  # Between two names, even `at` scores a little.
        start, end = words[group[0]].start(), words[group[-1]].end()
        if before := _START_OF_TOKEN.search(text, max(start - 60, 0), start):  # The rest of `sad_sam_99`.
            start = before.start()
        if after := _REST_OF_TOKEN.match(text, end):
            end = after.end()
        yield Span(start, end, kind, round(float(rows.sum(axis=1).max()), 3), "tagger")


def recurrences(text: str, found: list[Span]) -> list[Span]:
    """Every other mention of what was found, and of each word of a person's name.

    A name that is also an everyday word, such as Will, recurs only as it was written, with its capital.
    """
    names: dict[str, Span] = {}
    for span in found:
        name = text[span.start : span.end].removeprefix("/").removeprefix("u/").removeprefix("@")
        if span.type in ("PERSON", "LOCATION", "ORG", "HANDLE", "ID") and len(name) < 100:
            for part in [name, *(_LETTERS.findall(name) if span.type == "PERSON" else ())]:
                if (
                    len(part) > 1
                    and part.lower() not in clinical_words()
                    and not (part.isdigit() and len(part) < 5)
                ):
                    names.setdefault(part, span)
    if not names:
        return []
    # Looking names up by their first word keeps the time linear, however many a post holds.
    first_word = lambda name: (_LETTERS.findall(name) or [""])[0].casefold()  # noqa: E731
    by_first = {word: list(group) for word, group in groupby(sorted(names, key=first_word), first_word)}
    spans = []
    for word in _LETTERS.finditer(text):
        for name in by_first.get(word[0].casefold(), ()):
            start, end = word.start(), word.start() + len(name)
            if text[start:end].casefold() != name.casefold() or _LETTERS.match(text, end):
                continue
            everyday = everyday_words().issuperset(name.lower().split())
            sure = names[name].score > SURE and (
                " " in name or (text[start:end] == name and not name.islower())
            )
            if sure or not everyday:
                spans.append(names[name]._replace(start=start, end=end, rule="recurrence"))
    return spans


def own_username(text: str, author: str | None) -> list[Span]:
    """The author's name in their own text, also as `sad girl 99` for `sad_girl_99`."""
    parts = re.findall(r"[^\W\d_]+|\d+", (author or "").removeprefix("/").removeprefix("u/"))
    name = "".join(parts)
    # A row number or a letter that stands for an author is no name, and would mask doses and words.
    if len(name) < (6 if name.isdigit() else 3) or max(parts, key=len).lower() not in text.lower():
        return []
    source = r"(?:\\?_|[ .-]){0,2}".join(map(re.escape, parts))
    found = re.finditer(f"(?<!{LETTER}){source}(?!{LETTER})", text, re.IGNORECASE)
    return [Span(*match.span(), "HANDLE", 1.0, "own username") for match in found]
