"""Embeddings from any sentence-transformers model. A long text is read whole, a window at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from curate.modeling.encoders.sources import locate, pin
from curate.modeling.encoders.store import stored_vectors
from curate.modeling.progress import steps
from curate.schemas import CurateError

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[a-z][.!?])(?=[A-Z])|\n+")
_SENTENCE_WORDS = 50
_LONGEST_WINDOW = 512
_BATCH_TOKENS = 2048  # A batch's activations then stay in the processor's cache.
_GROUP = 4096  # Texts between one commit to the store and the next.


def split_sentences(text: str) -> list[str]:
    """A text's sentences. People often write without stops, so a long one is cut into pieces."""
    return [
        " ".join(words[start : start + _SENTENCE_WORDS])
        for words in map(str.split, _SENTENCE_END.split(text))
        for start in range(0, len(words), _SENTENCE_WORDS)
    ] or [text]


def embed(texts: Sequence[str], encoder: str) -> np.ndarray:
    """A vector of length 1 for each text: the mean of its windows' embeddings, weighted by their tokens."""
    return stored_vectors(texts, f"sentences 1 {pin(encoder)}", lambda new: _compute(new, encoder))


@lru_cache(maxsize=1)
def load_encoder(folder: Path) -> Any:
    """The SentenceTransformer in a folder, ready to run."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils.logging import disable_progress_bar

    from curate.modeling.encoders.hardware import device, for_inference

    disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        model = SentenceTransformer(str(folder), device=str(device()), local_files_only=True)
    except (OSError, ValueError, KeyError):
        raise CurateError(f"{folder} is not a model that sentence-transformers can load.") from None
    for_inference(model)
    return model


def whole_tokenizer(model: Any) -> Any:
    """A copy of a SentenceTransformer's tokenizer that neither truncates nor pads."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(getattr(model.tokenizer, "backend_tokenizer", model.tokenizer).to_str())
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def windows(model: Any, texts: Sequence[str]) -> list[tuple[int, str, int]]:
    """Texts cut into even pieces that the model reads whole: each one's text number, words and token count."""
    # The margin leaves room for special tokens, a prompt, and a word that a cut makes longer.
    room = max(8, int(min(model.max_seq_length or _LONGEST_WINDOW, _LONGEST_WINDOW)) - 12)
    encodings = whole_tokenizer(model).encode_batch(list(texts), add_special_tokens=False)
    pieces = []
    for number, (text, encoding) in enumerate(zip(texts, encodings, strict=True)):
        count = -(-len(encoding) // room) or 1
        offsets = encoding.offsets if count > 1 else []
        cuts = [0, *(offsets[len(offsets) * at // count][0] for at in range(1, count)), len(text)]
        pieces += [(number, text[cuts[at] : cuts[at + 1]], len(encoding) // count + 2) for at in range(count)]
    return pieces


def _compute(texts: list[str], encoder: str) -> Iterator[tuple[range, np.ndarray]]:
    from curate.modeling.encoders.hardware import like_lengths

    model = load_encoder(locate(encoder))
    for start in range(0, len(texts), _GROUP):
        group = texts[start : start + _GROUP]
        owners, pieces, lengths = zip(*windows(model, group), strict=True)
        sums: dict[int, Any] = {}
        title = f"Embedding from {start + 1:,} of {len(texts):,}"
        for batch in steps(like_lengths(lengths, _BATCH_TOKENS), title):
            vectors = model.encode(
                [pieces[at] for at in batch],
                batch_size=len(batch),
                convert_to_tensor=True,
                show_progress_bar=False,
            )
            for at, vector in zip(batch, vectors.float().cpu().numpy(), strict=True):
                sums[owners[at]] = sums.get(owners[at], 0) + lengths[at] * vector
        means = np.array([sums[number] for number in range(len(group))])
        yield (
            range(start, start + len(group)),
            means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-9),
        )
