"""Time `curate ingest` against the usual zstandard and json.loads loop, on one dump.

    python benchmarks/ingest.py RC_2023-01.zst --community bipolar --community SuicideWatch
    python benchmarks/ingest.py dump.zst --make 1 --like comments.ndjson --texts posts.jsonl

`--make GB` first writes a synthetic dump that unpacks to that size: the records of `--like`, with new ids,
authors, times and communities, and runs of words from `--texts`. It is packed with a 2 GiB window, as Reddit's
dumps are. Both sides run as fresh processes, in turn, so start-up counts. Needs Linux and `zstandard`.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

COMMUNITIES = ["bipolar", "BipolarReddit", "SuicideWatch"]

USUAL_LOOP = """
import io, json, sys, zstandard
path, out, *names = sys.argv[1:]
wanted = {name.lower() for name in names}
with open(path, "rb") as packed, open(out, "w", encoding="utf-8") as kept:
    stream = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(packed)
    for line in io.TextIOWrapper(stream, encoding="utf-8"):
        if (json.loads(line).get("subreddit") or "").lower() in wanted:
            kept.write(line)
"""


def make_dump(path, gigabytes, like, texts):
    import orjson
    import zstandard

    rng = random.Random(0)
    records = [json.loads(line) for line in like.read_bytes().splitlines()]
    words = [word for line in texts.read_bytes().splitlines() for word in json.loads(line)["text"].split()]
    # Community sizes follow Zipf's law. The three wanted ones hold about 0.3% of the lines.
    names = [f"forum{rank}" for rank in range(5000)]
    names[100:103] = COMMUNITIES
    weights = list(accumulate(1 / rank for rank in range(1, len(names) + 1)))
    settings = zstandard.ZstdCompressionParameters.from_level(3, window_log=31)
    written = number = 0
    with zstandard.open(path, "wb", zstandard.ZstdCompressor(compression_params=settings)) as out:
        while written < gigabytes * 1e9:
            number += 1
            at, thread = rng.randrange(len(words)), f"t3_{number // 20 + rng.randrange(500):x}"
            record = rng.choice(records) | {
                "id": f"{number:x}",
                "author": f"user{rng.randrange(300_000)}",
                "created_utc": 1_700_000_000 + number // 80,
                "subreddit": rng.choices(names, cum_weights=weights)[0],
                "link_id": thread,
                "parent_id": thread,
                "body": " ".join(words[at : at + 1 + int(rng.expovariate(1 / 30))]),
            }
            line = orjson.dumps(record) + b"\n"
            out.write(line)
            written += len(line)
    print(f"Wrote {number:,} synthetic lines, {path.stat().st_size / 1e6:,.0f} MB packed.")


def measure(command):
    """Seconds, CPU seconds and peak megabytes of a process."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("A run failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dump", type=Path)
    parser.add_argument("--community", action="append")
    parser.add_argument("--make", type=float, metavar="GB")
    parser.add_argument("--like", type=Path)
    parser.add_argument("--texts", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.make:
        if given.dump.exists():
            sys.exit(f"{given.dump} exists. Leave out --make, or choose a new name.")
        make_dump(given.dump, given.make, given.like, given.texts)
    if not given.repeats:
        return

    names = given.community or COMMUNITIES
    with tempfile.TemporaryDirectory() as scratch:
        usual, ours = Path(scratch, "usual.jsonl"), Path(scratch, "posts.parquet")
        ingest = [sys.executable, "-m", "curate", "ingest", given.dump, "-o", ours]
        commands = {
            "zstandard and json.loads": [sys.executable, "-c", USUAL_LOOP, given.dump, usual, *names],
            "curate ingest": [*ingest, "--community", ",".join(names)],
        }
        runs = [[measure(command) for command in commands.values()] for _ in range(given.repeats)]

        import pandas as pd

        print(
            f"Kept {len(usual.read_bytes().splitlines()):,} lines and {len(pd.read_parquet(ours)):,} posts."
        )
    medians = [list(map(statistics.median, zip(*side, strict=True))) for side in zip(*runs, strict=True)]
    for name, (seconds, cpu, peak) in zip(commands, medians, strict=True):
        print(f"{name:26}{seconds:7.2f} s {cpu:7.2f} s of CPU {peak:7,.0f} MB")
    # The usual loop holds the zstd window and little else.
    print(
        f"{medians[0][0] / medians[1][0]:.2f} times as fast, in {medians[1][2] - medians[0][2]:,.0f} MB more."
    )


if __name__ == "__main__":
    main()
