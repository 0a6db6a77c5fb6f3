"""The tagger's training sentences: public gold data, posts labelled by a teacher, and swaps made from both.

A sentence is a list of (word, label) pairs. A label of None is left out of the loss.
"""

import json
import random
import re
import tomllib
import zlib
from pathlib import Path

from fillers import PHRASES, Fillers, Sentence, listed, tagged

from curate.curation.deidentify.spans import BLANK
from curate.curation.deidentify.words import WORD, windows

ROOT = Path(__file__).parents[2]
GOLD = ["wnut17_train", "btc_a", "btc_b", "btc_e", "btc_f", "btc_g"]
NAMES = ("PERSON", "LOCATION", "ORG")
_FOUND_BY_RULE = re.compile(r"https?://\S+|@ ?\w+")
_STAND_INS = {
    **dict.fromkeys(("it", "meds", "medication", "medicine"), "drug"),
    **dict.fromkeys(("depression", "adhd"), "condition"),
    **dict.fromkeys(("therapy", "meditation"), "therapy"),
}
_UNSEEN = tomllib.loads((ROOT / "benchmarks/deidentification/unseen_terms.toml").read_text())["terms"]
# The first word is what sets each of the benchmark's terms apart.
UNSEEN = {WORD.findall(term.lower())[0] for terms in _UNSEEN.values() for term in terms}


def gold_posts(data: Path, *, held_out: bool) -> list[dict]:
    """One post in eight is held out of training, for choosing the thresholds."""
    lines = [line for name in GOLD for line in (data / f"entities/{name}.jsonl").read_bytes().splitlines()]
    posts = [json.loads(line) for line in lines]
    return [post for post in posts if (zlib.crc32(post["id"].encode()) % 8 == 0) == held_out]


def gold_sentences(posts: list[dict]) -> list[Sentence]:
    sentences = []
    for post in posts:
        text = _FOUND_BY_RULE.sub(lambda match: BLANK * len(match[0]), post["text"])
        labels: list[str | None] = ["O"] * len(text)
        for span in post["spans"]:  # Whether a product or a title is masked does not matter.
            label = span["type"] if span["type"] in NAMES else None
            labels[span["start"] : span["end"]] = [label] * (span["end"] - span["start"])
        for window in windows(text):
            sentences.append([(w[0], "O" if w[0][0] in (BLANK, "#") else labels[w.start()]) for w in window])
    return sentences


def taught_sentences(work: Path, fillers: Fillers, *, held_out: bool) -> list[Sentence]:
    """The teacher's labels, corrected by word lists. One post in ten is held out."""
    not_names = set(listed("not_names")) | fillers.never_names
    sentences = []
    for row in map(json.loads, (work / "taught.jsonl").read_text().splitlines()):
        if (row["post"] % 10 == 0) != held_out or {"http", "https", "www"} & set(row["words"]):
            continue
        sentence: Sentence = []
        for at, word in enumerate(row["words"]):
            chances = row["teacher"][at][:3] if "teacher" in row else [0, 0, 0]
            if word.lower() in fillers.clinical:
                label = "CLINICAL"
            elif word.lower() in not_names or not word.isalpha():
                label = "O"
            elif sum(chances) > 0.4:
                label = NAMES[chances.index(max(chances))]
            else:
                label = None if sum(chances) > 0.1 and not word.islower() else "O"
            sentence.append((word, label))
        sentences.append(sentence)
    return sentences


def runs(sentence: Sentence) -> list[tuple[int, int, str]]:
    """The bounds of each run of words that share a label other than O."""
    found: list[tuple[int, int, str]] = []
    for at, (_, label) in enumerate(sentence):
        if label in (None, "O"):
            continue
        if found and found[-1][1:] == (at, label):
            found[-1] = (found[-1][0], at + 1, label)
        else:
            found.append((at, at + 1, label))
    return found


