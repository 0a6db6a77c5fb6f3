"""Marked names, a key and a token go into a study. Everything runs, and none of them comes out."""

import base64
import logging
import re

import pandas as pd
import pytest

from curate.curation.simulation import simulate
from curate.curation.tables import write_table

pytestmark = [pytest.mark.studio, pytest.mark.usefixtures("gateway")]

KEY = "marked-key-zqxzqxzqxzqxzqx"
PLANTED = (
    "My friend Marguerite Oyelaran rang. Write to zqx.mail@example.org or u/zqx_handle, "
    "see https://example.org/zqx or ring 202-555-0147. "
)


def readable(path):
    content = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else path.read_bytes()
    return re.sub(rb"svg\+xml;base64,([\w+/=]*)", lambda plot: base64.b64decode(plot[1]), content).decode(
        "latin-1"
    )


def test_no_planted_secret_gets_out(curate, hub, tmp_path, monkeypatch, caplog):
    server, people = hub
    caplog.set_level(logging.DEBUG)
    monkeypatch.chdir(tmp_path)
    printed = []

    def run(line):
        printed.append(curate(*line.split()).output)
        return printed[-1]

    raw = simulate(authors=10, posts=30, words=15).posts
    raw = raw.assign(id="zqxid" + raw["id"], author="zqxuser" + raw["author"], real_name="Zqx Person")
    raw["text"] = PLANTED + "This is " + raw["author"] + ". I was diagnosed with bipolar 2. " + raw["text"]
    run("init --annotators ana,ben --scheme cssrs-screener")
    write_table(raw, tmp_path / "private" / "raw.csv")
    (tmp_path / "private" / "key").write_text(KEY)

    run("ingest private/raw.csv -o private/posts.parquet --keep real_name")
    run("cohort diagnosed private/posts.parquet -o private/cohort.parquet")
    run("anonymise private/cohort.parquet --workers 1")
    run("round")
    pushed = run("push --account ben=b.okoro@example.org")
    for name, project in re.findall(r"\b(ana|ben)\b.*/projects/(\d+)", pushed):
        for task in people[name].tasks(project):
            level = str(len(task["data"]["text"]) % 2)
            people[name].annotate(task, severity=level, suicidality="", mood="", diagnosis="")
    assert "New answers: 60" in run("pull")
    for line in (
        "status",
        "agreement --html agreement.html --latex agreement.tex",
        "adjudicate",
        "release",
        "verify releases/1.0.0",
        "train releases/1.0.0 --model tfidf --folds 2 -o run",
        "compare releases/1.0.0 --models tfidf,majority --folds 2 -o compared",
        "predict run private/raw.csv -o private/predictions.csv",
    ):
        run(line)

    def files(folder):
        return [
            path
            for path in folder.rglob("*")
            if path.is_file() and "private" not in path.relative_to(folder).parts
        ]

    ours = {"output": "".join(printed), "log": caplog.text} | {
        path: readable(path) for path in files(tmp_path)
    }
    theirs = {path: readable(path) for path in files(server.folder)}
    assert any("[PERSON_1] rang" in content for content in theirs.values())
    marked = "zqx(?:user|id|zqx|_handle|.mail| person)|org/zqx|marguerite|oyelaran|555-0147"
    assert not [
        where for where, content in (ours | theirs).items() if re.search(marked, content, re.IGNORECASE)
    ]
    assert not [where for where, content in ours.items() if server.token in content]
