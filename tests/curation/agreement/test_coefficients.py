"""The coefficients against published values and against other libraries."""

import json
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from curate.curation.agreement import coefficients, groups
from curate.curation.agreement.scale import Scale

CASES = [
    json.loads(line) for line in Path(__file__).with_name("worked_examples.jsonl").read_text().splitlines()
]
LEVELS = [0, 1, 2, 5, 9]
SCALES = ["nominal", "ordinal", "interval", "ratio"]


def grids(*, raters=(2, 5), blanks=True):
    cell = st.sampled_from([*LEVELS, None] if blanks else LEVELS)
    rows = st.integers(*raters).map(lambda n: st.lists(cell, min_size=n, max_size=n))
    return rows.flatmap(lambda row: st.lists(row, min_size=3, max_size=25))


def package(grid, level):
    """The package's alpha, or None where it has none."""
    data = np.array(grid, dtype=float).T
    paired = data[:, (~np.isnan(data)).sum(axis=0) > 1]
    if len(np.unique(paired[~np.isnan(paired)])) < 2:
        return None
    return krippendorff.alpha(data, value_domain=LEVELS, level_of_measurement=level)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_worked_examples(measure, case):
    grid = [["|".join(cell) if isinstance(cell, list) else cell for cell in row] for row in case["ratings"]]
    found = {}
    for name, (expected, tolerance) in case["expected"].items():
        level = name.removeprefix("alpha_") if name.startswith("alpha_") else "ordinal"
        found[level] = found.get(level) or measure(grid, case["categories"], level)
        assert found[level].coefficients[name].value == approx(expected, abs=tolerance), name
    assert found


@given(grids(), st.sampled_from(SCALES))
def test_alpha_is_the_packages_for_the_group_each_pair_and_without_each_rater(measure, grid, level):
    assume(package(grid, level) is not None)
    found = measure(grid, LEVELS, level)

    def among(names):
        return approx(package([[row[int(name[1:])] for name in names] for row in grid], level))

    assert found.alpha.value == approx(package(grid, level), abs=1e-12)
    for group in (*found.pairs, *found.growing_groups):
        assert group.coefficients["alpha"].value == among(group.raters)
    for rater in found.raters:
        assert rater.alpha_without.value == among([r.rater for r in found.raters if r is not rater])


@given(grids(), st.sampled_from(SCALES), st.randoms(use_true_random=False))
def test_weights_give_the_alpha_of_a_resample(grid, level, random):
    drawn = random.choices(range(len(grid)), k=len(grid))
    expected = package([grid[at] for at in drawn], level)
    counts = np.array([[row.count(value) for value in LEVELS] for row in grid], dtype=float)
    statistic = coefficients.alpha(counts, Scale(level, tuple(map(str, LEVELS)), 5), level)
    value = statistic.value(np.bincount(drawn, minlength=len(grid)))
    assert np.isnan(value) if expected is None else value == approx(expected)


@given(grids(raters=(2, 2)))
@settings(max_examples=20)
def test_cohens_kappas_are_scikit_learns(measure, grid):
    both = np.array([row for row in grid if None not in row])
    assume(len(np.unique(both)) > 1)
    found = measure(grid, LEVELS, "ordinal").coefficients
    for name, weights in (("", None), ("_linear", "linear"), ("_quadratic", "quadratic")):
        expected = cohen_kappa_score(*both.T, labels=LEVELS, weights=weights)
        assert found[f"cohen_kappa{name}"].value == approx(expected)


@given(grids(blanks=False))
@settings(max_examples=20)
def test_fleiss_kappa_is_statsmodels(measure, grid):
    assume(len(np.unique(grid)) > 1)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(grid)[0])
    assert measure(grid, LEVELS).coefficients["fleiss_kappa"].value == approx(expected)


@given(grids(), st.sampled_from(SCALES), st.integers(0, 99))
@settings(max_examples=15)
def test_the_order_of_rows_changes_nothing_and_intervals_hold_their_values(measure, long, grid, level, seed):
    assume(any(sum(cell is not None for cell in row) > 1 for row in grid))
    ratings = long(grid, author=[f"a{at // 2}" for at in range(len(grid))])
    found = measure(ratings, LEVELS, level)
    assert measure(ratings.sample(frac=1, random_state=seed), LEVELS, level) == found
    for one in found.coefficients.values():
        assert one.reason if one.value is None else one.low <= one.value <= one.high <= 1


def test_a_table_too_large_for_the_package_gets_the_same_alpha(measure, monkeypatch):
    grid = np.random.default_rng(0).choice(LEVELS, (40, 3)).tolist()
    monkeypatch.setattr(groups, "_PACKAGE_CELLS", 0)
    assert measure(grid, LEVELS, "ordinal").alpha.value == approx(package(grid, "ordinal"), abs=1e-12)


def test_many_answers_do_not_overflow_the_numbering_of_patterns(measure):
    rng = np.random.default_rng(0)
    grid = rng.integers(0, 90, (150, 1)) + rng.integers(0, 3, (150, 3))
    expected = krippendorff.alpha(grid.T, level_of_measurement="interval")
    assert measure(grid.tolist(), range(92), "interval").alpha.value == approx(expected)
