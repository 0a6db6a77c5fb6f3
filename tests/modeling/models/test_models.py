import numpy as np
import pytest
import safetensors.numpy
import torch
from sklearn.linear_model import Ridge as ReferenceRidge

from curate.modeling.catalogue import Recipe, make_task
from curate.modeling.evaluation.splits import Protocol
from curate.modeling.models import c_cnn
from curate.modeling.models.logistic import apply_logistic, fit_logistic
from curate.modeling.models.neural.layers import BiLstm
from curate.modeling.models.neural.model import _oversampled
from curate.modeling.models.ridge import Ridge, apply_ordinal, fit_ordinal
from curate.schemas import CurateError

NAMES = [
    *(
        "lee",
        "lee/paper",
        "lee/no-bilstm",
        "sdm",
        "sdm/word-lstm",
        "c-cnn",
        "sismo",
        "statenet",
        "uos",
        "tvarm",
    ),
    *("hybrid", "linear", "tfidf", "post_count", "majority"),
]


@pytest.fixture(scope="module")
def examples(simulated):
    return make_task("future").examples(simulated)


def small(name):
    recipe = Recipe.parse(name)
    return recipe.changed(
        {k: v for k, v in {"epochs": 1, "hidden": 8, "filters": 8}.items() if recipe.accepts(k)}
    )


def fitted(name, examples, seed=0):
    model = small(name).new(examples.levels, seed)
    model.fit(*Protocol().hold_back(examples))
    return model


@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_gives_the_same_answer_alone_as_padded_in_a_batch(examples, name):
    model = fitted(name, examples)
    together = model.predict(examples.blind())
    assert together.shape == (len(examples), 4)
    assert together.sum(axis=1) == pytest.approx(1, abs=1e-5)

    restored = small(name).new(examples.levels, 1)
    arrays = {key: np.ascontiguousarray(value) for key, value in model.state.items()}
    restored.state = safetensors.numpy.load(safetensors.numpy.save(arrays))
    for at in (examples.sizes.argmin(), np.argsort(examples.sizes)[40]):
        assert restored.predict(examples.take(np.array([at])).blind())[0] == pytest.approx(
            together[at], abs=1e-5
        )


def test_the_seed_decides_the_fit(examples):
    first, again, other = (fitted("lee", examples, seed).predict(examples) for seed in (0, 0, 1))
    assert (first == again).all()
    assert not np.allclose(first, other)


def test_lee_gives_each_label_its_training_share_and_never_an_unseen_one(examples):
    train, validation = Protocol().hold_back(examples.take(np.flatnonzero(examples.y < 3)))
    model = small("lee").new(examples.levels, 0)
    model.fit(train, validation)
    assert np.bincount(model.decide(model.predict(train))).tolist() == np.bincount(train.y).tolist()
    assert model.decide(np.eye(4)[[0, 3]]).tolist() == [0, 2]


def test_a_long_timeline_keeps_its_newest_posts(examples):
    model = small("lee").changed({"max_posts": 2}).new(examples.levels, 0)
    model.fit(*Protocol().hold_back(examples))
    longest = examples.take(np.array([examples.sizes.argmax()]))
    attention = model.details(longest.blind()).attention
    assert not attention[:-2].any()
    assert attention[-2:].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "learnt"),
    [
        ("lee", 8),
        ("lee/no-somatic", 6),
        ("lee/no-moods", 2),
        ("lee/single-task", 0),
        ("uos", 8),
        ("tvarm", 0),
    ],
)
def test_ablations_remove_their_symptoms(examples, name, learnt):
    symptoms = fitted(name, examples).details(examples.blind()).symptoms
    assert (0 if symptoms is None else (~np.isnan(symptoms[0])).sum()) == learnt


@pytest.mark.parametrize(("shared", "informs"), [(True, True), (False, False)])
def test_symptom_labels_change_the_forecast_only_through_shared_weights(examples, shared, informs):
    forecasts = []
    for without in ("mood", "somatic"):
        settings = {"shared": shared, "without": without, "uncertainty": False, "dropout": 0}
        model = small("lee").changed(settings).new(examples.levels, 0)
        model.fit(*Protocol().hold_back(examples))
        forecasts.append(model.predict(examples))
    assert (np.abs(forecasts[0] - forecasts[1]).max() > 1e-4) == informs


