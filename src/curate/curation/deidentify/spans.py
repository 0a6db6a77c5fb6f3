"""What a detector finds, and how it is replaced by placeholders."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

TYPES = ("PERSON", "LOCATION", "ORG", "ADDRESS", "HANDLE", "URL", "EMAIL", "PHONE", "DATE", "ID", "TERM")

#: Stands for each character that is already masked. Detectors read a run of them as one word, whatever its
#: length, so a post reads the same with its names blanked as it does with placeholders in their place.
BLANK = "\ue000"

#: A character of a word: with it go the accents and invisible joiners that `\w` leaves out.
LETTER = r"(?:[^\W_]|[\u0300-\u036f\u00ad\u200b-\u200d])"

_PLACEHOLDER = re.compile(r"\[([A-Z][A-Z0-9_]*)_([1-9]\d{0,5})\]")
# Unusual spaces, and the apostrophe that a CSV file puts before what a spreadsheet would take for a formula.
_AS_A_SPACE = re.compile(r"[\u00a0\u2000-\u200a\u202f\u3000]|\A'(?=[\s=+@-])")


class Span(NamedTuple):
    """Characters `start` to `end` of a text, what they are, how sure that is, and the rule that says so."""

    start: int
    end: int
    type: str
    score: float = 1.0
    rule: str = ""


def readable(text: str, types: Iterable[str] = TYPES) -> str:
    """The text as detectors read it, at the same offsets: plain spaces, and earlier placeholders blanked.

    `[SAM_1]` only looks like a placeholder, and is read.
    """
    earlier = [Span(*found.span(), found[1]) for found in _PLACEHOLDER.finditer(text) if found[1] in types]
    return _AS_A_SPACE.sub(" ", blank(text, earlier))


def blank(text: str, spans: Iterable[Span]) -> str:
    """Hide `spans`, leaving every other character at its offset."""
    parts, done = [], 0
    for span in merge(spans):
        parts += [text[done : span.start], BLANK * (span.end - span.start)]
        done = span.end
    return "".join(parts) + text[done:]


def merge(spans: Iterable[Span]) -> list[Span]:
    """Sort spans and join those that overlap, under the type of the longest, so no character is lost."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start < merged[-1].end:
            last = merged[-1]
            longer = span if span.end - span.start > last.end - last.start else last
            merged[-1] = longer._replace(start=last.start, end=max(last.end, span.end))
        else:
            merged.append(span)
    return merged


def replace(text: str, spans: list[Span]) -> str:
    """Put a numbered placeholder in place of each of `spans`, which are sorted and apart.

    One name has one number throughout a post, and `Sam` takes the number of an earlier `Sam Jones`.
    """
    if not spans:
        return text
    last: Counter[str] = Counter()
    for found in _PLACEHOLDER.finditer(text):
        last[found[1]] = max(last[found[1]], int(found[2]))
    numbers: dict[tuple[str, str], int] = {}
    parts, done = [], 0
    for span in spans:
        words = text[span.start : span.end].casefold().split()
        name = (span.type, " ".join(words))
        if name not in numbers:
            last[span.type] += 1
            numbers[name] = last[span.type]
            for word in words if span.type == "PERSON" else ():
                numbers.setdefault((span.type, word), numbers[name])
        parts += [text[done : span.start], f"[{span.type}_{numbers[name]}]"]
        done = span.end
    return "".join(parts) + text[done:]
