"""Time every command, and the Python call behind it, on synthetic studies of three sizes.

    python benchmarks/commands.py [small] [lee] [ten] [--part study|cohorts] [--keep DIR]

Each step runs once, in a new process with an empty cache. One run gives both times: "command" is the whole process,
and "call" is the public function alone, timed where the command calls it. "CPU" and memory are the command's,
without the servers'. `collect` talks to a stand-in for Reddit on loopback, which sets no rate limit.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reddit_stand_in import serving

SIZES = {"small": (82, 760), "lee": (818, 7_592), "ten": (8_180, 75_920)}
SEED = 20_270
THIS = [sys.executable, str(Path(__file__).resolve())]
PARTS = {
    "study": {
        "init --annotators a,b,c,d --experts e --synthetic": "curation.study:init_study",
        "collect invented -o private/collected --site stand-in": "curation.ingest:collect",
        "ingest private/raw.csv -o private/posts.parquet": "curation.ingest:ingest",
        "cohort diagnosed private/posts.parquet -o private/cohort.parquet": "curation.cohort:select_diagnosed",
        "anonymise private/posts.parquet": "curation.deidentify:anonymise_file",
        "round": "curation.rounds:plan_round",
        "studio up": "curation.studio.servers:start_servers",
        "push": "curation.studio.push:push_round",
        "studio down": "curation.studio.servers:stop_servers",
        "pull private/ratings.csv": "curation.rounds:pull_files",
        "status": "curation.rounds:study_status",
        "agreement --html agreement.html": "curation.agreement:measure_round",
        "adjudicate": "curation.rounds:plan_adjudication",
        "release": "curation.release:release_study",
        "verify releases/1.0.0": "curation.release:verify_release",
        "train releases/1.0.0 --task future -o run": "modeling.runs.training:train",
        "predict run private/new.csv -o private/predictions.csv": "modeling.runs.prediction:predict",
        "compare releases/1.0.0 --task future --models tfidf -o compared": "modeling.comparison.comparing:compare",
        "analyse groups releases/1.0.0 -o groups": "modeling.studies:analyse_groups",
        "analyse survival releases/1.0.0 -o survival": "modeling.studies:analyse_survival",
        "withdraw AUTHOR --yes": "curation.withdrawal:withdraw",
    },
    "cohorts": {
        f"analyse {name} {given} -o {name}": f"modeling.studies:analyse_{name}"
        for name, given in {
            **dict.fromkeys(["markers", "fits", "effects"], "shift"),
            "themes": "shift --top 100",
            **dict.fromkeys(["features", "prodrome"], "onset"),
            **dict.fromkeys(["constructs", "events", "peaks"], "ideation"),
            "regions": "regional --run saiph --rates rates.csv",
        }.items()
    },
}
#: The steps before which people would have done something, which `prepare` does.
PREPARED = ("ingest", "pull", "release", "analyse markers")


def child(function: str, arguments: list[str]) -> None:
    """Run a command, and leave the time that its public function took in a file."""
    from curate.cli import main

    module_name, name = function.split(":")
    module = importlib.import_module(f"curate.{module_name}")
    original = getattr(module, name)

    def timed(*args, **kwargs):
        start = time.perf_counter()
        result = original(*args, **kwargs)
        Path(os.environ["CALL_TIME"]).write_text(str(time.perf_counter() - start))
        return result

    setattr(module, name, timed)
    main(arguments)


def prepare(step: str, size: str) -> None:
    """It has its own process, since a child inherits its parent's peak memory."""
    from curate.curation.rounds import list_rounds
    from curate.curation.simulation import simulate
    from curate.curation.study import Study
    from curate.curation.tables import write_table
    from curate.modeling.demo import answer_round

    authors, posts = SIZES[size]
    if step == "analyse markers":
        return prepare_cohorts(authors, posts)
    made = simulate(authors=authors, posts=posts, seed=SEED)
    if step == "ingest":
        write_table(made.posts, "private/raw.csv")
        write_table(
            simulate(authors=authors // 10, posts=posts // 10, seed=SEED + 1).posts, "private/new.csv"
        )
        Path("private/author").write_text(made.posts["author"][0])
        return
    study = Study.open()
    answer_round(study, made, Path("private/ratings.csv"), error=0.08, seed=SEED)
    if list_rounds(study)[-1].kind == "adjudication":
        subprocess.run([sys.executable, "-m", "curate", "pull", "private/ratings.csv"], check=True)


def prepare_cohorts(authors: int, posts: int) -> None:
    """Two of the studies need longer histories, so they get fewer authors, though enough to fill both groups."""
    from curate.curation import simulation
    from curate.modeling import Protocol, train

    fewer = max(authors // 4, 40)
    regional, rates = simulation.simulate_regions(regions=20, authors=posts // 60, seed=SEED)
    cohorts = {
        "shift": simulation.simulate_shift(authors=authors, posts=posts // authors, seed=SEED),
        "onset": simulation.simulate_onset(authors=fewer, posts=37, seed=SEED),
        "ideation": simulation.simulate_ideation(authors=fewer, posts=37, seed=SEED),
        "regional": regional,
    }
    for name, table in cohorts.items():
        simulation.synthetic_release(name, table)
    rates.to_csv("rates.csv", index=False)
    train("ideation", "saiph", task="ideation", protocol=Protocol(folds=2))


def measure(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes."""
    settings = {"CURATE_CACHE_DIR": tempfile.mkdtemp(".cache", dir=folder), "CALL_TIME": str(folder / "call")}
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | settings, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            output.seek(0)
            sys.exit(output.read())
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run_step(line: str, function: str, size: str, folder: Path) -> None:
    words = [(folder / "private/author").read_text() if word == "AUTHOR" else word for word in line.split()]
    label = " ".join(words[: 1 + (words[0] in ("analyse", "studio"))])
    if label in PREPARED:
        measure([*THIS, "--prepare", label, size], folder)
    seconds, cpu, memory = measure([*THIS, "--child", function, *words], folder)
    call = float((folder / "call").read_text())
    (folder / "call").unlink()
    print(f"{label:20}{seconds:9.2f}{call:9.2f}{cpu:9.2f}{memory:10.0f}", flush=True)


def run_size(size: str, parts: list[str], folder: Path) -> None:
    authors, posts = SIZES[size]
    print(f"\n{size}: {authors:,} authors, {posts:,} posts")
    print(f"{'':20}command s   call s    CPU s   peak MB")
    for label, arguments in (
        ("--help", ["-m", "curate", "--help"]),
        ("import pandas", ["-c", "import pandas"]),
    ):
        seconds, cpu, memory = measure([sys.executable, *arguments], folder)
        print(f"{label:20}{seconds:9.2f}{'':9}{cpu:9.2f}{memory:10.0f}")
    try:
        with serving(folder / "praw.ini", threads=authors // 10, comments=posts * 10 // authors):
            for part in parts:
                for line, function in PARTS[part].items():
                    run_step(line, function, size, folder)
    finally:
        subprocess.run([sys.executable, "-m", "curate", "studio", "down"], cwd=folder, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    parser.add_argument("--part", choices=PARTS, help="Only the main study, or only the cohorts' analyses.")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="Leave each size's files here, to profile.")
    given = parser.parse_args()
    os.environ.pop("LABEL_STUDIO_URL", None)
    if given.part != "cohorts":
        subprocess.run([sys.executable, "-m", "curate", "studio", "install"], check=True, capture_output=True)
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (given.keep or Path(scratch)).resolve() / size
            folder.mkdir(parents=True)
            run_size(size, [given.part] if given.part else list(PARTS), folder)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], sys.argv[3:])
    elif sys.argv[1:2] == ["--prepare"]:
        prepare(*sys.argv[2:])
    else:
        main()
