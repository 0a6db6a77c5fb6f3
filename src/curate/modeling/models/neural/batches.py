"""Examples as padded tensors. A post that several timelines share is held, and encoded, once a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from curate.modeling.encoders.hardware import device, like_lengths
from curate.modeling.encoders.words import Words
from curate.modeling.examples import Examples

_POOL = 8  # Batches that are drawn together and then sorted by length, to spare padding.
_WORDS_AT_ONCE = 6000


def tensor(array: np.ndarray) -> Tensor:
    """An array on the device, with floats as float32."""
    return torch.as_tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None, device=device())


def padded(rows: Sequence[np.ndarray]) -> tuple[Tensor, Tensor]:
    """Rows padded on the right with zeros, and the mask of their real entries."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    return _spread(np.concatenate(rows), mask), tensor(mask)


def _spread(values: np.ndarray, mask: np.ndarray) -> Tensor:
    grid = np.zeros(mask.shape, dtype=values.dtype)
    grid[mask] = values
    return tensor(grid)


@dataclass(frozen=True)
class Batch:
    """Timelines, oldest post first. `slots` points into the batch's distinct posts.

    `vectors` and `words` have an entry for each distinct post, where the model asks for them. `words` are rows
    of `table` and of `buckets`. `days` is each post's age at the cut-off.
    """

    slots: Tensor
    mask: Tensor
    days: Tensor
    posts: np.ndarray
    vectors: Tensor
    words: list[np.ndarray]
    table: Tensor
    buckets: Tensor

    def each_post(self, read: Callable[[Tensor, Tensor], Tensor], most: int) -> Tensor:
        """What `read` makes of each distinct post's first words and their mask, in groups of like length."""
        groups = like_lengths([min(len(ids), most) for ids in self.words], _WORDS_AT_ONCE)
        results = [read(*padded([self.words[at][:most] for at in group])) for group in groups]
        return torch.cat(results)[tensor(np.argsort(np.concatenate(groups)))]


@dataclass(frozen=True)
class Output:
    """A network's logits for the level, and optionally for each step's own labels, and its attention."""

    logits: Tensor
    post_logits: Tensor | None = None
    attention: Tensor | None = None


class Batches:
    """Makes batches from examples, each cut to its newest posts."""

    def __init__(self, examples: Examples, vectors: np.ndarray, words: Words | None, most_posts: int) -> None:
        self.rows, self.ages = examples.flat_rows, np.concatenate(examples.ages())
        self.sizes = np.minimum(examples.sizes, most_posts)
        self.starts = examples.sizes.cumsum() - self.sizes
        self.vectors, self.words = tensor(vectors), words
        self.table = tensor(words.table if words else np.zeros((1, 0)))
        self.buckets = tensor(words.buckets if words else np.zeros(1, dtype=np.int64))

    def of(self, chosen: np.ndarray) -> Batch:
        """One batch, of the examples with these numbers."""
        sizes = self.sizes[chosen]
        mask = np.arange(sizes.max()) < sizes[:, None]
        places = (self.starts[chosen, None] + np.arange(sizes.max()))[mask]
        posts, own = np.unique(self.rows[places], return_inverse=True)
        slots, days = _spread(own, mask), _spread(self.ages[places], mask)
        words = [self.words.ids[post] for post in posts] if self.words else []
        vectors = self.vectors.index_select(0, tensor(posts))
        return Batch(slots, tensor(mask), days, posts, vectors, words, self.table, self.buckets)

    def in_order(self, size: int) -> list[np.ndarray]:
        """Every example once, in batches of like length."""
        return _cut(np.argsort(self.sizes, kind="stable"), size)

    def shuffled(self, chosen: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        """The given examples, in random batches of roughly like length."""
        pools = _cut(rng.permutation(chosen), size * _POOL)
        batches = [b for pool in pools for b in _cut(pool[np.argsort(self.sizes[pool], kind="stable")], size)]
        return [batches[at] for at in rng.permutation(len(batches))]


def _cut(items: np.ndarray, size: int) -> list[np.ndarray]:
    return np.array_split(items, -(-len(items) // size))
