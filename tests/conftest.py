import os

import pytest
from click.testing import CliRunner
from hypothesis import settings

from curate.cli import main

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """Keep the tests' keys and cached vectors out of the user's own folders."""
    os.environ["CURATE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="session")
def curate():
    """Run the command in this process. With `fails=True`, expect a clean error."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(main, ["--debug", *map(str, arguments)], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run
