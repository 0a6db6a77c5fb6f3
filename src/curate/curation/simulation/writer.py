"""Invented posts that hint at their labels as unreliably as real ones do."""

import random
import re
from pathlib import Path

from curate.schemas import SET_SEPARATOR, read_toml

_CHOICE = re.compile(r"\{([^{}]*)\}")
_SLOT = re.compile(r"<([a-z_]+)>")
_IDENTIFIER = re.compile(r"<([A-Z_]+)>")
_WORDS_A_SENTENCE = 10


class Writer:
    """Writes from `phrases.toml`, where `{a|b}` is a choice, `<slot>` a list and `<TYPE>` an identifier."""

    def __init__(self, seed: int, *, words: int) -> None:
        self.random = random.Random(seed)
        self.phrases = read_toml(Path(__file__).with_name("phrases.toml"))
        self.words = words

    def username(self, number: int) -> str:
        """An account name that no other number gets."""
        return f"{self._expand(self.random.choice(self.phrases['usernames']))}_{number}"

    def post(
        self, *, suicidality: str, mood: str, somatic: str, diagnosis: str | None
    ) -> tuple[str, list[tuple[int, int, str]]]:
        """A post's text, and the start, end and type of each identifier planted in it."""
        chance, pick = self.random.random, self.random.choice
        moods, levels = self.phrases["mood"], self.phrases["suicidality"]
        # A cue is often missing, sometimes another label's, and sometimes only looks like one.
        cues = [moods[mood if chance() < 0.82 else pick(list(moods))] for _ in range(pick([1, 1, 2, 2, 3]))]
        cues += [self.phrases["somatic"][s] for s in somatic.split(SET_SEPARATOR) if s and chance() < 0.8]
        if suicidality != "indicator" and chance() < 0.88:
            cues.append(levels[suicidality if chance() < 0.8 else pick(list(levels))])
        if diagnosis:
            cues.append(self.phrases["diagnosis"][diagnosis])
        for kind, share in (("near_misses", 0.22), ("treatment", 0.4), ("identifying", 0.4)):
            if chance() < share:
                cues.append(self.phrases[kind])

        length = round(self.random.gammavariate(4, self.words / _WORDS_A_SENTENCE / 4))
        cues += [self.phrases["everyday"]] * max(1, length - len(cues))
        sentences = list(dict.fromkeys(self._expand(pick(templates)) for templates in cues))
        self.random.shuffle(sentences)
        text = " ".join(
            sentence[0].upper() + sentence[1:] + pick([".", ".", ".", "..."]) for sentence in sentences
        )
        return self._plant(text.replace("?...", "?").replace("?.", "?"), lower=chance() < 0.25)

    def _expand(self, template: str) -> str:
        pick, slots = self.random.choice, self.phrases["slots"]
        while True:
            template, choices = _CHOICE.subn(lambda found: pick(found[1].split("|")), template)
            template, filled = _SLOT.subn(lambda found: pick(slots[found[1]]), template)
            if not choices and not filled:
                return re.sub("#", lambda _: pick("0123456789"), " ".join(template.split()))

    def _plant(self, text: str, *, lower: bool) -> tuple[str, list[tuple[int, int, str]]]:
        written, spans = "", []
        for at, part in enumerate(_IDENTIFIER.split(text)):
            if at % 2:
                kind, part = part, self._expand(self.random.choice(self.phrases["identifiers"][part]))
                spans.append((len(written), len(written) + len(part), kind))
            written += part.lower() if lower else part
        return written, spans
