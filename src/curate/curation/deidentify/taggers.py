"""The models that give each word a chance of being a name: the shipped tagger, or one from the hub."""

import json
import re
from bisect import bisect_right
from collections import defaultdict
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from curate.curation.deidentify.spans import BLANK
from curate.curation.deidentify.terms import DATA
from curate.curation.deidentify.words import Vocabulary
from curate.schemas import CurateError

#: The columns of a tagger's chances. Clinical words have a class of their own, which is never masked.
LABELS = ("O", "PERSON", "LOCATION", "ORG", "ADDRESS", "CLINICAL")
#: Pieces of padding that keep the gate from seeing one sentence while it judges the next.
GATE_REACH = 4

Chances = NDArray[np.float32]


class Tagger(Protocol):
    """A word is masked when its chance of being any kind of name passes `threshold`."""

    threshold: float

    def chances(self, sentences: list[list[str]]) -> list[Chances | None]:
        """For each sentence a row a word and a column a label, or None if it plainly holds no name."""


class ShippedTagger:
    """A cascade: a tiny convolutional gate clears most sentences, and a transformer reads the rest.

    The transformer takes one sentence at a time. Its 8-bit arithmetic is scaled to its whole input, so in a
    batch a sentence's result would depend on its neighbours, and the output on the number of workers.
    """

    #: The words on each side of the gate's suspects that the transformer reads.
    context = 8

    def __init__(self) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # The workers fill the cores.
        options.enable_mem_pattern = False  # It would be planned and kept for every length of input.
        # The next level fuses in SkipLayerNormalization, which is six times slower than its parts.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        self._gate, self._model = (
            onnxruntime.InferenceSession(DATA / name, options, ["CPUExecutionProvider"])
            for name in ("gate.onnx", "tagger.onnx")
        )
        self._vocabulary = Vocabulary(DATA / "vocab.txt")
        thresholds = json.loads((DATA / "thresholds.json").read_text(encoding="utf-8"))
        self.threshold: float = thresholds["tagger"]
        self.gate_threshold: float = thresholds["gate"]

    def chances(self, sentences: list[list[str]]) -> list[Chances | None]:
        encoded = [self._vocabulary.encode(words) for words in sentences]
        results: list[Chances | None] = [None] * len(sentences)
        for at, suspects in self._suspects(encoded).items():
            words, starts = sentences[at], encoded[at][2]
            first = max(bisect_right(starts, suspects[0]) - 1 - self.context, 0)
            last = bisect_right(starts, suspects[-1]) + self.context
            results[at] = chances = np.zeros((len(words), len(LABELS)), np.float32)
            chances[first:last] = self._read(*self._vocabulary.encode(words[first:last]))
        return results

    def _suspects(self, encoded: list[tuple[list[int], list[int], list[int]]]) -> dict[int, list[int]]:
        """The pieces that the gate does not clear, by sentence. It reads a whole post in one call."""
        padding = [0] * GATE_REACH
        pieces, cases, starts = [*padding], [*padding], []
        for sentence_pieces, sentence_cases, _ in encoded:
            starts.append(len(pieces))
            pieces += sentence_pieces + padding
            cases += sentence_cases + padding
        suspects = defaultdict(list)
        for at in np.flatnonzero(_run(self._gate, pieces, cases) > self.gate_threshold).tolist():
            if pieces[at] not in (0, self._vocabulary.first, self._vocabulary.last):
                sentence = bisect_right(starts, at) - 1
                suspects[sentence].append(at - starts[sentence])
        return suspects

    def _read(self, pieces: list[int], cases: list[int], starts: list[int]) -> Chances:
        sums = np.add.reduceat(_run(self._model, pieces, cases)[:-1], starts)
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))


def _run(session: Any, pieces: list[int], cases: list[int]) -> Chances:
    inputs = {"pieces": np.array([pieces], np.int64), "cases": np.array([cases], np.int64)}
    return np.asarray(session.run(None, inputs)[0][0])


class HubTagger:
    """Any token-classification model that `transformers` loads, by its name on the hub or its folder."""

    threshold = 0.1

    # A label that matches none of these, such as MISC or DATE, is not masked.
    _KINDS = (
        ("ADDRESS", "STREET|ADDRESS|ZIP|POSTCODE|BUILDING"),
        ("ORG", "ORG|HOSP|COMPANY|CORP|GROUP"),
        ("LOCATION", "LOC|GPE|FAC|CITY|STATE|COUNT[R]?Y"),
        ("PERSON", r"PER(?!CENT)|NAME|PATIENT|STAFF|DOCTOR|HCW"),
    )

    def __init__(self, name: str) -> None:
        from transformers import AutoModelForTokenClassification, AutoTokenizer

        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
            self._model = AutoModelForTokenClassification.from_pretrained(name).eval()
        except (OSError, ValueError):
            raise CurateError(
                f"The model '{name}' cannot be loaded. Name a token-classification model on the hub, or its folder."
            ) from None
        names = self._model.config.id2label
        self._columns = np.zeros((len(names), len(LABELS)), np.float32)
        for row, label in names.items():
            kind = next((kind for kind, source in self._KINDS if re.search(source, label.upper())), "O")
            self._columns[row, LABELS.index(kind)] = 1
        if not self._columns[:, 1:].any():
            raise CurateError(f"The model '{name}' has no label for people, places or organisations.")

    def chances(self, sentences: list[list[str]]) -> list[Chances | None]:
        return [self._read(words) for words in sentences]

    def _read(self, words: list[str]) -> Chances:
        import torch

        # Cut short, a word cannot push its sentence past the model's length; the rest is read in parts.
        shown = [self._tokenizer.unk_token if word[0] == BLANK else word[:30] for word in words]
        longest = min(self._tokenizer.model_max_length, 512)
        encoded = self._tokenizer(
            shown,
            is_split_into_words=True,
            truncation=True,
            max_length=longest,
            return_overflowing_tokens=True,
        )
        chances = np.zeros((len(words), len(LABELS)), np.float32)
        for part, pieces in enumerate(encoded["input_ids"]):
            with torch.inference_mode():
                rows = (
                    self._model(torch.tensor([pieces])).logits[0].float().softmax(-1).numpy() @ self._columns
                )
            for word, row in zip(encoded.word_ids(part), rows, strict=True):
                if word is not None and not chances[word].any():  # Such models learn on a word's first piece.
                    chances[word] = row
        return chances


@cache
def load_tagger(model: str | None = None) -> Tagger:
    """The tagger that `model` names, or the shipped one. A process loads each once."""
    return HubTagger(model) if model else ShippedTagger()
