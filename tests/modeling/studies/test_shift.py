from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.sparse import csr_array
from sklearn.linear_model import SGDClassifier
from statsmodels.stats.contingency_tables import StratifiedTable

from curate.curation.simulation import simulate_shift
from curate.curation.simulation.cohorts import CONFOUNDED, LOWERING, RAISING
from curate.modeling.catalogue import make_task
from curate.modeling.studies.shift.fits import deviances
from curate.modeling.studies.shift.histories import Histories
from curate.modeling.studies.shift.matching import MARGIN, Matching, Strata, perceptron_scores, stratify
from curate.modeling.studies.shift.measures import accommodation, measure, styles
from curate.modeling.studies.shift.themes import co_occurrence


@pytest.fixture(scope="module")
def study(example):
    return example("shift")


@pytest.fixture(scope="module")
def null(frozen):
    return frozen(simulate_shift(authors=300, effect=0)).path


def test_the_measures_by_hand(authors):
    examples = authors(
        ["I quickly ate my lunch. We told them!", "You don't know", "I'm here"],
        kind=["submission", "comment", "submission"],
        replies=[4, 9, 0],
        reply_words=[10, 99, None],
        reply_delay=[120, 9, None],
        score=[5, 99, 1],
    )
    found = measure(examples, styles(examples)[0]).iloc[0].to_dict()
    assert found == pytest.approx(
        {
            **{"nouns": 1 / 13, "verbs": 4 / 13, "adverbs": 2 / 13, "accommodation": 1},
            "readability index": 4.71 * 45 / 13 + 0.5 * 13 / 4 - 21.43,
            **{"first person singular": 3 / 13, "first person plural": 1 / 13},
            **{"second person": 1 / 13, "third person": 1 / 13},
            **{"posts authored": 2, "post length": 5, "comments authored": 1, "comments received": 2},
            **{"comment length authored": 3, "comment length received": 10},
            **{"response velocity": 2, "vote difference": 3},
        }
    )


def test_small_formulas_by_hand():
    assert accommodation(np.array([[0.1, 0.0, 0.2]]), np.array([0.3, 0.0, 0.2])) == pytest.approx(5 / 6)
    assert deviances(np.array([1, 0]), np.array([0.5, 0.75])).sum() == pytest.approx(6 * np.log(2))
    marks = csr_array([[1, 1], [1, 0], [1, 0], [1, 0]])
    assert co_occurrence(marks).tolist() == [[0, 0.5], [0.5, 0]]


def test_stratified_estimates_by_hand():
    # The third stratum has one user, and is trimmed.
    counts = Strata(*np.array([[[4, 10, 1]], [[3, 5, 1]], [[6, 10, 9]], [[3, 1, 0]]]))
    row = counts.estimates().iloc[0]
    assert (row["count"], row["coverage"], row["effect"]) == pytest.approx((15, 0.75, (2.5 + 8) / 30))
    assert row["z"] == pytest.approx(10.5 / np.sqrt(100 / 9 + 400 * 84 / 1900))
    reference = StratifiedTable([[[3, 1], [3, 3]], [[5, 5], [1, 9]]]).test_null_odds()
    assert (row["chi2"], row["p"]) == pytest.approx((reference.statistic, reference.pvalue))
    fisher = stats.fisher_exact([[9, 6], [4, 21]], alternative="greater").pvalue
    assert counts.pooled().exact_p(0) == pytest.approx(2 * fisher)


def test_the_batched_perceptron_is_scikit_learns():
    """A perceptron with a margin takes the steps of the hinge loss, scaled up by that margin."""
    rng = np.random.default_rng(0)
    summaries, cuts = rng.normal(size=(200, 6)).astype(np.float32), rng.integers(200, size=(60, 3))
    treated = summaries[cuts, 0] + rng.normal(size=cuts.shape) > 0.5
    scores = perceptron_scores(summaries, cuts, treated, np.tile(np.arange(60), 5))
    options = {"penalty": None, "learning_rate": "constant", "eta0": 1 / MARGIN, "max_iter": 5, "tol": None}
    for target in range(3):
        own = summaries[cuts[:, target]].astype(float)
        model = SGDClassifier("hinge", average=True, shuffle=False, fit_intercept=False, **options)
        expected = model.fit(own, treated[:, target]).decision_function(own)
        assert scores[:, target] / MARGIN == pytest.approx(expected, abs=1e-3)


