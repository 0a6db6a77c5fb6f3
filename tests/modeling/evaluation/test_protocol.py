from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.held_out import HeldOut, cross_validate, run_split
from curate.modeling.evaluation.paired import paired_tests
from curate.modeling.evaluation.scores import score, score_symptoms
from curate.modeling.evaluation.splits import Protocol, Split
from curate.modeling.examples import Corpus, Examples
from curate.modeling.models import base
from curate.schemas import CurateError

PROTOCOL = Protocol(resamples=300)


def examples_of(authors, targets, levels=("a", "b", "c")):
    table = pd.DataFrame({"key": authors, "cluster": authors, "cutoff": pd.NaT})
    corpus = Corpus(pd.DataFrame({"text": ["x"] * len(table), "created_at": pd.NaT}))
    return Examples(corpus, table, list(np.arange(len(table))[:, None]), levels, np.asarray(targets))


def answers(examples, labels, **details):
    everyone = np.arange(len(examples))
    chances = np.eye(len(examples.levels))[labels]
    return [
        HeldOut(
            Split(everyone[:0], everyone), np.asarray(labels), chances, np.zeros((0, 2)), 0, {}, **details
        )
    ]


@given(st.integers(0, 10_000), st.integers(10, 60))
def test_folds_test_each_example_once_and_never_divide_an_author(seed, count):
    rng = np.random.default_rng(seed)
    authors = np.repeat(np.arange(count), rng.geometric(0.3, count))
    examples = examples_of(authors, rng.choice(3, len(authors), p=[0.85, 0.13, 0.02]))
    protocol = Protocol(seed=seed)
    splits = protocol.folds_of(examples)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(authors)))
    for split in splits:
        parts = [*protocol.hold_back(examples.take(split.train)), examples.take(split.test)]
        owners = [set(part.table["key"]) for part in parts]
        assert all(owners)
        assert sum(map(len, owners)) == count


def test_folds_are_stratified_and_repeats_differ():
    examples = examples_of(np.arange(200), np.repeat([0, 1, 2], [150, 40, 10]))
    splits = Protocol(repeats=2).folds_of(examples)
    assert all(np.bincount(examples.y[split.test]).tolist() == [30, 8, 2] for split in splits)
    assert len(np.intersect1d(splits[0].test, splits[5].test)) < 20


def test_a_tasks_own_split_may_not_divide_an_author():
    examples = examples_of([0, 1, 2, 2], [0, 1, 0, 1])
    with pytest.raises(CurateError, match="both sides"):
        run_split(Recipe.parse("majority"), examples, Split(np.arange(3), np.array([3])), PROTOCOL)


class SpySettings(base.Settings):
    answer: int = 0


def test_a_model_and_its_search_see_no_test_author_and_no_label_when_predicting(simulated):
    examples = make_task("future").examples(simulated)
    split, seen = PROTOCOL.folds_of(examples)[0], set()

    class Spy(base.Model):
        Settings = SpySettings
        stops_early = True

        def fit(self, train, validation):
            assert not set(train.table["cluster"]) & set(validation.table["cluster"])
            for part in (train, validation):
                labelled = (part.post_labels.risk >= 0) | ~np.isnan(part.post_labels.symptoms).all(axis=1)
                seen.update(part.table["key"], part.corpus.posts["author"][labelled])

        def predict(self, examples):
            assert examples.targets is None and examples.post_labels is None
            return np.eye(4)[[self.settings.answer] * len(examples)]

    result = run_split(
        Recipe("spy", Spy, SpySettings()), examples, split, PROTOCOL, {"answer": ["3", "0", "2"]}
    )
    assert seen == set(examples.table["key"][split.train])
    assert result.chosen == {"answer": 0}


def test_repeating_an_authors_examples_does_not_narrow_the_interval():
    rng = np.random.default_rng(0)
    targets, labels = rng.integers(3, size=(2, 80))
    once, tenfold = (examples_of(np.repeat(np.arange(80), n), np.repeat(targets, n)) for n in (1, 10))
    first = score(once, answers(once, labels), PROTOCOL).metrics["accuracy"]
    assert first == score(tenfold, answers(tenfold, np.repeat(labels, 10)), PROTOCOL).metrics["accuracy"]
    assert first.high - first.low == pytest.approx(
        3.92 * np.sqrt(first.value * (1 - first.value) / 80), rel=0.2
    )


def test_areas_are_taken_within_folds(simulated):
    examples = make_task("future").examples(simulated)
    results = cross_validate(Recipe.parse("majority"), examples, PROTOCOL.folds_of(examples), PROTOCOL)
    assert score(examples, results, PROTOCOL).metrics["roc_auc"].value == pytest.approx(0.5)


def test_a_post_in_many_timelines_is_scored_once(make_release):
    table = {"author": ["a"] * 2, "suicidality": ["ideation"] * 2, "mood": ["depressed", "manic"]}
    examples = make_task("user").examples(make_release(table))
    examples = replace(examples.take(np.zeros(3, int)), rows=[np.array([0]), np.array([0]), np.array([0, 1])])
    results = answers(examples, [1, 1, 1], symptoms=np.eye(6)[[0, 0, 0, 0]])
    scores = score_symptoms(examples, results, PROTOCOL)
    assert scores.levels["depressed"]["precision"].value == scores.metrics["weighted_recall"].value == 0.5


def test_the_paired_test_counts_authors_and_is_corrected():
    # One model is right, and the other wrong, for 6 authors: p = 2 / 2**6, however many examples each has.
    examples = examples_of(np.repeat(np.arange(12), 20), np.tile([0, 1], 120), ("a", "b"))
    wrong = np.where(examples.clusters < 6, 1 - examples.y, examples.y)
    results = {
        name: answers(examples, y)
        for name, y in (("right", examples.y), ("wrong", wrong), ("twin", examples.y))
    }
    first, second = paired_tests(examples, results, [("right", "wrong"), ("right", "twin")], PROTOCOL)[:2]
    assert (first.difference, first.p) == pytest.approx((1, 2 / 64), abs=0.006)
    assert first.corrected_p == pytest.approx(2 * first.p)
    assert (second.difference, second.corrected_p, second.beats) == (0, 1, False)


def test_the_highest_past_floor_is_the_highest_past_label(simulated):
    examples = make_task("future").examples(simulated)
    (result,) = cross_validate(
        Recipe.parse("highest_past"), examples, PROTOCOL.folds_of(examples)[:1], PROTOCOL
    )
    assert result.labels.tolist() == [
        examples.post_labels.risk[examples.rows[at]].max() for at in result.split.test
    ]