def test_the_bilstm_matches_pytorchs_packed_one():
    torch.manual_seed(0)
    ours, theirs = BiLstm(3, 4, layers=2), torch.nn.LSTM(3, 4, 2, batch_first=True, bidirectional=True)
    for suffix, side in (("", ours.forwards), ("_reverse", ours.backwards)):
        for depth, layer in enumerate(side):
            layer.load_state_dict(
                {n: getattr(theirs, f"{n[:-1]}{depth}{suffix}") for n in layer.state_dict()}
            )
    rows, lengths = torch.randn(3, 5, 3), torch.tensor([5, 3, 1])
    mask, rnn = torch.arange(5) < lengths[:, None], torch.nn.utils.rnn
    expected, _ = rnn.pad_packed_sequence(theirs(rnn.pack_padded_sequence(rows, lengths, True))[0], True)
    torch.testing.assert_close(ours(rows, mask)[mask], expected[mask])


def test_the_quick_convolution_has_the_plain_ones_values_and_gradients():
    torch.manual_seed(0)
    convolution, table = torch.nn.Conv1d(6, 5, 3), torch.cat([torch.zeros(1, 6), torch.randn(9, 6)])
    words = torch.tensor([[1, 2, 3, 4, 2, 9], [5, 6, 0, 0, 0, 0]])
    plain = convolution(torch.nn.functional.pad(table[words].transpose(1, 2), (0, 2)))
    plain = plain.masked_fill((words == 0)[:, None], -torch.inf).amax(dim=2)
    quick = c_cnn.Network.pooled(convolution, words, words > 0, table)
    torch.testing.assert_close(quick, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(out.sum(), convolution.weight) for out in (quick, plain))
    )


def test_oversampling_evens_the_levels_and_loses_no_example():
    targets = np.repeat([0, 1, 3], [9, 3, 1])
    drawn = _oversampled(targets, np.random.default_rng(0))
    assert (np.bincount(targets[drawn]).tolist(), set(drawn)) == ([9, 9, 0, 9], set(range(13)))


@pytest.mark.parametrize("width", [4, 60])
def test_ridges_held_out_predictions_match_refitting_without_each_author(width):
    rng = np.random.default_rng(0)
    features, outputs, clusters = (
        rng.normal(size=(30, width)),
        rng.normal(size=(30, 2)),
        rng.integers(15, size=30),
    )
    features -= features.mean(axis=0)
    found = Ridge(features, clusters).held_out(outputs, 3.0)
    for left in (clusters == cluster for cluster in set(clusters)):
        expected = ReferenceRidge(3.0).fit(features[~left], outputs[~left]).predict(features[left])
        assert found[left] == pytest.approx(expected)


def test_the_ordinal_head_is_sure_with_signal_and_gives_the_shares_without():
    rng = np.random.default_rng(0)
    targets, noise = rng.choice(3, 600, p=[0.6, 0.3, 0.1]), rng.normal(size=(600, 200))
    signal = targets[:, None] + rng.normal(0, 0.3, (600, 5))

    def held_out(*blocks):
        state = fit_ordinal([block[:300] for block in blocks], targets[:300], np.arange(300), 3)
        return apply_ordinal(state, [block[300:] for block in blocks])

    assert (held_out(signal, noise).argmax(axis=1) == targets[300:]).mean() > 0.93
    assert np.abs(held_out(noise) - [0.6, 0.3, 0.1]).mean() < 0.05


@pytest.mark.parametrize("seen", [[1], [0, 2], [0, 1, 3]])
def test_logistic_weights_have_a_column_for_a_level_that_training_lacks(seen):
    targets = np.repeat(seen, 10)
    chances = apply_logistic(fit_logistic(np.eye(4)[targets], targets, 4), np.eye(4)[targets])
    assert chances.argmax(axis=1).tolist() == targets.tolist()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("le", {}, "Choose from: reader"),
        ("lee/papr", {}, "paper, single-task"),
        ("lee", {"hiden": 3}, "Its settings are: .*hidden"),
        ("lee", {"dropout": "2"}, "dropout: Input should be less than 1"),
    ],
)
def test_a_wrong_name_lists_the_right_ones(name, settings, message):
    with pytest.raises(CurateError, match=message):
        Recipe.parse(name, settings)
