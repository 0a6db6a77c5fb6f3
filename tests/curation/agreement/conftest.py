import json

import pandas as pd
import pytest

from curate.curation.agreement import AgreementSettings, measure_agreement
from curate.schemas import Level, Question


@pytest.fixture(scope="session")
def long():
    """Ratings from a grid with a row an item and a column a rater. None is a blank."""

    def make(grid, **of_items):
        rows = [
            {"item": f"i{item:05}", "rater": f"r{rater:02}", "question": "q", "value": str(value)}
            | {name: values[item] for name, values in of_items.items()}
            for item, row in enumerate(grid)
            for rater, value in enumerate(row)
            if value is not None
        ]
        return pd.DataFrame(rows)

    return make


@pytest.fixture(scope="session")
def measure(long):
    """Measure one question, given as a grid or as ratings."""

    def run(ratings, levels, level="nominal", *, given=None, **settings):
        kind = {"nominal": "nominal", "masi": "set", "jaccard": "set"}.get(level, "ordinal")
        question = Question(name="q", kind=kind, levels=[Level(name=str(name)) for name in levels])
        ratings = ratings if isinstance(ratings, pd.DataFrame) else long(ratings)
        settings = AgreementSettings(**{"levels": {"q": level}, "resamples": 200, **settings})
        return measure_agreement(ratings, [question], settings, **(given or {})).questions["q"]

    return run


@pytest.fixture
def write(tmp_path):
    """Write a file whose lines are given apart, or joined by ` / `."""

    def run(name, lines):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines.split(" / ") if isinstance(lines, str) else lines) + "\n", "utf-8")
        return path

    return run


@pytest.fixture(scope="session")
def document(curate):
    """What `curate agreement --json` prints."""
    return lambda *arguments: json.loads(curate("agreement", *arguments, "--json", "--resamples", 100).stdout)


@pytest.fixture
def only(document, write):
    """The one question of a table."""

    def run(lines, *arguments):
        (question,) = document(write("ratings.csv", lines), *arguments)["questions"].values()
        return question

    return run


@pytest.fixture
def refusal(curate, write):
    """The error that a table gets."""
    return lambda lines, *arguments: (
        curate("agreement", write("ratings.csv", lines), *arguments, fails=True).stderr
    )
