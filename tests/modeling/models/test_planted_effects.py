import numpy as np
import pytest

from curate.modeling.catalogue import Recipe
from curate.modeling.evaluation.held_out import cross_validate
from curate.modeling.evaluation.scores import score
from curate.modeling.evaluation.splits import Protocol, Split

PROTOCOL = Protocol(resamples=100)
QUICK = {"batch_size": 64, "learning_rate": 0.02, "epochs": 12, "dropout": 0}


def area(name, examples, splits, **settings):
    results = cross_validate(Recipe.parse(name, QUICK | settings), examples, splits, PROTOCOL)
    return score(examples, results, PROTOCOL).metrics["roc_auc"].value, results


@pytest.fixture
def recent_depression(timelines):
    """Everyone posts twice while depressed and then twice while well. Risk is high if the first two are recent.

    The order and the content are alike in both groups, so only a model that sees time can tell them apart.
    """
    rng = np.random.default_rng(0)
    targets = np.arange(500) % 2
    moods = np.tile([0, 0, 4, 4], (500, 1))
    ages = np.array([[150.0, 120, 3, 0], [12, 8, 3, 0]])[targets] * rng.uniform(0.7, 1.2, (500, 1))
    return timelines(np.eye(6)[moods] + rng.normal(0, 0.2, (500, 4, 6)), ages, targets, moods=moods)


@pytest.mark.parametrize(
    "form", [{}, {"shared": False, "hidden": 8}], ids=["default", "the paper's equations"]
)
def test_recent_symptoms_are_found_with_the_time_gate_and_lost_without(recent_depression, form):
    splits = PROTOCOL.folds_of(recent_depression)[:1]
    assert area("lee", recent_depression, splits, **form)[0] > 0.95
    assert 0.35 < area("lee/no-gate", recent_depression, splits, **form)[0] < 0.65


def test_the_gate_tells_a_recent_symptom_from_a_recent_post(timelines):
    rng = np.random.default_rng(1)
    moods = rng.choice([0, 1, 4], (900, 5))
    ages = -np.sort(-rng.exponential(50, (900, 5)), axis=1)
    targets = ((moods == 0) & (ages < 25)).any(axis=1)
    examples = timelines(np.eye(6)[moods] + rng.normal(0, 0.2, (900, 5, 6)), ages, targets, moods=moods)
    splits = PROTOCOL.folds_of(examples)[:1]
    assert area("lee", examples, splits)[0] > area("lee/no-gate", examples, splits)[0] + 0.04


def test_where_only_identity_predicts_the_label_the_score_is_chance(timelines):
    rng = np.random.default_rng(0)
    authors = np.repeat(np.arange(120), 5)
    vectors = rng.normal(size=(120, 1, 48))[authors] + rng.normal(0, 0.1, (600, 3, 48))
    examples = timelines(vectors, np.tile([9.0, 4, 0], (600, 1)), (authors % 2), authors)
    assert 0.35 < area("lee", examples, PROTOCOL.folds_of(examples))[0] < 0.65

    # The same model does learn the authors by heart, as folds that shared them would have shown.
    unguarded = timelines(vectors, np.tile([9.0, 4, 0], (600, 1)), (authors % 2))
    held = np.arange(600) % 5 == 0
    assert area("lee", unguarded, [Split(np.flatnonzero(~held), np.flatnonzero(held))])[0] > 0.9
