import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from curate.curation.deidentify import RunOptions, anonymise_file, forget_posts, shards
from curate.curation.study import Study, init_study
from curate.curation.tables import read_table, write_table

ROWS = {
    "id": ["a", "b", "c", "d"],
    "username": ["Otter_9", "[deleted]", "otter_9", "heron"],
    "created_utc": [1_700_000_000, 1_700_000_100, 1_700_003_600, 1_700_000_300],
    "body": [
        "😭 &amp;amp; &gt; my sister Rebecca is at a@example.org",
        "[removed]",
        "- I moved to Denver with the ladder",
        "=1+1 Lithium helps",
    ],
    "label": ["x", "y", "z", "w"],
    "ip": ["192.0.2.1"] * 4,
}


@pytest.fixture
def raw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(ROWS).to_csv("raw.csv", index=False)
    return Path("raw.csv")


@pytest.fixture
def many(raw, monkeypatch):
    """Enough posts for a dozen small shards."""
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 1000)
    texts = [f"Day {day} with my friend Rebecca, u/otter{day}." for day in range(130)]
    pd.DataFrame({"text": texts}).to_csv("many.csv", index=False)
    anonymise_file("many.csv", "expected.csv", workers=1)
    return Path("expected.csv").read_bytes()


def texts(path):
    return read_table(path)["text"].fillna("").tolist()


def test_the_form_that_scripts_depend_on(curate, raw):
    result = curate(
        "anonymise",
        raw,
        "-o",
        "out.jsonl",
        "--keep",
        "label",
        "--spans",
        "spans.jsonl",
        "--key-file",
        "key",
        "--workers",
        2,
    )
    out = read_table("out.jsonl")
    assert list(out) == ["id", "author", "created_at", "text", "throwaway", "label"]
    assert texts("out.jsonl") == [
        "😭 & > my sister [PERSON_1] is at [EMAIL_1]",
        "",
        "- I moved to [LOCATION_1] with the ladder",
        "=1+1 Lithium helps",
    ]
    lines = [json.loads(line) for line in Path("spans.jsonl").read_text().splitlines()]
    assert [line["row"] for line in lines] == [0, 1, 2, 3]
    assert [(ROWS["body"][0][s["start"] : s["end"]], s["type"]) for s in lines[0]["spans"]] == [
        ("Rebecca", "PERSON"),
        ("a@example.org", "EMAIL"),
    ]
    assert "--keep would copy: ip." in result.stdout
    everything = (result.output + Path("out.jsonl").read_text()).lower()
    assert not any(
        secret in everything for secret in ("rebecca", "otter", "192.0", Path("key").read_text().strip())
    )


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl", ".xlsx"])
def test_running_on_the_output_changes_nothing(curate, raw, suffix):
    curate("anonymize", raw, "-o", f"once{suffix}", "--timezone", "Asia/Tokyo")
    curate("anonymise", f"once{suffix}", "-o", f"twice{suffix}", "--timezone", "Asia/Tokyo")
    pd.testing.assert_frame_equal(read_table(f"once{suffix}"), read_table(f"twice{suffix}"))
    assert read_table(f"once{suffix}")["local_hour"].astype(int).tolist() == [7, 7, 8, 7]


def test_pseudonyms_agree_across_files_without_a_named_key(curate, raw):
    Path("more.csv").write_text("author,text\nOTTER_9,hello\n")
    summary = json.loads(curate("anonymise", raw, "-o", "a.csv", "--json").stdout)
    curate("anonymise", "more.csv", "-o", "b.csv")
    assert read_table("a.csv")["author"].iloc[0] == read_table("b.csv")["author"].iloc[0]
    assert summary["masked"] == {"PERSON": 1, "EMAIL": 1, "LOCATION": 1}
    assert (summary["posts"], summary["removed"], summary["dropped"]) == (4, 1, ["label", "ip"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "not in a study"),
        (["-o", "raw.csv"], "also an input"),
        (["-o", "out.csv", "--spans", "raw.csv"], "also an input"),
        (["-o", "out.csv", "--spans", "key", "--key-file", "key"], "also an input"),
        (["-o", "out.csv", "--review", "out.csv"], "also an input"),
        (["-o", "out.csv", "--keep", "lable"], "no column 'lable'"),
        (["-o", "out.csv", "--timezone", "Mars"], "not a time zone"),
    ],
)
def test_bad_arguments_write_nothing(curate, raw, arguments, message):
    before = raw.read_bytes()
    assert message in curate("anonymise", raw, *arguments, fails=True).output
    assert raw.read_bytes() == before
    assert list(Path().iterdir()) == [raw]


