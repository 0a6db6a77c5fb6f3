"""Finding everything to mask in one post."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from curate.curation.deidentify.addresses import ADDRESS_RULES, grow
from curate.curation.deidentify.names import (
    SURE,
    Seen,
    find_names,
    own_username,
    recurrences,
)
from curate.curation.deidentify.numbers import NUMBER_RULES
from curate.curation.deidentify.online import NAMED_HANDLE_RULES, ONLINE_RULES
from curate.curation.deidentify.people import NAME_RULES
from curate.curation.deidentify.rules import apply_rules
from curate.curation.deidentify.spans import BLANK, TYPES, Span, blank, merge, readable
from curate.curation.deidentify.taggers import load_tagger
from curate.curation.deidentify.terms import Terms, clinical_phrases
from curate.schemas import DeidentifySettings

_RULES = ONLINE_RULES + NUMBER_RULES + NAMED_HANDLE_RULES + NAME_RULES


@dataclass(frozen=True)
class Findings:
    """What to mask in a post, sorted and apart, and the words that fell just short."""

    spans: list[Span]
    near: list[Span]


class Detector:
    """The rules, the tagger and a study's own terms and recognisers, run until they find nothing more.

    A post reads differently once its names are gone, and the tagger may then see another. Stopping only when
    a reading finds nothing is what makes a second run on the output change nothing.
    """

    def __init__(self, settings: DeidentifySettings) -> None:
        self._settings = settings
        self._keep, self._mask = Terms(settings.keep), Terms(settings.mask)
        self._types = set(TYPES)
        self._added = None
        if settings.recognisers:
            from curate.curation.deidentify.recognisers import StudyRecognisers

            self._added = StudyRecognisers(settings.recognisers)
            self._types |= self._added.types

    def find(
        self, text: str, author: str | None = None, *, keep: Iterable[str] = (), mask: Iterable[str] = ()
    ) -> Findings:
        """`keep` and `mask` are a reviewer's terms for this post alone."""
        kept = Terms([*self._settings.keep, *keep]) if keep else self._keep
        masked = Terms([*self._settings.mask, *mask]) if mask else self._mask
        text = readable(text, self._types)
        spans: list[Span] = []
        seen: Seen = {}
        while True:
            found = self._by_rule(text, author, kept, masked)
            rest = blank(text, found)
            names, near = find_names(rest, load_tagger(self._settings.model), kept, seen)
            found += [
                grow(rest, name) if name.type == "ADDRESS" and name.score > SURE else name for name in names
            ]
            found = merge(span for span in found if text[span.start : span.end].strip(BLANK))
            if not found:
                return Findings(spans, near)
            places = {span[:2] for span in found}
            again = kept.spare(text, recurrences(text, found))
            found = merge(
                found + clinical_phrases().spare(text, [span for span in again if span[:2] not in places])
            )
            spans = merge(spans + found)
            text = blank(text, found)

    def find_by_rule(self, text: str) -> list[Span]:
        """What one reading finds without the tagger."""
        return merge(self._by_rule(readable(text, self._types), None, self._keep, self._mask))

    def _by_rule(self, text: str, author: str | None, kept: Terms, masked: Terms) -> list[Span]:
        found = kept.spare(text, apply_rules(_RULES, text))
        rest = blank(text, found)
        addresses = kept.spare(rest, apply_rules(ADDRESS_RULES, rest))
        found += [grow(rest, span) for span in addresses]
        if self._added:
            found += kept.spare(text, self._added.find(text))
        found += own_username(text, author)
        return found + [Span(start, end, "TERM", 1.0, "term to mask") for start, end in masked.find(text)]


@lru_cache(maxsize=4)
def load_detector(settings: DeidentifySettings) -> Detector:
    """A process builds a detector once, and uses it for every shard."""
    return Detector(settings)
