"""The sizes past which a file is refused. Each is far above real use; docs/formats.md states them."""

from pathlib import Path

MIB = 2**20
MAX_POST = 1_000_000  # characters; Reddit allows 40,000
MAX_LINE = 16 * MIB  # characters in a line or a cell
MAX_DOCUMENT = 512 * MIB  # characters in a .json file, which is read at once
MAX_RATIO = 200  # text packs about 4 to 1, and dumps about 15 to 1


def max_unpacked(path: Path) -> int:
    """The most that a compressed table may unpack to."""
    return max(64 * MIB, MAX_RATIO * path.stat().st_size)
