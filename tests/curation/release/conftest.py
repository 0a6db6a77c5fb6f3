import pytest

from curate.curation.release import release_file
from curate.curation.simulation import simulate
from curate.curation.tables import write_table


@pytest.fixture(scope="package")
def simulation():
    return simulate(authors=12, posts=60, seed=3)


@pytest.fixture(scope="package")
def labelled(simulation, tmp_path_factory):
    path = tmp_path_factory.mktemp("labelled") / "labelled.csv"
    write_table(simulation.labelled().assign(zed_thinks="private"), path)
    return path


@pytest.fixture(scope="package")
def release(labelled):
    return release_file(labelled, "bipolar", labelled.with_name("release"), workers=1)
