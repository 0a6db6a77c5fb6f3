import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.simulation import simulate_ideation, simulate_regions
from curate.modeling import Protocol
from curate.modeling.catalogue import make_task
from curate.modeling.studies.ideation.constructs import picked
from curate.modeling.studies.ideation.events import permutation_p
from curate.modeling.studies.ideation.model import balanced_groups
from curate.modeling.studies.ideation.peaks import daily_scores, odds_ratios
from curate.modeling.studies.ideation.regions import rate_ratio, read_rates
from curate.schemas import CurateError, TableOptions


@pytest.fixture(scope="module")
def study(example):
    return example("ideation")


def test_the_gap_before_an_event_and_the_week_after_one(frozen):
    days = [0, 8.9, 9.5, 10, 16.9, 17, 28.9, 29.5, 30, 31, 0, 5]
    start = pd.Timestamp("2020-01-01", tz="UTC")
    posts = pd.DataFrame(
        {"id": map(str, range(12)), "author": ["a"] * 10 + ["b"] * 2, "text": map(str, days)}
    )
    posts["group"] = ["case"] * 10 + ["Control"] * 2
    posts["created_at"] = start + pd.to_timedelta(days, unit="D")
    posts["anchor_at"] = start + pd.to_timedelta([10] * 4 + [30] * 6 + [5] * 2, unit="D")
    task, release = make_task("ideation"), frozen(posts)

    def read(examples):
        return [[examples.corpus.texts[row] for row in rows] for rows in examples.rows]

    assert read(task.examples(release)) == [["0", "8.9"], ["17", "28.9"], ["0"]]
    assert read(task.inputs(release.posts, ("control", "case"))) == [["17", "28.9"], ["0"]]


def test_splits_by_month_and_by_date(study):
    task = make_task("ideation")
    examples = task.examples(study["release"])
    table = examples.table.assign(y=examples.y, month=examples.table["latest"].dt.strftime("%Y-%m"))
    table["side"] = np.where(table.index.isin(task.splits(examples, Protocol(folds=2))[0].test), 1, -1)
    assert table.groupby(["month", "y"])["side"].sum().abs().max() <= 2

    (split,) = make_task("ideation", {"split": "date", "date": "2018-12-01"}).splits(examples, Protocol())
    anchors = table["anchor"]
    assert anchors[split.train].max() < pd.Timestamp("2018-12-01", tz="UTC") <= anchors[split.test].min()
    assert not set(table["key"][split.train]) & set(table["key"][split.test])
    with pytest.raises(CurateError, match="without cases or controls"):
        make_task("ideation", {"split": "date", "date": "2001-01-01"}).splits(examples, Protocol())


def test_a_query_picks_by_sentiment(authors):
    corpus = authors(
        ["hopeless and awful", "hopelessly in love, wonderful", "wonderful", "awful", "bus"]
    ).corpus
    assert [side.tolist() for side in picked(corpus, np.arange(5), "hopelessness")] == [[0], [2]]


def test_each_forest_has_every_case_and_controls_take_turns():
    targets = np.array([1] * 3 + [0] * 28)
    groups = balanced_groups(targets, 10, np.random.default_rng(0))
    assert all(sorted(group[targets[group] == 1]) == [0, 1, 2] and len(group) == 6 for group in groups)
    assert set(np.concatenate(groups)) == set(range(31))


def test_the_permutation_test_moves_whole_authors():
    # Of the six ways to pick two of four authors, one scores as well, however many events each has.
    truth, authors = np.repeat([False, True], 20), np.repeat(range(4), 10)
    assert permutation_p(truth, np.arange(40.0), authors, 0) == pytest.approx(1 / 6, abs=0.015)


def test_peaks_by_hand():
    leads = np.array([1.5, 2.5, 3.5, 4.5, *range(10, 20)])
    days = daily_scores(leads, np.array([0.9, 0.9, 0.9, 0.1, *[0.2] * 9, 0.7]), 4)
    assert [days[name][0] for name in ("threshold", "frequency", "peak", "mean")] == pytest.approx(
        [0.25, 0.75, 1, 0.7]
    )
    assert np.isnan(days["peak"][[4, 12]]).all()  # An empty window, and too little history.
    peaks = np.array([[1, 1, 0, 0, np.nan], [1, 0, 1, 0, 0]])
    assert odds_ratios(peaks, 2, np.ones((1, 2))) == pytest.approx(3.5 * 4.5 / (1.5 * 1.5))


@given(st.integers(0, 1000), st.integers(1, 100))
def test_a_day_depends_on_no_later_post(seed, day):
    rng = np.random.default_rng(seed)
    leads, scores = rng.uniform(1, 200, 300), rng.random(300)
    one, other = (daily_scores(leads, s, 7) for s in (scores, np.where(leads < day, 1.0, scores)))
    for name in one:
        np.testing.assert_allclose(one[name][day - 1 :], other[name][day - 1 :])


