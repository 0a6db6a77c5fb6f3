import numpy as np
import pytest
from pytest import approx
from scipy import stats

from curate.curation.agreement import AgreementSettings, coefficients
from curate.curation.agreement.bootstrap import critical_value, estimate
from curate.curation.agreement.scale import Scale

SCALE = Scale("ordinal", tuple("abcd"), 4)
SHARES = [0.55, 0.25, 0.13, 0.07]


def study(rng, authors, posts):
    """Three raters' answers. An author's posts share their level and their difficulty."""
    author = np.repeat(np.arange(authors), rng.integers(1, 2 * posts, authors))
    usual = rng.choice(4, authors, p=SHARES)[author]
    truth = np.where(rng.random(len(author)) < 0.5, usual, rng.choice(4, len(author), p=SHARES))[:, None]
    slips = rng.random((len(author), 3)) < rng.beta(2, 6, authors)[author, None]
    return author, np.clip(truth + slips * rng.choice([-2, -1, -1, 1, 1, 2], slips.shape), 0, 3)


def statistics(grid):
    """A pattern for each of the 64 ways to rate an item, and each item's."""
    answers = np.eye(4)[np.indices((4, 4, 4)).reshape(3, -1)]
    counts = answers.sum(axis=0)
    return grid @ [16, 4, 1], {
        "ordinal": coefficients.alpha(counts, SCALE, "ordinal"),
        "nominal": coefficients.alpha(counts, SCALE, "nominal"),
        "cohen": coefficients.cohen_kappa(answers[0], answers[1], SCALE, "linear"),
        "fleiss": coefficients.fleiss_kappa(counts, SCALE, "nominal"),
        "ac1": coefficients.gwet_ac(counts, SCALE, "nominal"),
    }


@pytest.mark.parametrize(("authors", "posts"), [(150, 1), (25, 8)])
def test_the_interval_covers_the_true_value_92_to_97_times_in_100(authors, posts):
    rng, runs = np.random.default_rng(0), 600
    pattern, measured = statistics(study(rng, 400_000 // posts, posts)[1])
    truth = {name: one.value(np.bincount(pattern, minlength=64)) for name, one in measured.items()}
    covered = dict.fromkeys(truth, 0)
    for seed in range(runs):
        author, grid = study(rng, authors, posts)
        settings = AgreementSettings(seed=seed, resamples=500)
        for name, one in estimate(
            measured, grid @ [16, 4, 1], author if posts > 1 else None, settings
        ).items():
            covered[name] += one.low <= truth[name] <= one.high
    assert all(0.92 <= times / runs <= 0.97 for times in covered.values()), covered


def test_copies_of_an_authors_post_add_no_certainty(measure, long):
    grid = study(np.random.default_rng(1), 60, 1)[1].tolist()
    once = measure(grid, range(4), resamples=2000).alpha
    copied = measure(long(grid * 9, author=[f"a{at}" for at in range(60)] * 9), range(4), resamples=2000)
    naive = measure(grid * 9, range(4), resamples=2000)
    assert (copied.resampled, naive.resampled) == ("authors", "items")
    assert copied.alpha.high - copied.alpha.low == approx(once.high - once.low, rel=0.15)
    assert naive.alpha.high - naive.alpha.low == approx((once.high - once.low) / 3, rel=0.15)
    pair, naive_pair = (found.pairs[0].coefficients["cohen_kappa"] for found in (copied, naive))
    assert pair.high - pair.low > 2 * (naive_pair.high - naive_pair.low)


def test_perfect_agreement_on_a_few_items_proves_little(measure):
    few, many = (measure([[0, 0], [1, 1]] * n, [0, 1]).alpha for n in (5, 500))
    assert few.value == many.value == 1
    assert few.low < 0.5 and 0.99 < many.low < 1


def test_a_handful_of_authors_rules_nothing_out(measure, long):
    grid = study(np.random.default_rng(1), 90, 1)[1].tolist()
    alpha = measure(long(grid, author=["a", "b", "c"] * 30), range(4)).alpha
    assert (alpha.low, alpha.high) == (-1, 1) and "5 authors" in alpha.reason


def test_the_seed_decides_the_interval_alone(measure):
    grid = study(np.random.default_rng(2), 80, 1)[1].tolist()
    one, same, other = (measure(grid, range(4), seed=seed).alpha for seed in (1, 1, 2))
    assert one == same and one.value == other.value and one.low != other.low


def test_the_planned_items_do_narrow_the_interval(measure):
    rng = np.random.default_rng(3)
    more = measure(study(rng, 200, 1)[1].tolist(), range(4), resamples=1000, width=0.06).more_items
    after = measure(study(rng, 200 + more, 1)[1].tolist(), range(4), resamples=1000).alpha
    assert after.high - after.low == approx(0.06, rel=0.15)


@pytest.mark.parametrize("units", [5, 10, 25, 1000])
def test_the_critical_value_is_students(units):
    assert critical_value(units) == approx(stats.t.ppf(0.975, units - 1), rel=0.005)
