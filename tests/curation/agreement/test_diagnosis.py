"""Planted faults are found, and a sound team is accused of none."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score

from curate.curation.agreement import AgreementSettings, measure_agreement
from curate.curation.predictions import Predictions
from curate.schemas import CurateError, load_scheme

TIMES = pd.date_range("2024-01-01", periods=400, freq="h", tz="UTC")


@pytest.fixture
def team():
    """The true levels of 400 items, and four raters who each slip once in ten."""
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4, 400)
    return truth, np.where(rng.random((400, 4)) < 0.1, rng.integers(0, 4, (400, 4)), truth[:, None])


def labels_of(truth):
    return pd.DataFrame({"item": [f"i{at:05}" for at in range(len(truth))], "question": "q", "value": truth})


def test_a_sound_team_has_nobody_named(measure, long, team):
    found = measure(long(team[1], rated_at=TIMES), range(4), "ordinal")
    assert not any("r0" in line for line in found.advice)


def test_a_rater_who_rates_high(measure, team):
    grid = team[1]
    grid[::2, 2] = np.minimum(grid[::2, 2] + 2, 3)
    found = measure(grid, range(4), "ordinal")
    rater = found.raters[2]
    assert rater.bias.value == approx((grid[:, 2] - grid[:, [0, 1, 3]].mean(axis=1)).mean())
    assert rater.favours == "3" and rater.alpha_without.value > found.alpha.high
    assert any("r02 rates 0.6" in line and "Without r02" in line for line in found.advice)


def test_a_severe_batch_is_no_bias(measure):
    found = measure([[3, 3, None]] * 20 + [[None, 0, 0]] * 20, range(4), "ordinal")
    assert [rater.bias.value for rater in found.raters] == [0, 0, 0]


def test_a_rater_who_tires(measure, long, team):
    grid = team[1]
    grid[200:, 1] = 0
    found = measure(long(grid, rated_at=TIMES), range(4))
    assert (
        found.raters[1].drift.high < -0.4
        and found.raters[1].timeline[0] > 0.8 > 0.4 > found.raters[1].timeline[3]
    )
    assert any("Check in with r01" in line for line in found.advice)
    assert measure(long(grid, rated_at=TIMES[::-1]), range(4)).raters[1].drift.low > 0.4
    assert "no times" in measure(grid, range(4)).raters[1].drift.reason


def test_gold_that_is_mixed_in_scores_raters_and_does_not_flatter_alpha(measure, long, team):
    truth, grid = team
    grid[:40] = truth[:40, None]
    grid[:20, 3] = (truth[:20] + 1) % 4
    found = measure(long(grid, gold=[*map(str, truth[:40]), *[None] * 360]), range(4))
    accuracy = found.raters[3].gold_accuracy
    assert (accuracy.value, accuracy.low, accuracy.high) == approx((0.5, 0.3520, 0.6480), abs=1e-4)
    assert found.alpha == measure(grid[40:], range(4)).alpha
    assert any("gold items with r03" in line for line in found.advice)


def test_confused_levels_point_to_the_codebook(long):
    grid = [["indicator"] * 2] * 20 + [["ideation", "behavior"]] * 9 + [["attempt"] * 2] * 10
    grid += [["ideation"] * 2, ["behavior"] * 2, ["indicator", "attempt"]]
    found = measure_agreement(long(grid).assign(question="suicidality"), load_scheme("bipolar"))
    found = found.questions["suicidality"]
    worst = found.confusions[0]
    assert (worst.levels, worst.items, worst.share) == (("ideation", "behavior"), 9, 0.9)
    assert worst.sections == ("suicidality > ideation", "suicidality > behavior")
    assert [level.specific.value for level in found.levels] == approx([40 / 41, 2 / 11, 2 / 11, 20 / 21])
    assert (found.disputed[0].item, found.disputed[0].votes) == ("i00041", {"indicator": 1, "attempt": 1})


def test_off_scale_answers_stay_out_of_the_order_and_units_stay_apart(long):
    grid = [["supportive"] * 2, ["ideation", "attempt"], ["indicator"] * 2, ["attempt"] * 2]
    posts = long([*grid, ["uninformative", "supportive"], ["uninformative"] * 2]).assign(unit="post")
    ratings = pd.concat([posts, long(grid).assign(unit="author")]).assign(question="severity")
    found = measure_agreement(ratings, load_scheme("cssrs")).questions
    of_posts, of_authors = found["severity"].coefficients, found["author_severity"].coefficients
    for name in ("alpha", "cohen_kappa_linear"):
        assert of_posts[name].value == approx(of_authors[name].value)
    assert of_posts["percent_agreement"].value == approx(4 / 6)
    assert "On 1 item(s) another rater chose a level" in found["severity"].notes[0]
    assert [len(one.levels) for one in found.values()] == [6, 5]


def test_a_growing_group_starts_from_the_best_rater(measure, team):
    truth, grid = team
    grid[:, 1] = truth
    found = measure(grid, range(4))
    assert [group.raters for group in found.growing_groups] == [
        ("r01", "r00"),
        ("r01", "r00", "r02"),
        ("r01", "r00", "r02", "r03"),
    ]
    assert found.growing_groups[-1].coefficients["alpha"] == found.alpha


def test_experts_against_the_final_labels(measure, long, team):
    truth, grid = team
    given = {"final": labels_of(truth[:300])}
    found = measure(long(grid[:, :2]).assign(role="expert"), range(4), given=given)
    kappas = {pair.raters: pair.coefficients["cohen_kappa"].value for pair in found.validation.pairs}
    assert kappas["(team)", "r01"] == approx(cohen_kappa_score(truth[:300], grid[:300, 1]))
    assert found.validation.alpha.value == approx(
        measure(np.c_[truth, grid[:, :2]][:300], range(4)).alpha.value
    )
    assert "100 of the experts' items have no label" in found.notes[0]
    alone = measure(grid[:, :1], range(4), given=given, experts=["r00"])
    assert alone.alpha == alone.validation.alpha


def test_without_final_labels_the_majority_stands_in_and_a_tie_is_left_out(measure):
    found = measure([[0, 0, 0], [1, 1, 1], [1, 0, 1], [0, 1, 1]], range(2), experts=["r00"]).validation
    assert (found.items, found.pairs[0].coefficients["percent_agreement"].value) == (3, approx(2 / 3))


def test_the_change_from_the_round_before(measure, long, team):
    before = team[1].copy()
    before[::2, :2] = 0
    found = measure(team[1], range(4), given={"previous": long(before)})
    assert found.change.previous == measure(before, range(4)).alpha
    assert found.change.difference.value == approx(found.alpha.value - found.change.previous.value)
    assert 0 < found.change.difference.low < found.change.difference.value < found.change.difference.high


def test_planted_label_errors_are_the_suspects(measure, team, tmp_path):
    truth, grid = team
    p = np.eye(4)[truth] * 0.8 + 0.05
    p[10] = np.roll([0.24, 0.28, 0.24, 0.24], truth[10])  # wrong, but with no confidence
    table = pd.DataFrame(p, columns=[f"p_{level}" for level in range(4)])
    table.assign(id=labels_of(truth)["item"], label=p.argmax(axis=1)).to_csv(tmp_path / "p.csv", index=False)
    wrong = truth.copy()
    wrong[:3] = (wrong[:3] + 2) % 4
    given = {"final": labels_of(wrong), "predictions": Predictions.read(tmp_path / "p.csv")}
    found = measure(grid, range(4), given=given).suspects
    assert (found.checked, found.found) == (400, 3)
    assert [(one.item, one.predicted) for one in found.items] == [
        (f"i{n:05}", str(truth[n])) for n in range(3)
    ]

    elsewhere = Predictions(given["predictions"].probabilities.rename(index=str.upper))
    with pytest.raises(CurateError, match="under the same ids"):
        measure(grid, range(4), given={"predictions": elsewhere})


def test_a_question_with_no_overlap_is_undefined_beside_the_others(long):
    ratings = pd.concat(
        [long([["manic", "other"]] * 2).assign(question="mood"), long([["NOS"]]).assign(question="diagnosis")]
    )
    found = measure_agreement(ratings, load_scheme("bipolar"), AgreementSettings(resamples=100))
    assert "No item has two ratings" in found.questions["diagnosis"].alpha.reason
    assert [line.split(":")[0] for line in found.shortfalls(-1)] == ["diagnosis"]
