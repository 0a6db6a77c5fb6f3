"""Time every command that needs no server, and the Python call behind it, on synthetic studies of three sizes.

    python benchmarks/commands.py [small] [lee] [ten]

Each step runs once, in a new process with an empty cache. One run gives both times: "command" is the whole process,
and "call" is the public function alone, timed where the command calls it. "CPU" and memory are the command's.
benchmarks/studio.py times `push` and `pull` on real servers; `studio` and `collect` wait on other programs.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = {"small": (82, 760), "lee": (818, 7_592), "ten": (8_180, 75_920)}
SEED = 20_270
STEPS = {
    "init --annotators a,b,c,d --experts e --synthetic": "curation.study:init_study",
    "ingest private/raw.csv -o private/posts.parquet": "curation.ingest:ingest",
    "cohort diagnosed private/posts.parquet -o private/cohort.parquet": "curation.cohort:select_diagnosed",
    "anonymise private/posts.parquet": "curation.deidentify:anonymise_file",
    "round": "curation.rounds:plan_round",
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
}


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
    """Do what people would before a step. It has its own process, since a child inherits its parent's peak memory."""
    from curate.curation.rounds import list_rounds
    from curate.curation.simulation import simulate
    from curate.curation.study import Study
    from curate.curation.tables import write_table
    from curate.modeling.demo import answer_round

    authors, posts = SIZES[size]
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


def measure(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak megabytes."""
    settings = {"CURATE_CACHE_DIR": str(folder / "private/cache"), "CALL_TIME": str(folder / "call")}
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    parser.add_argument("--until", metavar="COMMAND", help="Stop each size after this command.")
    given = parser.parse_args()
    this = [sys.executable, str(Path(__file__).resolve())]
    for size in given.sizes:
        print(f"\n{size}: {SIZES[size][0]:,} authors, {SIZES[size][1]:,} posts")
        print(f"{'':18}command s   call s    CPU s   peak MB")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for label, arguments in (
                ("--help", ["-m", "curate", "--help"]),
                ("import pandas", ["-c", "import pandas"]),
            ):
                seconds, cpu, memory = measure([sys.executable, *arguments], folder)
                print(f"{label:18}{seconds:9.2f}{'':9}{cpu:9.2f}{memory:10.0f}")
            for line, function in STEPS.items():
                words = line.split()
                if words[0] in ("ingest", "pull", "release"):
                    measure([*this, "--prepare", words[0], size], folder)
                words = [
                    (folder / "private/author").read_text() if word == "AUTHOR" else word for word in words
                ]
                seconds, cpu, memory = measure([*this, "--child", function, *words], folder)
                call = float((folder / "call").read_text())
                (folder / "call").unlink()
                label = " ".join(words[: 1 + (words[0] == "analyse")])
                print(f"{label:18}{seconds:9.2f}{call:9.2f}{cpu:9.2f}{memory:10.0f}", flush=True)
                if words[0] == given.until:
                    break


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], sys.argv[3:])
    elif sys.argv[1:2] == ["--prepare"]:
        prepare(*sys.argv[2:])
    else:
        main()
