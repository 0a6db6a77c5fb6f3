"""Reading a dump as blocks of whole lines, unpacked on one core while they are filtered on another."""

import codecs
import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import zstandard

from curate.curation.tables import open_binary
from curate.curation.tables.limits import MAX_LINE, MIB
from curate.schemas import CurateError

_READ_AHEAD = 4
_END = b"\0end of the dump" * 16


def read_blocks(path: Path, size: int) -> Iterator[bytes]:
    """Blocks of a little over `size` bytes. Only the last can end without a newline."""
    blocks = _zstd_blocks(path, size) if path.suffix.lower() == ".zst" else _other_blocks(path, size)
    reader = ThreadPoolExecutor(1)
    try:
        coming = deque(reader.submit(next, blocks, None) for _ in range(_READ_AHEAD))
        while (block := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, blocks, None))
            yield block
    finally:
        reader.shutdown(cancel_futures=True)


def _whole_lines(stream: IO[bytes], path: Path, size: int) -> Iterator[bytes]:
    data = stream.read(size).removeprefix(codecs.BOM_UTF8)
    while data:
        rest = stream.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            raise CurateError(f"{path}: a line may hold {MAX_LINE // MIB} MiB at most. It may be damaged.")
        yield data + rest
        data = stream.read(size)


def _other_blocks(path: Path, size: int) -> Iterator[bytes]:
    with open_binary(path) as stream:
        yield from _whole_lines(stream, path, size)


class _ThenEnd(io.FileIO):
    """A zstd file, followed by one more frame that holds `_END`."""

    last_frame = zstandard.compress(_END)

    def read(self, size: int | None = -1, /) -> bytes:
        if not (data := super().read(size)):
            data, self.last_frame = self.last_frame, b""
        return data


def _zstd_blocks(path: Path, size: int) -> Iterator[bytes]:
    """Unlike `open_binary`'s decoder, this one unpacks a whole block without holding up other threads.

    But it stops silently where a file is cut short. So it is given a last frame, which it can only unpack if
    every frame before it was whole.
    """
    block = b""
    decoder = zstandard.ZstdDecompressor(max_window_size=2**31)
    try:
        with _ThenEnd(path) as packed:
            stream = decoder.stream_reader(packed, read_size=MIB, read_across_frames=True)
            for block in _whole_lines(io.BufferedReader(stream), path, size):
                if block.endswith((b"\n", _END)):
                    yield block.removesuffix(_END)
    except zstandard.ZstdError:
        block = b""
    if not block.endswith(_END):
        raise CurateError(f"{path} is cut short or damaged. Copy or download it again.")