def test_strata_are_tenths_and_ties_ignore_the_files_order():
    strata = stratify(np.c_[np.arange(100.0), np.zeros(100)], np.random.default_rng(0).permutation(100))
    assert strata[:, 0].tolist() == np.repeat(range(10), 10).tolist()
    assert abs(stats.spearmanr(strata[:, 1], range(100)).statistic) < 0.3


def test_covariates_are_earlier_tokens_only(authors):
    examples = authors(["Early. Now target", "Later target. Early", "Early. Later."], author=["a", "a", "b"])
    histories = Histories.of(replace(examples, targets=np.array([1, 0])), fewest=1)
    treated, cuts = histories.cuts(np.array([histories.names.index("target")]), np.zeros(2))
    assert treated[:, 0].tolist() == [True, False]
    assert [histories.names[at] for at in histories.earlier(cuts[:, 0])[[0]].indices] == ["early"]


def test_a_token_placed_alone_has_the_strata_that_were_counted(frozen):
    histories = Histories.of(make_task("shift").examples(frozen(simulate_shift(authors=80))), fewest=11)
    matching, tokens = Matching(histories), np.array([40, 7, 99])
    treated, _, strata = matching.place(tokens)
    again = Strata.count(strata, treated, histories.outcome)
    assert again.user_cases.tolist() == matching.counts.user_cases[tokens].tolist()
    assert again.other_cases.tolist() == matching.counts.other_cases[tokens].tolist()


def test_nothing_after_the_anchor_is_read(study):
    examples = make_task("shift").examples(study["release"])
    posts, anchor = examples.corpus.posts, examples.table["cutoff"][0]
    assert posts["created_at"].max() < anchor and not {"group", "anchor_at", "candidate"} & set(posts)
    assert (posts["created_at"] + pd.to_timedelta(posts["reply_delay"], unit="s")).max() < anchor


@pytest.mark.studies
def test_markers_and_models_find_what_was_planted(study):
    markers = study["found"]["markers"].tables["measures"].set_index("measure")
    planted = markers.loc[["first person singular", "comments received", "vote difference"]]
    assert len(markers) == markers["p"].count() == 17
    assert np.sign(planted["z"]).tolist() == [1, -1, -1] and planted["corrected_p"].max() < 0.05
    models = study["found"]["fits"].tables["models"].set_index("model")
    assert models.loc[["structure", "awareness", "interaction"], "df"].tolist() == [5, 4, 8]
    assert models.loc["full", "auc_low"] > 0.7 > models.loc["post count", "auc_high"]
    assert models.loc["full", "corrected_p"] < 0.001


@pytest.mark.studies
def test_matching_keeps_real_effects_and_drops_a_confounded_one(study):
    tokens = study["tokens"]
    raising = tokens.loc[[word for theme in RAISING for word in theme]]
    assert raising["effect"].min() > 0.1 and (raising["q"] < 0.05).sum() >= 4
    assert tokens.loc[LOWERING, "effect"] < -0.2 and tokens.loc[LOWERING, "q"] < 0.001
    confounded = tokens.loc[CONFOUNDED]
    assert confounded["raw_q"] < 1e-4 and confounded["raw_effect"] > 0.2
    assert confounded["p"] > 0.05 and abs(confounded["effect"]) < 0.1 and confounded["coverage"] > 0.6
    balance = study["found"]["effects"].tables["balance"]
    assert balance["largest_after"].mean() < balance["largest_before"].mean()


@pytest.mark.studies
def test_themes_recovers_the_two_planted(study):
    tokens = study["found"]["themes"].tables["tokens"]
    for words in RAISING:
        # Asked for more themes than there are, it may split one, but it mixes nothing in.
        themes = set(tokens.loc[tokens["token"].isin(words), "theme"])
        assert len(themes) <= 2
        assert set(" ".join(tokens.loc[tokens["theme"].isin(themes), "token"]).split()) == set(words)


@pytest.mark.studies
def test_a_null_cohort_shows_nothing(null, analyse):
    assert analyse("markers", null)["measures"]["corrected_p"].min() > 0.05
    assert analyse("fits", null, "--folds", 2)["models"]["corrected_p"].min() > 0.05
    tokens = analyse("effects", null)["tokens"]
    assert tokens["q"].min() > 0.05 and (tokens["p"] < 0.05).mean() < 0.07
    assert analyse("themes", null)["tokens"].empty


def test_rare_tokens_cannot_be_listed(null, curate):
    assert "identify" in curate("analyse", "effects", null, "--min-authors", 2, fails=True).output
