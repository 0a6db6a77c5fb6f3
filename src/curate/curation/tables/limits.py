"""The sizes past which a file is refused. Each is far above real use; docs/tables.md states them."""

from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from curate.schemas import CurateError

MIB = 2**20
MAX_POST = 1_000_000  # characters; Reddit allows 40,000
MAX_LINE = 16 * MIB  # characters in a line or a cell
MAX_DOCUMENT = 512 * MIB  # characters in a .json file, which is read at once
MAX_RATIO = 200  # text packs about 4 to 1, and dumps about 15 to 1


def check_unpacked(path: Path, sizes: Iterable[int]) -> None:
    """Add up the sizes of a file's unpacked parts, and stop as soon as they pass the limit."""
    limit = max(64 * MIB, MAX_RATIO * path.stat().st_size)
    if any(total > limit for total in accumulate(sizes)):
        raise CurateError(
            f"{path} unpacks to over {limit // MIB:,} MiB, too much for a table of its size. "
            "If it is genuine, save it as plain CSV."
        )
