"""Times `push` and `pull` against one bare SDK import and export of the same tasks, on one real server.

    python benchmarks/studio.py [--tasks 10000] [--repeats 3]

The posts are synthetic. Each figure is the median of the repeats, which alternate between the contenders.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from label_studio_sdk import LabelStudio

from curate.curation.deidentify import pseudonym
from curate.curation.ledger import open_ledger
from curate.curation.rounds import Selection, plan_round, round_assignments
from curate.curation.simulation import simulate
from curate.curation.studio.install import DATABASE
from curate.curation.studio.pull import pull_round
from curate.curation.studio.push import push_round
from curate.curation.studio.servers import start_servers, stop_servers
from curate.curation.studio.tasks import Tasks
from curate.curation.study import init_study

SECONDS = defaultdict(list)
BARE_SCRIPT = """
import json, sys
from label_studio_sdk import LabelStudio
sdk = LabelStudio(base_url=sys.argv[1], api_key=sys.stdin.read(), timeout=600)
sdk.projects.import_tasks(int(sys.argv[2]), request=json.load(open(sys.argv[3])))
"""


@contextmanager
def timed(step, contender):
    start = time.perf_counter()
    yield
    SECONDS[step, contender].append(time.perf_counter() - start)


def expect(found, size):
    if found != size:
        sys.exit(f"Expected {size} tasks, and found {found}.")


def make_study(folder, size):
    """A study whose posts pass the gate, without the minutes that running the tagger would add."""
    simulated = simulate(authors=size // 9, posts=size, seed=0)
    posts = simulated.posts.copy()
    for column, kind in (("id", "post"), ("author", "author")):
        posts[column] = [pseudonym(b"benchmark", kind, value) for value in posts[column]]
    posts["text"] = posts["text"].str.replace(r"\S*[@/\d]\S*|\S+\.\w\S*", "[ID_1]", regex=True)
    study = init_study(folder, annotators=["ana"], synthetic=True)
    study.add_posts(posts)
    return study


def command(study, name):
    subprocess.run(
        [sys.executable, "-m", "curate", name, "--study", study.root], check=True, capture_output=True
    )


def fresh_round(study):
    study.ledger_path.unlink(missing_ok=True)
    return plan_round(study, Selection(ask="posts"))


def time_pushes(study, server, sdk, size):
    plan = fresh_round(study)
    with open_ledger(study) as ledger:
        tasks = Tasks(study, ledger)
    payload = [
        {"data": tasks.data(plan, *row)} for row in round_assignments(study)[["task", "unit", "item"]].values
    ]
    project = sdk.projects.create(title="bare", label_config=plan.forms["post"]).id
    with timed("push", "bare SDK call"):
        sdk.projects.import_tasks(project, request=payload)
    (study.private / "tasks.json").write_text(json.dumps(payload))
    project = sdk.projects.create(title="bare", label_config=plan.forms["post"]).id
    with timed("push", "bare SDK script"):
        arguments = [server.url, str(project), study.private / "tasks.json"]
        subprocess.run(
            [sys.executable, "-c", BARE_SCRIPT, *arguments], input=server.token.encode(), check=True
        )
    with timed("push", "whole command"):
        command(study, "push")
    fresh_round(study)
    with timed("push", "Python call"):
        (sent,) = push_round(study).projects
    expect(sent.added, size)
    return int(sent.url.rsplit("/", 1)[1])


def annotate_all(server, sdk, project):
    """Annotate one task through the API, and copy that row to the rest: one at a time would take half an hour."""
    first = next(iter(sdk.tasks.list(project=project, page_size=1))).id
    answers = {"suicidality": "ideation", "mood": "manic", "somatic": "somatic"}
    result = [
        {"from_name": k, "to_name": "_text", "type": "choices", "value": {"choices": [v]}}
        for k, v in answers.items()
    ]
    made = sdk.annotations.create(first, result=result, lead_time=20).id
    with closing(sqlite3.connect(server.folder / DATABASE, timeout=60)) as database, database:
        columns = [row[1] for row in database.execute("PRAGMA table_info(task_completion)") if row[1] != "id"]
        own = {"task_id": "task.id", "unique_id": "lower(hex(randomblob(16)))"}
        database.execute(
            f"INSERT INTO task_completion ({', '.join(columns)}) "
            f"SELECT {', '.join(own.get(name, f'made.{name}') for name in columns)} FROM task_completion made, task "
            "WHERE made.id = ? AND task.project_id = ? AND task.id != ?",
            (made, project, first),
        )


def time_pulls(study, server, sdk, project, size):
    unpulled = study.private / "unpulled.sqlite"
    shutil.copyfile(study.ledger_path, unpulled)
    with timed("pull", "bare SDK call"):
        expect(len(sdk.projects.exports.as_json(project)), size)
    with timed("pull", "whole command"):
        command(study, "pull")
    shutil.copyfile(unpulled, study.ledger_path)
    with timed("pull", "Python call"):
        expect(pull_round(study).answers, size)
    shutil.copyfile(unpulled, study.ledger_path)
    with open_ledger(study, write=True) as ledger:  # The same project, reached as a team's server.
        (row,) = ledger.rows("SELECT * FROM projects")
        ledger.append("projects", [(*row[:3], server.url, *row[4:])])
    os.environ.update(LABEL_STUDIO_URL=server.url, LABEL_STUDIO_API_KEY=server.token)
    with timed("pull", "Python call, team server"):
        expect(pull_round(study).answers, size)
    del os.environ["LABEL_STUDIO_URL"]
    unpulled.replace(study.ledger_path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ.pop("LABEL_STUDIO_URL", None)
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(Path(folder), options.tasks)
        try:
            (server,) = start_servers(study, ["ana"])
            sdk = LabelStudio(base_url=server.url, api_key=server.token, timeout=600)
            for _ in range(options.repeats):
                project = time_pushes(study, server, sdk, options.tasks)
            annotate_all(server, sdk, project)
            for _ in range(options.repeats):
                time_pulls(study, server, sdk, project, options.tasks)
        finally:
            stop_servers(study)
    for (step, contender), seconds in SECONDS.items():
        ratio = median(seconds) / median(SECONDS[step, "bare SDK call"])
        spread = f"{min(seconds):.1f} to {max(seconds):.1f}"
        print(f"{step}  {contender:<26}{median(seconds):6.1f} s  ({spread})  {ratio:.2f} times")


if __name__ == "__main__":
    main()
