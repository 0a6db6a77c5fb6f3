import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from curate.curation.ledger import open_ledger
from curate.curation.rounds import list_rounds, plan_round, round_assignments, round_ratings
from curate.schemas import CurateError


def test_rows_cannot_be_changed_or_deleted_even_after_an_erasure(small_study):
    study = small_study()
    plan_round(study)
    with open_ledger(study, write=True) as ledger:
        ledger.erase(["post-0000000000000000"])
    with closing(sqlite3.connect(study.ledger_path)) as connection:
        for statement in ("DELETE FROM assignments", "UPDATE rounds SET plan = ''"):
            with pytest.raises(sqlite3.IntegrityError, match="only appends"):
                connection.execute(statement)
    assert study.ledger_path.stat().st_mode & 0o077 == 0


def test_reading_makes_no_file(small_study):
    study = small_study()
    assert list_rounds(study) == [] and round_ratings(study).empty
    assert not study.ledger_path.exists()


def test_a_newer_or_damaged_ledger_is_refused(small_study):
    study = small_study()
    with closing(sqlite3.connect(study.ledger_path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(CurateError, match="format version 99"):
        list_rounds(study)
    study.ledger_path.write_text("Not a database. " * 20)
    with pytest.raises(CurateError, match="backup"):
        list_rounds(study)


def test_a_full_disk_changes_nothing(small_study):
    study = small_study()
    plan_round(study)
    with pytest.raises(CurateError, match="disk is full"), open_ledger(study, write=True) as ledger:
        ledger.rows("PRAGMA max_page_count = 1")
        ledger.append("rounds", [(f"r{n}", "x" * 9000) for n in range(9)])
    assert [one.name for one in list_rounds(study)] == ["main-1"]


def test_a_kill_in_the_middle_of_a_write_leaves_none_of_it(small_study):
    study = small_study()
    plan_round(study)
    code = """
import os, sys
from curate.curation.ledger import open_ledger
from curate.curation.study import Study
with open_ledger(Study.open(sys.argv[1]), write=True) as ledger:
    ledger.append("rounds", [(f"r{n}", "x" * 9000) for n in range(900)])  # Too much to stay in the cache.
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", code, study.root]).returncode == -signal.SIGKILL
    assert [one.name for one in list_rounds(study)] == ["main-1"]


def test_two_commands_at_once_take_turns(small_study, tmp_path):
    study = small_study(posts=300)

    def together(*arguments):
        command = [sys.executable, "-m", "curate", *map(str, arguments), "--study", study.root]
        assert [process.wait() for process in [subprocess.Popen(command), subprocess.Popen(command)]] == [
            0,
            0,
        ]

    together("round", "--sample", 150)
    work = round_assignments(study)
    assert work.groupby("item")["round"].nunique().tolist() == [1] * 300
    work[["item", "rater"]].assign(suicidality="ideation").to_csv(tmp_path / "ratings.csv", index=False)
    together("pull", tmp_path / "ratings.csv")
    with open_ledger(study) as ledger:
        assert ledger.rows("SELECT count(*) FROM responses") == [(600,)]
        assert ledger.rows("PRAGMA integrity_check") == [("ok",)]


def test_an_erasure_leaves_no_byte_in_a_ledger_of_many_pages(small_study):
    study = small_study(posts=3000)
    plan_round(study)
    before = round_assignments(study)
    theirs = before["author"].isin(before["author"].unique()[::3])
    with open_ledger(study, write=True) as ledger:
        ledger.erase(set(before.loc[theirs, "item"]))
    content = study.ledger_path.read_bytes()
    assert sum(trace.encode() in content for trace in set(before.loc[theirs, ["task", "item"]].stack())) == 0
    assert round_assignments(study).equals(before[~theirs].reset_index(drop=True))
