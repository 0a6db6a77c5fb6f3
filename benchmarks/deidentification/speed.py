"""Whole-process time and memory of `curate anonymise`, beside stock Presidio on the same cores.

    python benchmarks/deidentification/speed.py POSTS.jsonl [--posts 10000] [--stock en_core_web_lg]

The posts are repeated to make up the number. Neither system remembers one post while it reads another, so
repeats save no work. Stock only finds spans; curate also replaces them and writes the table and review sheet.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
from measures import read_posts, stock_engine


def timed(command: list[object]) -> tuple[float, float]:
    """Seconds from start to exit, and the most megabytes that any one of its processes held."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, *(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"This failed: {command}")
    return time.perf_counter() - began, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--posts", type=int, default=10_000)
    parser.add_argument("--characters", type=int, help="cut each post to this length")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--stock", metavar="SPACY_MODEL", help="the name or folder of en_core_web_lg")
    parser.add_argument("--be-stock", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    texts = [post["text"][: options.characters] for post in read_posts(options.file)]
    if options.be_stock:
        stock_engine(options.stock).analyze_iterator(texts, "en", batch_size=64, n_process=options.workers)
        return

    texts = list(islice(cycle(texts), options.posts))
    words = sum(len(text.split()) for text in texts)
    print(f"{len(texts):,} posts, {words:,} words, {options.workers} workers")
    with tempfile.TemporaryDirectory() as folder:
        raw, out, key = (Path(folder, name) for name in ("raw.jsonl", "out.jsonl", "key"))
        rows = ({"id": row, "author": f"writer{row // 20}", "text": text} for row, text in enumerate(texts))
        raw.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        commands = {
            "curate": [
                Path(sys.executable).with_name("curate"),
                "anonymise",
                raw,
                "-o",
                out,
                "--key-file",
                key,
            ]
        }
        if options.stock:
            commands["stock"] = [sys.executable, __file__, raw, "--be-stock", "--stock", options.stock]
        seconds = {}
        for name, command in commands.items():
            seconds[name], peak = timed([*command, "--workers", options.workers])
            print(
                f"{name}: {seconds[name]:.1f} s, {words / seconds[name]:,.0f} words a second, peak {peak:,.0f} MB",
                flush=True,
            )
    if options.stock:
        print(f"curate is {seconds['stock'] / seconds['curate']:.1f} times as fast")


if __name__ == "__main__":
    main()
