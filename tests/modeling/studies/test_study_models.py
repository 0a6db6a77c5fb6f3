"""The three models in `train`, `compare` and `predict`."""

import sys

import numpy as np
import pandas as pd
import pytest

from curate.curation.simulation import simulate, simulate_ideation, simulate_onset, simulate_shift
from curate.modeling import Protocol, open_run, train
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.fitting import fit
from curate.modeling.studies import forests
from curate.modeling.studies.text import categories
from curate.schemas import CurateError

COHORTS = {
    "shift": lambda: simulate_shift(authors=40, posts=5),
    "onset": lambda: simulate_onset(authors=24, posts=60),
    "ideation": lambda: simulate_ideation(authors=24, posts=25),
}


def test_a_frozen_forest_votes_as_scikit_learns_does():
    rng = np.random.default_rng(0)
    features, new = rng.normal(size=(2, 200, 4))
    forest = forests.grow(features, 2 * (features[:, 0] + rng.normal(size=200) > 1), n_estimators=7)
    votes = forests.vote(forests.freeze([forest], 3), new)
    assert votes[:, [0, 2]] == pytest.approx(forest.predict_proba(new), abs=1e-6) and not votes[:, 1].any()


@pytest.mark.parametrize("name", COHORTS)
def test_a_saved_run_predicts_as_the_fitted_model_and_reads_nothing_late(name, frozen, curate, tmp_path):
    posts, protocol, task = COHORTS[name](), Protocol(folds=2, resamples=100), make_task(name)
    release = frozen(posts)
    train(release.path, tmp_path / "run", task=name, protocol=protocol)
    saved, examples = open_run(tmp_path / "run").load(), task.examples(release)
    expected = fit(Recipe.parse(task.default_model), examples, protocol).predict(examples)[1]
    assert saved.predict(examples)[1] == pytest.approx(expected)

    late = posts["created_at"] >= posts["anchor_at"]
    altered = task.examples(frozen(posts.assign(text=posts["text"].mask(late, "I am so lonely and sad"))))
    assert late.any() and saved.predict(altered)[1] == pytest.approx(expected)

    posts[posts["author"] < "invented_00003"].to_csv(tmp_path / "new.csv", index=False)
    curate("predict", tmp_path / "run", tmp_path / "new.csv", "-o", tmp_path / "out.csv")
    out = pd.read_csv(tmp_path / "out.csv")
    assert len(out) == 3 and (out["p_case"] + out["p_control"]).tolist() == pytest.approx([1] * 3)


def test_a_field_that_training_used_must_be_given(frozen):
    task, release = make_task("shift"), frozen(COHORTS["shift"]())
    fitted = fit(Recipe.parse("dechoudhury/interaction"), task.examples(release), Protocol())
    with pytest.raises(CurateError, match="trained on posts with score"):
        fitted.predict(task.inputs(release.posts.drop(columns="score"), ("control", "case")))


def test_they_compare_on_undated_authors_and_say_what_they_lack(frozen, curate, tmp_path):
    study = simulate(authors=40, posts=200, words=20)
    release = frozen(study.posts.drop(columns="created_at"), study.labels)
    arguments = (
        "--task",
        "user",
        "--models",
        "dechoudhury,huang,saiph",
        "--folds",
        2,
        "-o",
        tmp_path / "out",
    )
    printed = " ".join(curate("compare", release.path, *arguments).stdout.split())
    for line in ("vote difference (no score)", "rate difference (no created_at)", "With no events"):
        assert line in printed
    assert "curate cohort shift" in curate("analyse", "markers", release.path, fails=True).output


def test_a_cohort_of_another_recipe_is_refused(frozen):
    with pytest.raises(CurateError, match="one anchor an author"):
        make_task("onset").examples(frozen(COHORTS["ideation"]()))
    with pytest.raises(CurateError, match="a group called 'control'"):
        make_task("onset").examples(frozen(COHORTS["onset"]().assign(group="BD-I")))


def test_a_missing_package_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "empath", None)
    categories._empath.cache_clear()
    with pytest.raises(CurateError, match=r'pip install ".\[studies\]"'):
        categories.word_categories()
