"""A neural model's settings, and the frozen features of posts that they call for."""

from typing import Literal

import numpy as np
from pydantic import Field

from curate.modeling.encoders.normalise import lemmatise, to_concepts
from curate.modeling.encoders.sentences import embed
from curate.modeling.encoders.words import Words, look_up
from curate.modeling.examples import Corpus
from curate.modeling.models.base import DEFAULT_ENCODER, Settings

# Gaur et al.'s cosine suits whole-word vectors. With word pieces it turns "took the bus" into "took pills".
_PAPER_COSINE, _PIECE_COSINE = 0.6, 0.8


class NeuralSettings(Settings):
    """What every neural model can be given. Each architecture adds its sizes and changes some defaults."""

    encoder: str = Field(default=DEFAULT_ENCODER, description="A sentence-transformers model or folder.")
    vectors: str | None = Field(
        default=None, description="A file of word vectors, in place of the encoder's."
    )
    lemmatise: bool = Field(default=False, description="Normalise text as Lee et al. do.")
    lexicon: str | None = Field(default=None, description="Normalise phrases to this lexicon's concepts.")
    concept_threshold: float | None = Field(default=None, gt=0, lt=1, description="The cosine for a match.")
    standardise: bool = Field(default=True, description="Scale embeddings by the training fold's statistics.")
    max_posts: int = Field(default=200, ge=1, description="Only an example's newest posts are read.")
    tasks: Literal["both", "risk", "symptoms"] = "both"
    without: str | None = Field(default=None, description="A question whose post labels are not used.")
    balance: float = Field(
        default=0.5, ge=0, le=1, description="A level weighs its share to the power -balance."
    )
    oversample: bool = Field(default=False, description="Draw each level as often as the commonest.")
    dropout: float = Field(default=0.3, ge=0, lt=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    batch_size: int | None = Field(
        default=None, ge=1, description="By default, 16 to 128, by the fold's size."
    )
    epochs: int = Field(default=40, ge=1)
    patience: int = Field(
        default=3, ge=1, description="Epochs without a lower validation loss before stopping."
    )


def sentence_vectors(corpus: Corpus, settings: NeuralSettings, encoder: str | None = None) -> np.ndarray:
    """An embedding of each post, after the settings' normalisation."""
    name = encoder or settings.encoder
    return corpus.cached(
        ("sentences", name, _recipe(settings)), lambda: embed(_texts(corpus, settings), name)
    )


def word_vectors(corpus: Corpus, settings: NeuralSettings) -> Words:
    """Each post's words and their vectors, after the settings' normalisation."""
    return corpus.cached(
        ("words", _recipe(settings)),
        lambda: look_up(_texts(corpus, settings), encoder=settings.encoder, vectors=settings.vectors),
    )


def _recipe(settings: NeuralSettings) -> str:
    return settings.model_dump_json(
        include={"encoder", "vectors", "lemmatise", "lexicon", "concept_threshold"}
    )


def _texts(corpus: Corpus, settings: NeuralSettings) -> list[str]:
    def rewrite() -> list[str]:
        texts = corpus.texts
        if settings.lexicon:
            texts = to_concepts(
                texts,
                settings.lexicon,
                encoder=settings.encoder,
                vectors=settings.vectors,
                threshold=settings.concept_threshold
                or (_PAPER_COSINE if settings.vectors else _PIECE_COSINE),
            )
        return lemmatise(texts) if settings.lemmatise else texts

    return corpus.cached(("texts", _recipe(settings)), rewrite)
