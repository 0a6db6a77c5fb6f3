"""Agreement: speed against a loop over `krippendorff.alpha`, growth with size, and two public tables.

python benchmarks/agreement.py [speed] [growth] [--tables FOLDER]

The timed ratings are synthetic. FOLDER holds convabuse_long.csv and patil2025_wide.csv.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd

from curate.curation.agreement import AgreementSettings, RatingsOptions, groups, measure_files, read_ratings
from curate.curation.agreement.coded import Coded
from curate.curation.agreement.scale import Scale

LEVELS = ("indicator", "ideation", "behavior", "attempt")
ORDER = ",".join(LEVELS)

# What a researcher would write without curate. It gives one coefficient, and checks nothing.
SCRIPT = f"""
import json, sys
import krippendorff, numpy as np, pandas as pd
table = pd.read_csv(sys.argv[1])
table["label"] = table["label"].map({ {level: at for at, level in enumerate(LEVELS)} })
grid = table.pivot(index="rater", columns="item", values="label").to_numpy(float)
rng, n = np.random.default_rng(0), grid.shape[1]
alphas = [krippendorff.alpha(grid[:, rng.integers(n, size=n)], level_of_measurement="ordinal") for _ in range(1000)]
low, high = np.percentile(alphas, [2.5, 97.5])
print(json.dumps({{"value": krippendorff.alpha(grid, level_of_measurement="ordinal"), "low": low, "high": high}}))
"""


def synthetic(items: int, raters: int, each: int) -> pd.DataFrame:
    """`each` of the raters rate each item, and slip to a neighbouring level one time in five."""
    rng = np.random.default_rng(0)
    truth = rng.choice(4, (items, 1), p=[0.6, 0.25, 0.1, 0.05])
    answers = np.clip(truth + rng.choice([-1, 0, 1], (items, each), p=[0.1, 0.8, 0.1]), 0, 3)
    who = rng.random((items, raters), dtype=np.float32).argsort(axis=1)[:, :each]
    item = np.repeat(np.arange(items), each)
    return pd.DataFrame(
        {
            "item": [f"p{at}" for at in item],
            "rater": [f"r{at}" for at in who.ravel()],
            "label": np.array(LEVELS)[answers.ravel()],
            "author": [f"a{at}" for at in rng.integers(items // 9, size=items)[item]],
        }
    )


def best(runs: int, *jobs: Callable[[], object]) -> list[float]:
    """Each job's shortest time. The jobs take turns, so that all meet the same machine."""
    times = np.empty((runs, len(jobs)))
    for run, at in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[at]()
        times[run, at] = time.perf_counter() - start
    return times.min(axis=0).tolist()


def run(*arguments: object) -> tuple[dict, float, float]:
    """A Python process's JSON output, its seconds and its peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - start, usage.ru_maxrss / 1024


def command(path: Path) -> tuple[dict, float, float]:
    return run("-m", "curate", "agreement", path, "--order", ORDER, "--json")


def speed(folder: Path) -> None:
    table, plain, authored = synthetic(7592, 4, 4), folder / "plain.csv", folder / "authored.csv"
    table.drop(columns="author").to_csv(plain, index=False)
    table.to_csv(authored, index=False)
    options = RatingsOptions(orders={"": LEVELS})
    ratings, scale = read_ratings([plain], options).ratings, Scale("ordinal", LEVELS, 4)
    codes = table.assign(label=table["label"].map(LEVELS.index))
    grid = codes.pivot(index="rater", columns="item", values="label").to_numpy(float)

    def loop() -> None:
        for drawn in np.random.default_rng(0).integers(7592, size=(1000, 7592)):
            krippendorff.alpha(grid[:, drawn], level_of_measurement="ordinal")

    looped, ours, everything = best(
        3,
        loop,
        lambda: groups.alpha_of(Coded.of(ratings, scale), AgreementSettings()),
        lambda: measure_files([plain], options),
    )
    print(f"alpha, 1,000 resamples: {ours:.4f} s; the loop {looped:.2f} s; {looped / ours:.0f} times")
    print(f"measure_files, everything: {everything:.3f} s")
    script, whole, by_author = best(
        5, lambda: run("-c", SCRIPT, plain), lambda: command(plain), lambda: command(authored)
    )
    print(f"whole command: {whole:.2f} s; the script {script:.2f} s; {script / whole:.1f} times")
    print(f"whole command, resampling authors: {by_author:.2f} s; {script / by_author:.1f} times")
    print("  curate:", command(plain)[0]["questions"]["label"]["coefficients"]["alpha"])
    print("  script:", run("-c", SCRIPT, plain)[0])


def growth(folder: Path) -> None:
    found: dict[str, list[tuple[float, float]]] = {}
    for items in (20_000, 200_000):
        table = synthetic(items, 80, 3)
        layouts = {
            "long": table.drop(columns="author"),
            "long, with authors": table,
            "wide": table.pivot(index="item", columns="rater", values="label").reset_index(),
        }
        for name, layout in layouts.items():
            layout.to_csv(folder / "large.csv", index=False)
            found.setdefault(name, []).append(command(folder / "large.csv")[1:])
    for name, ((small, _), (large, peak)) in found.items():
        print(
            f"{name}: 20,000 items {small:.1f} s; 200,000 {large:.1f} s, {peak:.0f} MB; {large / small:.1f} times"
        )


def tables(folder: Path) -> None:
    for name, order in (
        ("convabuse_long.csv", ("not abusive", "ambiguous", "mild", "strong", "very strong")),
        ("patil2025_wide.csv", tuple("0123456")),
    ):
        for orders in ({}, {"": order}):
            found = measure_files(
                [folder / name], RatingsOptions(orders=orders), AgreementSettings(repeats="last")
            )
            for question, one in found.questions.items():
                print(f"{name}, {question}, {one.level}: {one.alpha.value:.6f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="speed, growth or both")
    parser.add_argument("--tables", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    if given.tables:
        tables(given.tables)
    with tempfile.TemporaryDirectory() as scratch:
        for part in given.parts or ([] if given.tables else ["speed", "growth"]):
            {"speed": speed, "growth": growth}[part](Path(scratch))
