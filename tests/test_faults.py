"""Each writing command is killed midway, and runs out of room. Nothing is lost, and a second run finishes."""

import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import chdir, closing

import pandas as pd
import pytest

from curate.curation.simulation import simulate, simulate_ratings
from curate.curation.study import Study
from curate.curation.tables import read_table, write_table

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The faults are made with Linux's signals.")

WITH_A_FAULT = """
import os, resource, signal, sqlite3, sys
from curate.cli import main

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def before_a_rename(event, arguments):
    if event == "os.rename" and os.path.abspath(arguments[1]).startswith(os.getcwd()):
        die()

def before_a_commit(*arguments, connect=sqlite3.connect, **options):
    database = connect(*arguments, **options)
    database.set_trace_callback(lambda sql: sql.startswith("COMMIT") and database.total_changes and die())
    return database

if sys.argv.pop(1) == "killed":  # When all is written, and nothing is yet in place.
    sys.addaudithook(before_a_rename)
    sqlite3.connect = before_a_commit
else:  # As on a full disk, a write stores its first bytes and then fails.
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
main()
"""

#: In the order of a study. Each starts from the folder that the one before it left.
STEPS = [
    "init --annotators ana,ben,chi --experts eva",
    "ingest private/raw.csv -o private/posts.parquet",
    "cohort diagnosed private/posts.parquet -o private/cohort.parquet",
    "anonymise private/raw.csv -o copy.csv --spans private/spans.jsonl --workers 1",
    "anonymise private/raw.csv --workers 1",
    "round --overlap 3",
    "pull private/ratings.csv",
    "agreement --html agreement.html",
    "adjudicate --to private/disputes.csv",
    "adjudicate --method majority",
    "release",
    "release releases/1.0.0 --no-text -o open",
    "train releases/1.0.0 --task post --model tfidf --folds 2 -o run",
    "predict run private/raw.csv -o predictions.csv",
    "compare releases/1.0.0 --task post --models tfidf --folds 2 -o compared",
    "analyse survival releases/1.0.0 -o survival",
    "withdraw AUTHOR --yes",
]


@pytest.fixture(scope="module")
def stages(curate, tmp_path_factory):
    """For each step: its arguments, and copies of the study before and after it."""
    made, root = simulate(authors=20, posts=80, words=20), tmp_path_factory.mktemp("stages")
    study, found = root / "study", {}
    write_table(made.posts, study / "private" / "raw.csv")
    for at, step in enumerate(STEPS):
        arguments = step.replace("AUTHOR", made.posts["author"][0]).split()
        if step.startswith("pull"):
            write_table(_ratings(Study.open(study), made), study / "private" / "ratings.csv")
        before = shutil.copytree(study, root / f"before-{at}")
        with chdir(study):
            curate(*arguments)
        found[step] = (arguments, before, shutil.copytree(study, root / f"after-{at}"))
    return found


def _ratings(study, made):
    truth = made.labels_under(study.key())
    careful, careless = (
        simulate_ratings(truth, study.scheme, raters, error=error)
        for raters, error in ((["ana", "ben"], 0), (["chi"], 0.1))
    )
    return pd.concat([careful, careless])


def contents(folder):
    """Each lasting file's bytes, and each ledger table's rows."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.suffix == ".sqlite":
            with closing(sqlite3.connect(path)) as ledger:
                tables = ledger.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
                found |= {table: ledger.execute(f"SELECT * FROM {table}").fetchall() for (table,) in tables}
        elif path.is_file() and not (
            ".sqlite" in path.name or ".lock" in path.name or "partial" in str(name)
        ):
            found[str(name)] = path.read_bytes()
    return {name: content for name, content in found.items() if content}


@pytest.mark.parametrize("fault", ["killed", "full"])
@pytest.mark.parametrize("step", STEPS)
def test_a_fault_loses_nothing_and_a_second_run_finishes(curate, stages, tmp_path, monkeypatch, step, fault):
    arguments, before, after = stages[step]
    folder = shutil.copytree(before, tmp_path / "study")
    monkeypatch.chdir(folder)
    command = [sys.executable, "-B", "-c", WITH_A_FAULT, fault, *arguments]
    failed = subprocess.run(command, capture_output=True, text=True, check=False)
    if fault == "killed":
        assert failed.returncode == -signal.SIGKILL, failed.stderr
    else:
        assert failed.returncode == 1, failed.stderr
        assert "Traceback" not in failed.stderr and "Unexpected" not in failed.stderr
        assert re.search(r"Error: \S+(: File too large| could not be used)", failed.stderr), failed.stderr
        assert "partial" not in failed.stderr

    was, left, whole = contents(before), contents(folder), contents(after)
    assert all(left.get(name) in (content, whole.get(name)) for name, content in was.items())
    curate(*arguments)
    finished = contents(folder)
    assert finished.keys() == whole.keys()
    for name, content in whole.items():
        if isinstance(content, list):
            assert len(finished[name]) == len(content)
        elif name.endswith((".csv", ".parquet")) and not name.endswith(
            ("ratings.parquet", "repeats.parquet")
        ):
            assert len(read_table(folder / name)) == len(read_table(after / name))
    assert not list(folder.rglob("*partial*"))
