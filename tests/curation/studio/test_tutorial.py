import hashlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from curate.curation.release import open_release
from curate.curation.studio.servers import list_servers, stop_servers
from curate.curation.study import Study

TUTORIAL = Path(__file__).parents[3] / "docs" / "tutorial.md"


def annotate_everything(study, person):
    """Answers follow from the text, except that Chi calls every mood anxiety."""
    for name, server in list_servers(study).items():
        client = person(server.url, server.token)
        for project in client.call("GET", "/api/projects")["results"]:
            for task in (task for task in client.tasks(project["id"]) if not task["total_annotations"]):
                odd = hashlib.sha256(task["data"]["text"].encode()).digest()[0] % 2
                mood = "anxiety" if name == "chi" else ["manic", "depressed"][odd]
                client.annotate(
                    task,
                    suicidality=["indicator", "ideation"][odd],
                    mood=mood,
                    diagnosis=["NOS", "BD-I"][odd],
                )


@pytest.mark.studio
def test_the_tutorial_takes_three_annotators_and_an_expert_from_init_to_a_release(
    curate, person, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    lines = "".join(
        re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    ).splitlines()
    try:
        for program, *arguments in map(shlex.split, lines):
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif program == "python":
                subprocess.run([sys.executable, *arguments], check=True)
            else:
                if arguments == ["pull"]:
                    annotate_everything(Study.open(), person)
                assert program == "curate"
                curate(*arguments)
        assert {name: server.running for name, server in list_servers(Study.open()).items()} == dict.fromkeys(
            ["ana", "ben", "chi", "dee"], False
        )
    finally:
        if study := Study.find():
            stop_servers(study)
    release = open_release(tmp_path / "garden/releases/1.0.0")
    methods = release.labels.groupby(["question", "method"]).size().to_dict()
    assert methods == {
        ("diagnosis", "unanimous"): 6,
        ("mood", "adjudicated"): 16,
        ("mood", "unanimous"): 8,
        ("somatic", "unanimous"): 24,
        ("suicidality", "unanimous"): 24,
    }
    assert "anxiety" not in set(release.labels["value"]) and release.ratings["rater"].nunique() == 4