def test_the_rate_ratio():
    scores = np.array([0.0, 0, 0, 1, 1, 1])
    assert rate_ratio(scores, np.array([9.0, 10, 11, 19, 20, 21]), np.ones(6))[0] == pytest.approx(2)
    rng = np.random.default_rng(0)
    scores, people = rng.normal(size=400), rng.integers(1e5, 1e6, 400)
    deaths = rng.poisson(people * 1e-4 * np.exp(0.2 * scores + rng.normal(0, 0.2, 400)))
    reference = sm.GLM(deaths, sm.add_constant(scores), sm.families.Poisson(), exposure=people).fit(
        cov_type="HC0"
    )
    ratio, low, high, _ = rate_ratio(scores, deaths / people, people * 1.0)
    assert ratio == pytest.approx(np.exp(reference.params[1]))
    assert np.log(high / low) == pytest.approx(np.ptp(reference.conf_int()[1]), rel=0.05)


def test_rates_as_an_office_publishes_them(tmp_path):
    (path := tmp_path / "rates.csv").write_text(
        'County;Deaths;Population\n01001;20;"200,000"\nB;Suppressed;900\n'
    )
    rates = read_rates(path, TableOptions())
    assert rates["place"].tolist() == ["1001", "b"]
    assert rates["rate"].tolist() == pytest.approx([10, np.nan], nan_ok=True)
    path.write_text("region,rate\nA,1\na,2\n")
    with pytest.raises(CurateError, match="each region once"):
        read_rates(path, TableOptions())


@pytest.mark.studies
def test_events_and_peaks_find_what_was_planted(study):
    found = study["found"]["events"].tables["comparisons"].set_index("comparison")
    assert (
        found.loc[["saiph", "without sentiment"], "auc_low"].min() > 0.6 and found.loc["saiph", "p"] < 0.001
    )
    assert found.loc["attempt or plan against ideation", "auc"] > 0.7
    odds = study["found"]["peaks"].tables["odds"].set_index(["group", "span", "lead"])
    assert odds.loc[("case", 7, 6), "odds_low"] > 2 > odds.loc[("control", 7, 6), "odds_low"]
    assert odds.loc[("case", 7, 6), "odds"] > odds.loc[("case", 7, 80), "odds"]


@pytest.mark.studies
def test_a_null_cohort_shows_nothing(frozen, analyse):
    null = frozen(simulate_ideation(authors=60, posts=60, effect=0)).path
    found = analyse("events", null, "--folds", 2)["comparisons"].set_index("comparison")
    assert found.loc["saiph", "p"] > 0.05
    odds = analyse("peaks", null, "--folds", 2)["odds"].set_index(["group", "span", "lead"])
    assert odds.loc[("case", 7, 6), "odds_low"] < 1 < odds.loc[("case", 7, 6), "odds_high"]


@pytest.mark.studies
def test_regions_finds_only_a_planted_link_and_suppresses_small_cells(study, frozen, analyse, tmp_path):
    planted = study["found"]["regions"].tables["tests"].iloc[0]
    assert planted["tau"] > 0.3 and planted["tau_p"] < 0.01 and planted["ratio_low"] > 1
    posts, rates = simulate_regions(regions=20, authors=20, effect=0)
    rates.loc[1, "deaths"] = 9
    rates.to_csv(tmp_path / "rates.csv", index=False)
    release = frozen(posts[posts["author"] > "invented_00010"])
    null = analyse("regions", release.path, "--run", study["run"].path, "--rates", tmp_path / "rates.csv")
    assert (
        null["tests"]["tau_p"][0] > 0.05
        and null["tests"]["ratio_low"][0] < 1 < null["tests"]["ratio_high"][0]
    )
    assert set(rates["region"]) - set(null["regions"]["region"]) == {"region 1", "region 2"}


def test_constructs_against_statements(study, analyse, tmp_path):
    rows = [
        "Lonely,I am so lonely,1",
        "lonely,lonely and sad,yes",
        "lonely,a lovely day,0",
        "lonely,I am happy,0",
    ]
    (tmp_path / "scales.csv").write_text("\n".join(["Scale,Statement,Label", *rows]))
    arguments = ("--statements", tmp_path / "scales.csv", "--html", tmp_path / "page.html")
    tables = analyse("constructs", study["release"].path, *arguments)
    assert len(tables["held_out"]) == 9 and tables["held_out"][["network", "svm"]].min(axis=None) > 0.9
    assert tables["scales"].query("construct == 'loneliness'")["auc"].tolist() == [1, 1]
