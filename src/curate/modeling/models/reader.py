"""`reader`: a frozen instruction-tuned model reads the evidence, and a small ordinal head is fitted to it.

An author's level often rests on one sentence, which averaging their posts would drown. So a small encoder
ranks all their sentences by nearness to first-person statements of risk, and the large model reads the best
of them, followed by a question. Its states while it reads the question are the features. Neither model is
tuned, so the features are computed once for all folds, and a saved run holds only the head.
"""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field
from scipy.special import softmax

from curate.modeling.encoders.questions import read_with_question
from curate.modeling.encoders.sentences import embed, split_sentences
from curate.modeling.encoders.sources import pin
from curate.modeling.examples import Corpus, Examples
from curate.modeling.models import base
from curate.modeling.models.ridge import apply_ordinal, fit_ordinal
from curate.schemas import CurateError

LARGE, BASE, SMALL = (f"google/flan-t5-{size}" for size in ("large", "base", "small"))
POST_QUESTION = (
    "Which best describes the writer of this post? (A) not suicidal (B) wishes to be dead "
    "(C) thinks about suicide (D) has a suicide method or plan (E) has attempted suicide"
)
AUTHOR_QUESTION = (
    "Which best describes the writer of this post? (A) only supports others (B) depressed but never suicidal "
    "(C) has had suicidal thoughts (D) has self-harmed or planned suicide (E) has attempted suicide"
)
PROBES = (
    "I tried to kill myself.",
    "I have attempted suicide before.",
    "I survived an overdose and woke up in hospital.",
    "I cut myself and self-harm.",
    "I have a plan to end my life.",
    "I wrote a suicide note.",
    "I was in a psychiatric hospital.",
    "I think about killing myself.",
    "I have been suicidal too.",
    "I want to die.",
    "I have depression and feel hopeless.",
)
_ME = re.compile(r"\b(?:i|im|ive|id|my|me|myself)\b", re.IGNORECASE)
_YOU = re.compile(r"\b(?:you|your|youre|yourself|youve|youll|yourselves)\b", re.IGNORECASE)
# Embeddings barely tell "I want to die" from "why do you want to die?", so pronouns adjust the ranking.
_NOT_ME_PENALTY, _YOU_PENALTY = 0.25, 0.1
_POOL_TEMPERATURE = 0.1


class ReaderSettings(base.Settings):
    reader: str | None = Field(
        default=None, description="A T5 model or folder. By default, the best to hand."
    )
    encoder: str = Field(default=base.DEFAULT_ENCODER, description="It ranks an author's sentences.")
    prompt: str | None = Field(default=None, max_length=1000, description="The question put after the text.")
    probes: str = Field(default="|".join(PROBES), min_length=1, description="Statements, joined by |.")
    words: int = Field(default=160, ge=50, le=5000, description="The length of an author's excerpt.")

    def pinned(self) -> Self:
        if self.reader:
            return super().pinned()
        try:
            return self.model_copy(update={"reader": pin(LARGE)}).pinned()
        except CurateError:  # Some mirrors of the hub serve only small models. `Reader.lacks` says so.
            return self.model_copy(update={"reader": BASE}).pinned()


class Reader(base.Model):
    Settings = ReaderSettings
    summary = "An ordinal ridge head on the states of a frozen T5 model that reads the text and a question."
    presets = {"large": {"reader": LARGE}, "base": {"reader": BASE}, "small": {"reader": SMALL}}  # noqa: RUF012
    self_calibrating = True

    def fit(self, train: Examples, validation: Examples | None) -> None:
        self.state = {"histories": np.array([train.sizes.max() > 1])}
        self.state |= fit_ordinal(self._blocks(train), train.y, train.clusters, len(self.levels))

    def predict(self, examples: Examples) -> np.ndarray:
        return apply_ordinal(self.state, self._blocks(examples))

    def lacks(self, examples: Examples) -> str:
        name = self.settings.pinned().reader.partition("@")[0]
        weaker = (
            f"It reads with {name}. {LARGE} is more accurate, and is the default where it can be fetched."
        )
        return weaker if name in (BASE, SMALL) else ""

    def _blocks(self, examples: Examples) -> list[np.ndarray]:
        settings, corpus = self.settings.pinned(), examples.corpus
        if not self.state["histories"][0]:
            texts = ["\n".join(corpus.texts[row] for row in rows) for rows in examples.rows]
            return read_with_question(texts, settings.prompt or POST_QUESTION, settings.reader, decode=False)
        key = ("sentences", settings.encoder, settings.probes)
        sentences = corpus.cached(key, lambda: Sentences.of(corpus, settings))
        spans = [np.concatenate([sentences.of_post[row] for row in rows]) for rows in examples.rows]
        excerpts = [sentences.excerpt(span, settings.words) for span in spans]
        return [
            *read_with_question(excerpts, settings.prompt or AUTHOR_QUESTION, settings.reader, decode=True),
            np.array([sentences.pooled(span) for span in spans]),
            np.c_[[sentences.style(span) for span in spans], np.log(examples.sizes)],
        ]


@dataclass(frozen=True)
class Sentences:
    """Every sentence of a corpus, with how much it sounds like the writer's own risk."""

    texts: list[str]
    of_post: list[np.ndarray]
    vectors: np.ndarray
    relevance: np.ndarray
    me: np.ndarray
    you: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, settings: Any) -> "Sentences":
        split = [split_sentences(text) for text in corpus.texts]
        texts = [sentence for post in split for sentence in post]
        of_post = np.split(np.arange(len(texts)), np.cumsum([len(post) for post in split])[:-1])
        vectors = embed([*texts, *settings.probes.split("|")], settings.encoder)
        vectors, probes = vectors[: len(texts)], vectors[len(texts) :]
        me, you = (np.array([bool(words.search(text)) for text in texts]) for words in (_ME, _YOU))
        relevance = (vectors @ probes.T).max(axis=1) - _NOT_ME_PENALTY * ~me - _YOU_PENALTY * you
        return cls(texts, of_post, vectors, relevance, me, you)

    def excerpt(self, span: np.ndarray, words: int) -> str:
        """The most relevant sentences that fit, each once, in the order in which they were written."""
        chosen: dict[str, int] = {}
        for at in span[np.argsort(-self.relevance[span], kind="stable")]:
            if self.texts[at] not in chosen:
                if (words := words - len(self.texts[at].split())) < 0:
                    break
                chosen[self.texts[at]] = at
        return " ".join(sorted(chosen, key=chosen.__getitem__))

    def pooled(self, span: np.ndarray) -> np.ndarray:
        """The mean of all the sentences, weighted towards the relevant ones."""
        return np.asarray(softmax(self.relevance[span] / _POOL_TEMPERATURE) @ self.vectors[span])

    def style(self, span: np.ndarray) -> list[float]:
        """How much is written, and how much of it is about the writer and not about someone else."""
        me, you = self.me[span], self.you[span]
        return [me.mean(), you.mean(), (me & ~you).mean(), np.log1p((me & ~you).sum()), np.log(len(span))]
