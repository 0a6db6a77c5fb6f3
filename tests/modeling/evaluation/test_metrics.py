import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from curate.modeling.evaluation.calibration import calibrated, fit_calibration
from curate.modeling.evaluation.metrics import from_confusion, from_probabilities
from curate.modeling.evaluation.paired import holm
from curate.modeling.runs.card import screening


@given(st.integers(0, 10_000), st.integers(2, 6))
def test_label_metrics_match_scikit_learn(seed, levels):
    rng = np.random.default_rng(seed)
    true, said = np.r_[0, 1, rng.integers(levels, size=12)], rng.integers(levels, size=14)
    scale = list(range(levels))
    found = from_confusion(reference.confusion_matrix(true, said, labels=scale))
    assert found["qwk"] == pytest.approx(
        reference.cohen_kappa_score(true, said, labels=scale, weights="quadratic")
    )
    for mean in ("macro", "weighted"):
        expected = reference.precision_recall_fscore_support(true, said, average=mean, zero_division=0)[:3]
        assert [found[f"{mean}_{name}"] for name in ("precision", "recall", "f1")] == pytest.approx(expected)


def test_graded_metrics_match_a_case_worked_by_hand():
    # 6 exact, 1 too high, 3 too low, of which 2 by two levels.
    found = from_confusion(np.array([[3, 1, 0], [1, 2, 0], [2, 0, 1]]))
    names = ("graded_precision", "graded_recall", "graded_f", "ordinal_error")
    assert [found[name] for name in names] == pytest.approx([6 / 7, 6 / 9, 0.75, 0.2])


def test_the_majority_scores_77_9_on_lees_timelines_and_a_level_never_predicted_has_precision_0():
    confusion = np.zeros((4, 4))
    confusion[:, 0] = [5056, 591, 215, 99]
    found = from_confusion(confusion)
    assert (round(100 * float(found["weighted_f1"]), 1), found["qwk"]) == (77.9, 0)
    assert found["precision"][1:].tolist() == [0, 0, 0]


@given(st.integers(0, 10_000))
def test_weighted_areas_match_scikit_learn_even_with_ties(seed):
    rng = np.random.default_rng(seed)
    targets = np.r_[0, 1, 2, rng.integers(3, size=20)]
    chances = rng.integers(1, 4, size=(23, 3)) * 1.0
    chances /= chances.sum(axis=1, keepdims=True)
    weights = np.r_[1, 1, 1, rng.integers(3, size=20)] * 1.0
    found = from_probabilities(chances, targets, weights[None])
    for level in range(3):
        arguments = {"y_true": targets == level, "y_score": chances[:, level], "sample_weight": weights}
        assert found["roc_area"][0, level] == pytest.approx(reference.roc_auc_score(**arguments))
        assert found["pr_area"][0, level] == pytest.approx(reference.average_precision_score(**arguments))
    assert found["log_loss"][0] == pytest.approx(reference.log_loss(targets, chances, sample_weight=weights))


def test_calibration_error_and_an_absent_level():
    found = from_probabilities(np.tile([0.85, 0.15, 0], (4, 1)), np.array([0, 0, 1, 1]), np.ones((1, 4)))
    assert found["calibration_error"][0] == pytest.approx(0.35)
    assert found["brier"][0] == pytest.approx((2 * 0.15**2 + 2 * 0.85**2) / 2)
    assert np.isnan(found["roc_area"][0, 2])


def test_calibration_undoes_class_weights_and_overconfidence():
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([6, 1.5, 0.5], 3000)
    targets = (rng.random((3000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    raw = truth**1.5 * [1, 4, 12]
    raw /= raw.sum(axis=1, keepdims=True)
    mended = calibrated(raw, fit_calibration(raw, targets, np.arange(3000), truth.mean(axis=0)))
    assert np.abs(mended - truth).mean() < 0.015 < 0.1 < np.abs(raw - truth).mean()


def test_holm_matches_a_case_worked_by_hand():
    assert holm([0.04, 0.01, 0.6, 0.035, 0.7]) == pytest.approx([0.14, 0.05, 1, 0.14, 1])


def test_the_positive_predictive_value_follows_bayes():
    (row,) = screening(np.array([[90, 10], [20, 80]]), ["low", "high"], 0.01)
    assert (row.sensitivity, row.specificity) == (0.8, 0.9)
    assert row.positive_predictive_value == pytest.approx(0.008 / (0.008 + 0.099))