def test_in_a_study_the_posts_join_it_under_its_key_and_settings(curate, raw):
    init_study(".")
    settings = Path("study.toml")
    settings.write_text(settings.read_text().replace("mask = []", 'mask = ["ladder"]'))
    assert "4 new" in curate("anonymise", raw).stdout
    assert "0 new" in curate("anonymise", raw).stdout
    study = Study.open()
    posts = study.posts()
    assert posts["text"][2] == "- I moved to [LOCATION_1] with the [TERM_1]"
    assert "--key-file" in curate("anonymise", raw, "--key-file", "other", fails=True).output

    sheet = study.private / "raw.csv.review.csv"
    assert "moved to" in sheet.read_text()
    forget_posts(study.private, [posts["id"][2]])
    assert "moved to" not in sheet.read_text()

    study.bar_author(posts["author"][2])
    assert "has withdrawn: 2" in curate("anonymise", raw).stdout
    assert "moved to" not in sheet.read_text()

    study.key_path.unlink()
    assert "key is gone" in curate("anonymise", raw, fails=True).output
    assert "key is gone" in curate("anonymise", raw, "-o", "out.csv", fails=True).output


def test_decisions_in_the_review_sheet_apply_on_the_next_run(curate, raw):
    curate("anonymise", raw, "-o", "out.jsonl")
    path = Path("raw.csv.review.csv")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    sheet = read_table(path).astype(object)
    sampled = sheet[sheet["why"] == "sample"]
    assert len(sampled) == 3
    sheet.loc[sampled.index[sampled["context"].str.contains("ladder")], "term"] = "ladder; moved"
    sheet.loc[99, ["decision", "term"]] = ["Keep Everywhere", "denver"]
    write_table(sheet, path)
    for _ in range(2):  # The sheet is written again each time, and must not lose them.
        curate("anonymise", raw, "-o", "out.jsonl")
        assert texts("out.jsonl")[2] == "- I [TERM_1] to Denver with the [TERM_2]"

    sheet.loc[99, "decision"] = "kepe"
    write_table(sheet, path)
    assert "'kepe' is no decision" in curate("anonymise", raw, "-o", "out.jsonl", fails=True).output


def test_workers_give_the_same_output(many):
    anonymise_file("many.csv", "out.csv", workers=2)
    assert Path("out.csv").read_bytes() == many


# The run kills itself, as abruptly as a power cut, after 60 posts.
KILLED = """
import itertools, os, signal
from curate.curation.deidentify import RunOptions, anonymise_file, shards
shards.SHARD_CHARACTERS = 1000
done = itertools.count()
stop = lambda _: next(done) == 60 and os.kill(os.getpid(), signal.SIGKILL)
anonymise_file("many.csv", "out.csv", workers=1, options=RunOptions(progress=stop))
"""


def test_a_killed_run_resumes(many):
    Path("out.csv").write_text("before")
    assert subprocess.run([sys.executable, "-c", KILLED], check=False).returncode == -9
    assert Path("out.csv").read_text() == "before"
    cache = Path(os.environ["CURATE_CACHE_DIR"], "derived", "anonymise")
    assert not any("Rebecca" in path.read_text() for path in cache.rglob("*.json"))

    assert 60 <= anonymise_file("many.csv", "out.csv", workers=1).resumed < 130
    assert Path("out.csv").read_bytes() == many
    assert not list(cache.rglob("*.json"))


OFFLINE = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "subprocess.Popen"):
        print(event)
        raise OSError(event)
sys.addaudithook(refuse)
from curate.cli import main
main(["anonymise", "raw.csv", "-o", "out.csv", "--json"], standalone_mode=False)
assert not {"torch", "spacy", "huggingface_hub"} & set(sys.modules)
"""


def test_the_command_needs_no_network_and_no_downloaded_model(raw, tmp_path):
    empty = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", OFFLINE], env=os.environ | empty)
    assert json.loads(printed)["masked"]["PERSON"] == 1


def test_a_dask_cluster_gives_the_same_output_when_a_worker_is_killed(many):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = list(client.run(os.getpid).values())
        done = []

        def kill_one(_):
            done.append(1)
            if len(done) == 20:
                os.kill(workers[0], 9)

        anonymise_file(
            "many.csv", "out.csv", options=RunOptions(scheduler=cluster.scheduler_address, progress=kill_one)
        )
    assert len(done) == 130
    assert Path("out.csv").read_bytes() == many
