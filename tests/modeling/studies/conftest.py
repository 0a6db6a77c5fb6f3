import json
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from curate.curation.simulation import synthetic_release
from curate.modeling.tasks.base import by_author

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    """The matrices are small, and threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def frozen(tmp_path_factory):
    return lambda *tables: synthetic_release(tmp_path_factory.mktemp("release"), *tables)


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """Run a study's script, and return its variables."""

    def run(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", ["example", str(tmp_path_factory.mktemp(name))])
            return runpy.run_path(str(EXAMPLES / f"study_{name}.py"))

    return run


@pytest.fixture(scope="session")
def analyse(curate):
    """Run `curate analyse`, and return its tables."""

    def run(*arguments):
        document = json.loads(curate("analyse", *arguments, "--json").stdout)
        return {name: pd.DataFrame(rows) for name, rows in document.items() if isinstance(rows, list)}

    return run


@pytest.fixture(scope="session")
def authors():
    """Examples, one an author, from columns of posts. `minutes` gives their times."""

    def make(text, author="a", minutes=None, **fields):
        posts = pd.DataFrame({"text": text, "author": author, "minutes": minutes, **fields})
        times = pd.to_datetime(posts["minutes"].astype(float), unit="m", utc=True)
        posts = posts.assign(id=posts.index.astype(str), cluster=posts["author"], created_at=times)
        return by_author(posts, ("control", "case"))

    return make
