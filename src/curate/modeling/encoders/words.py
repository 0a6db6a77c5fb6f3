"""Word vectors: from a file that the user names, or else from the sentence encoder's own table."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from curate.curation.tables import open_binary
from curate.modeling.encoders.sentences import load_encoder, whole_tokenizer
from curate.modeling.encoders.sources import locate
from curate.schemas import CurateError

WORD = re.compile(r"\w+(?:'\w+)?")
#: A model that tunes word vectors keeps this many offsets, found by hash, so that it stores no vocabulary.
BUCKETS = 2**15


@dataclass(frozen=True)
class Words:
    """Texts as rows of `table`. Row 0 is zero, and pads. A text with no known word is that one row."""

    ids: list[np.ndarray]
    table: np.ndarray
    buckets: np.ndarray

    def means(self) -> np.ndarray:
        """Each text's mean word vector."""
        return np.array([self.table[ids].mean(axis=0) for ids in self.ids])


def look_up(texts: Sequence[str], *, encoder: str, vectors: str | None) -> Words:
    """The texts' words and their vectors, each scaled so that its entries are about 1 in size."""
    if vectors:
        split = [WORD.findall(text.lower().replace("’", "'")) for text in texts]
        found, width = _read_vectors(locate(vectors), {word for words in split for word in words})
    else:
        model = load_encoder(locate(encoder))
        tokenizer = whole_tokenizer(model)
        split = [one.tokens for one in tokenizer.encode_batch(list(texts), add_special_tokens=False)]
        tables = (weight for weight in model.parameters() if len(weight) >= tokenizer.get_vocab_size())
        weights = next(tables).float().cpu().numpy()
        found = {word: weights[tokenizer.token_to_id(word)] for word in sorted(set().union(*split))}
        width = weights.shape[1]
    rows = {word: at for at, word in enumerate(found, start=1)}
    table = np.array([np.zeros(width), *found.values()], dtype=np.float32)
    table /= np.sqrt(np.square(table).mean(axis=1, keepdims=True)).clip(1e-9)
    return Words(
        [np.array([rows[word] for word in words if word in rows] or [0]) for words in split],
        table,
        np.array([0, *(1 + zlib.crc32(word.encode()) % (BUCKETS - 1) for word in found)]),
    )


def _read_vectors(path: Path, wanted: set[str]) -> tuple[dict[str, np.ndarray], int]:
    """Read the text format of word2vec, fastText, GloVe and Numberbatch, keeping only the wanted words."""
    found, width = {}, 0
    with open_binary(path, "rb") as file:
        for number, line in enumerate(file, start=1):
            word, _, rest = line.decode("utf-8-sig", errors="replace").rstrip().partition(" ")
            if " " not in rest:  # A blank line, or the header's two counts.
                continue
            word, width = word.removeprefix("/c/en/"), width or len(rest.split())
            if word in wanted:
                try:
                    found[word] = np.array(rest.split(), dtype=np.float32).reshape(width)
                except ValueError:
                    raise CurateError(
                        f"{path}, line {number}: expected a word and {width} numbers."
                    ) from None
    if not width:
        raise CurateError(f"{path} holds no word vectors. Each line must be a word and then its numbers.")
    return found, width
