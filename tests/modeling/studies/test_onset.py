import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from curate.curation.simulation import simulate_onset, synthetic_release
from curate.modeling import Protocol
from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.studies.onset import ablation, lexica, life
from curate.modeling.studies.onset.model import tf_idf
from curate.modeling.studies.onset.phonology import energies
from curate.modeling.studies.onset.prodrome import prodrome_filter
from curate.modeling.studies.text.tokens import Tokens

DAY = 24 * 60


@pytest.fixture(scope="module")
def study(example):
    return example("onset")


def test_polarity_by_hand(authors):
    # Three close glad posts are a combo, and the next a flip. The third glum one comes too late for a combo.
    texts = ["good", "good", "good", "awful", "awful", "awful", "table", "good"]
    found = life.polarity(authors([*texts, "awful"], ["a"] * 8 + ["b"], [0, 10, 40, 50, 60, 91, 92, 93, 94]))
    assert found.to_numpy().tolist() == [[4 / 8, 3 / 8, 1 / 8, 0, 1 / 8], [0, 1, 0, 0, 0]]


def test_rhythm_by_hand(authors):
    examples = authors(
        ["[HANDLE_1] hello"] * 2 + ["hello"] * 4,
        minutes=[0, 1, 2, 3, 4, 20 * DAY],
        local_hour=[0, 5, 6, 23, 12, 12],
        thread_id=["x", "x", "x", "x", "y", "5"],
    )
    assert life.social(examples).iloc[0].tolist() == pytest.approx([6 / 20, 2 / 6, 1, 2])
    assert life.late_posts(examples).iloc[0, 0] == pytest.approx(2 / 20)
    assert life.rate_difference(examples).iloc[0, 0] == pytest.approx(5 / 7)


def test_late_posts_never_guess_from_utc(authors):
    examples = authors(["hello"] * 2, minutes=[60, 120])
    assert life.late_posts(examples).isna().all(axis=None)
    assert "late posts (no local_hour)" in Recipe.parse("huang").new(examples.levels, 0).lacks(examples)


def test_words_by_hand(tmp_path):
    # N is anterior, coronal and nasal. OW is back, high, mid, continuant, a vowel, round and tense.
    assert energies(Tokens.of(["no zzyqx"])).tolist() == [[3, 3, 1, 1, 1, 1, 1, 1, 1]]
    felt = pd.DataFrame(
        lexica.emotions(Tokens.of(["abandon", "abacus abacus abandon", "the"])), None, lexica.EMOTIONS
    )
    assert felt[["fear", "sadness", "trust"]].to_numpy().tolist() == [[0.5, 0.5, 0], [0, 0, 1], [0, 0, 0]]
    weights = np.array([2 * np.log(4), np.log(2)])
    assert tf_idf(csr_array([[2, 1]]), np.array([1, 3]), 8)[0] == pytest.approx(weights / np.hypot(*weights))


def test_age_from_the_users_lexicon(authors, tmp_path):
    (tmp_path / "age.csv").write_text('"term","weight"\n"_intercept",23.5\n"homework",-40\n"wife",80\n')
    model = Recipe.parse("huang/demographics", {"age_lexicon": str(tmp_path / "age.csv")}).new(("a", "b"), 0)
    assert model.table(authors(["my wife", "wife did homework"]))["age"][0] == pytest.approx(23.5 + 120 / 5)


@pytest.mark.parametrize(
    ("chances", "periods"),
    [([0.5, 0.1, 0.6, 0.9, 0.9, 0.7, 0.9], [(0, 2), (5, 5)]), ([0.6, 0.7], []), ([0.1, 0.9], [])],
)
def test_the_filter_by_hand(chances, periods):
    assert prodrome_filter(chances, 0.5, 0.8) == periods


def test_a_window_is_the_alpha_months_before_the_anchor(study):
    posts = study["release"].posts
    inside = posts["created_at"].between(
        posts["anchor_at"] - pd.DateOffset(months=3), posts["anchor_at"], "left"
    )
    examples = make_task("onset", {"alpha": 3}).examples(study["release"])
    assert set(examples.corpus.posts["id"]) == set(posts.loc[inside, "id"])


@pytest.mark.studies
def test_the_planted_onset_is_found_and_post_counts_show_nothing(study):
    scores = study["features"].tables["scores"].set_index(["features", "alpha"])
    assert scores.loc[("bdplf-phonology", 2), "auc_low"] > 0.8 and scores.loc[("late", 2), "auc_low"] > 0.6
    assert scores.loc[("post count (floor)", 2), "auc_low"] < 0.5


@pytest.mark.studies
def test_the_prodrome_is_found_about_when_it_was_planted(study):
    tables = study["prodrome"].tables
    cases = tables["groups"].set_index("group").loc["case"]
    assert cases["p"] < 0.01 and 6 <= cases["median_lead"] <= 14
    course = tables["course"].pivot(index="week", columns="group", values="chance")
    gaps = course["case"] - course["control"]
    assert gaps[0] > 0.4 and gaps.loc[15:].abs().max() < 0.15


@pytest.mark.studies
def test_a_null_cohort_shows_nothing(frozen, analyse):
    null, quick = frozen(simulate_onset(authors=80, effect=0)).path, ("--folds", 2, "--set", "trees=30")
    assert (
        analyse("features", null, "--alpha", 2, "--groups", "bdplf,all", *quick)["scores"]["auc_low"].max()
        < 0.5
    )
    assert analyse("prodrome", null, *quick)["groups"]["p"][0] > 0.05


def test_the_table_of_features_is_the_same_from_several_processes(tmp_path, monkeypatch):
    release = synthetic_release(tmp_path / "release", simulate_onset(authors=30, posts=60))
    given = {"alphas": [6, 12], "groups": ["late"], "settings": {"trees": 5}, "protocol": Protocol(folds=2)}
    alone = ablation.analyse_features(release, **given).tables["scores"]
    monkeypatch.setattr(ablation, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(ablation, "cpu_count", lambda: 2)
    pd.testing.assert_frame_equal(ablation.analyse_features(release, **given).tables["scores"], alone)
