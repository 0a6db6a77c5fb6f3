"""How a rule for an identifier with a shape is written and run. The rules are in the modules beside it.

Every pattern is anchored and bounded, so the time stays linear in a post of any content.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from curate.curation.deidentify.spans import Span, blank

#: A rule runs only on a post that holds one of its hints. These are "any digit", plain or full-width.
DIGITS = tuple("0123456789０１２３４５６７８９")


class Rule:
    """A pattern whose group `it`, or else whose whole match, is an identifier if `check` agrees.

    Patterns are verbose, so a space is written `[ ]`, and they ignore letter case.
    """

    def __init__(
        self,
        name: str,
        kind: str,
        hints: tuple[str, ...],
        source: str,
        check: Callable[[re.Match[str]], object] = bool,
    ) -> None:
        self.name, self.kind, self.hints, self._source, self._check = name, kind, hints, source, check

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source, re.IGNORECASE | re.VERBOSE)

    def find(self, text: str) -> Iterator[Span]:
        part = self._pattern.groupindex.get("it", 0)
        for found in filter(self._check, self._pattern.finditer(text)):
            yield Span(*found.span(part), self.kind, 1.0, self.name)


def apply_rules(rules: Iterable[Rule], text: str) -> list[Span]:
    """Each rule sees only what the rules before it left, so a link's digits are never also a phone."""
    lower, spans = text.lower(), []
    hinted: dict[tuple[str, ...], bool] = {}
    for rule in rules:
        if rule.hints not in hinted:
            hinted[rule.hints] = any(map(lower.__contains__, rule.hints))
        if hinted[rule.hints] and (found := list(rule.find(text))):
            spans += found
            text = blank(text, found)
    return spans