class Corpus:
    """Draws a fresh mixture for each epoch, so that no swapped name is seen often enough to be learnt by heart."""

    def __init__(self, data: Path, work: Path, seed: int) -> None:
        self.random = random.Random(seed)
        self.fillers = Fillers(self.random, UNSEEN)
        gold = gold_sentences(gold_posts(data, held_out=False))
        self.named = [s for s in gold if runs(s)]
        self.plain = [s for s in gold if not runs(s) and len(s) > 1]
        taught = taught_sentences(work, self.fillers, held_out=False)
        self.posts = taught
        self.posts_named = [s for s in taught if any(label in NAMES for _, label in s)]
        self.posts_drugs = [
            s for s in taught if any(word.lower() in self.fillers.listed_drugs for word, _ in s)
        ]
        self.posts_people = [s for s in taught if len(s) < 28 and self._mentions(s)]
        self.posts_vague = [
            s for s in taught if len(s) < 22 and any(word.lower() in _STAND_INS for word, _ in s)
        ]
        # Slang and typing errors are what a tagger mistakes for names.
        self.posts_odd = [
            s for s in taught if len(s) < 40 and any(self.fillers.is_odd(word) for word, _ in s)
        ]

    def _mentions(self, sentence: Sentence) -> list[tuple[int, int]]:
        words = [word.lower() for word, _ in sentence] + [""]
        pronouns = [(at, at + 1) for at, word in enumerate(words) if word in ("he", "she", "him")]
        relations = self.fillers.relations
        return pronouns + [
            (at, at + 2) for at, w in enumerate(words) if w == "my" and words[at + 1] in relations
        ]

    def _name_someone(self, sentence: Sentence) -> Sentence:
        start, end = self.random.choice(self._mentions(sentence))
        name = self.fillers.fill(self.random.choice(["first", "first", "first", "person"]))
        if end - start == 2 and self.random.random() < 0.5:
            start = end
        return sentence[:start] + name + sentence[end:]

    def _swap_drugs(self, sentence: Sentence) -> Sentence:
        drugs = self.fillers.listed_drugs
        return [
            new
            for old in sentence
            for new in (self.fillers.fill("drug") if old[0].lower() in drugs else [old])
        ]

    def _name_a_treatment(self, sentence: Sentence) -> Sentence:
        """Put a clinical term where a post says `it` or `therapy`, for more settings than templates give."""
        at = self.random.choice([at for at, (word, _) in enumerate(sentence) if word.lower() in _STAND_INS])
        return sentence[:at] + self.fillers.fill(_STAND_INS[sentence[at][0].lower()]) + sentence[at + 1 :]

    def _swap_names(self, sentence: Sentence) -> Sentence:
        """Replace some names with others, and some with the blank that an earlier pass leaves."""
        for start, end, label in reversed(runs(sentence)):
            draw = self.random.random()
            if draw < 0.06:
                sentence = [*sentence[:start], (BLANK, "O"), *sentence[end:]]
            elif draw < (0.35 if label == "PERSON" else 0.2) and label in ("PERSON", "LOCATION"):
                slot = "place" if label == "LOCATION" else "person" if end - start > 1 else "single"
                sentence = sentence[:start] + self.fillers.fill(slot) + sentence[end:]
        return sentence

    def _from_template(self, kind: str) -> Sentence:
        parts = re.split(r"\{(\w+)\}", self.random.choice(PHRASES["sentences"][kind]))
        return [
            w
            for at, part in enumerate(parts)
            for w in (self.fillers.fill(part) if at % 2 else tagged(part, "O"))
        ]

    def _retype(self, sentence: Sentence) -> Sentence:
        """People type in any case, with slips, and capitalise words that are no names."""
        pick = self.random.random
        recase = self.random.choices([str, str.lower, str.upper, str.capitalize], [60, 35, 2, 3])[0]
        retyped = []
        for word, label in sentence:
            if label == "O" and len(word) > 3 and word.isalpha() and pick() < 0.025:
                word = self.fillers.misspell(word) if pick() < 0.6 else word.capitalize()
            elif label == "PERSON" and len(word) > 4 and pick() < 0.03:
                word = self.fillers.misspell(word)
            retyped.append((recase(word), label))
        return retyped

    def epoch(self, plain_posts: int = 2000) -> list[Sentence]:
        def some(sentences: list[Sentence], count: int) -> list[Sentence]:
            return self.random.sample(sentences, min(count, len(sentences)))

        sentences = [
            *map(self._swap_names, self.named + self.posts_named),
            *some(self.plain, len(self.plain) // 2),
            *some(self.posts, plain_posts),
            *some(self.posts_odd, 1200),
            *map(self._name_someone, some(self.posts_people, 900)),
            *map(self._swap_drugs, some(self.posts_drugs, 600)),
            *map(self._name_a_treatment, some(self.posts_vague, 2000)),
            *(self._from_template("clinical") for _ in range(1200)),
            *(self._swap_names(self._from_template("personal")) for _ in range(1500)),
        ]
        retyped = map(self._retype, sentences)
        return [s for s in retyped if s and not any(word.lower() in UNSEEN for word, _ in s)]
