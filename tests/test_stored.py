"""What a released curate stored must open whole in every later one. Never remake the folders in `stored/`.

`stored/1` is the synthetic study that `examples/study.py` made under format 1, with its release and its run.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from curate.curation import rounds
from curate.curation.release import compare_releases, open_release, release_study, verify_release
from curate.curation.study import Study
from curate.modeling import open_run, predict


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "study")


def test_the_study_opens_and_gives_the_same_release(stored):
    study = Study.open(stored)
    study.key_path.write_text("no key is kept in the repository")
    assert [one.name for one in rounds.list_rounds(study)] == ["main-1", "adjudication-1"]
    assert len(rounds.final_labels(study)) == 500
    changes = compare_releases(stored / "releases/1.0.0", release_study(study, stored / "again").path)
    assert not [
        keys
        for name in ("posts", "labels")
        for keys in changes.differences[name].model_dump().values()
        if keys
    ]


def test_the_release_opens(stored):
    release = open_release(stored / "releases/1.0.0")
    assert verify_release(release.path).ok
    assert (len(release.posts), len(release.labels), release.ratings["rater"].nunique()) == (160, 500, 3)


def test_the_run_opens_and_predicts_as_it_did(stored):
    found = predict(open_run(stored / "run"), stored / "new.csv").filter(like="p_")
    # The encoder's arithmetic differs a little from one processor to another.
    assert found.to_numpy() == pytest.approx(
        pd.read_csv(stored / "predictions.csv")[list(found)].to_numpy(), abs=0.05
    )
