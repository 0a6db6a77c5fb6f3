import itertools
import json

import pytest

from curate.curation.rounds import pull_files, round_assignments

USUAL = {"post": {"suicidality": "indicator", "mood": "other"}, "author": {"diagnosis": "NOS"}}


@pytest.fixture
def answer(tmp_path):
    """Answer a study's waiting tasks through a Label Studio JSON export, each export a minute after the last.

    `how` gets each assignment, and returns changes to the usual answer, "skip", or None to leave it.
    """
    clock = itertools.count()

    def respond(study, how=lambda task: {}, *, round=None, states=("planned",)):
        tick, tasks = next(clock), []
        work = round_assignments(study, round)
        for task in work[work["state"].isin(states)].itertuples():
            if (changes := how(task)) is None:
                continue
            answers = {} if changes == "skip" else USUAL[task.unit] | changes
            made = {
                "completed_by": 1,
                "updated_by": answers.pop("editor", 1),
                "was_cancelled": changes == "skip",
                "updated_at": f"2024-05-01T10:{tick:02}:00Z",
                "lead_time": 30.0,
                "result": [
                    {"from_name": name, "value": {"choices": value.split("|")}}
                    for name, value in answers.items()
                    if value
                ],
            }
            tasks.append({"id": len(tasks), "data": {"curate_task": task.task}, "annotations": [made]})
        path = tmp_path / f"export-{tick}.json"
        path.write_text(json.dumps(tasks))
        return pull_files(study, [path])

    return respond
