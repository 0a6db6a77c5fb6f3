"""Progress bars, which stay off unless a command asks for them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_SHOWN: ContextVar[bool] = ContextVar("progress", default=False)


@contextmanager
def show_progress() -> Iterator[None]:
    """Within the block, long steps draw bars on standard error, if that is a terminal."""
    token = _SHOWN.set(True)
    try:
        yield
    finally:
        _SHOWN.reset(token)


def steps(items: Sequence[T], title: str) -> Iterator[T]:
    """Go through `items`, with a bar where one is wanted."""
    from tqdm import tqdm

    return iter(tqdm(items, desc=title, leave=False, disable=None if _SHOWN.get() else True))
