import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.duration.survfunc import survdiff

from curate.curation.simulation import simulate, simulate_silences
from curate.modeling.studies.contrasts import contrast
from curate.modeling.studies.lee.survival import kaplan_meier, log_rank, silences


@pytest.fixture(scope="module")
def study(example):
    return example("lee")


def test_contrast_by_hand():
    # Both variances are 55/6, and the means differ by 3.
    row = contrast(pd.DataFrame({"x": [*range(4, 14), *range(1, 11)]}), np.arange(20) < 10).iloc[0]
    assert row["g"] == pytest.approx(3 / np.sqrt(55 / 6) * 68 / 71)
    assert row["t"] == pytest.approx(3 / np.sqrt(11 / 6))
    reference = stats.mannwhitneyu(range(4, 14), range(1, 11), use_continuity=False, method="asymptotic")
    assert row["p"] == pytest.approx(reference.pvalue)


def test_a_small_group_gets_no_figures():
    assert contrast(pd.DataFrame({"x": range(30)}), np.arange(30) < 9).iloc[0, 1:].isna().all()


def test_silences_and_censoring_by_hand():
    start = pd.Timestamp("2020-01-01", tz="UTC")
    days = {"returns": [0, 10, 300, 390], "steady": [100, 250, 390], "recent": [300], "gone": [20, 50]}
    posts = pd.Series(days).explode().astype(int).rename_axis("author").reset_index(name="day")
    posts["created_at"] = start + pd.to_timedelta(posts["day"], unit="D")
    found = silences(posts, 180, start + pd.Timedelta(days=400))
    assert dict(zip(found.index, found.to_numpy().tolist(), strict=True)) == {
        "returns": [190, True],
        "steady": [300, False],
        "recent": [100, False],
        "gone": [210, True],
    }


def test_kaplan_meier_by_hand():
    curve = kaplan_meier(pd.Series([1, 2, 2, 3, 4]), pd.Series([True, True, False, True, False]))
    assert curve["share"].tolist() == pytest.approx([0.8, 0.6, 0.3, 0.3])
    bands = stats.ecdf(stats.CensoredData([1, 2, 3], right=[2, 4])).sf.confidence_interval(method="log-log")
    assert curve["low"].tolist() == pytest.approx(bands.low.probabilities)
    assert curve["high"].tolist() == pytest.approx(bands.high.probabilities)


def test_log_rank_matches_statsmodels():
    rng = np.random.default_rng(0)
    days, event, group = rng.integers(1, 20, 90), rng.random(90) < 0.7, rng.integers(3, size=90)
    chi2, freedom, p, _ = log_rank(*map(pd.Series, (days, event, group)))
    assert (chi2, p) == pytest.approx(survdiff(days, event, group)) and freedom == 2


@pytest.mark.studies
def test_groups_finds_the_planted_symptoms(study):
    measures = study["groups"].tables["measures"].set_index("measure")
    assert measures.loc["mood: depressed", "g"] > 0.5 > 0 > measures.loc["mood: manic", "g"]
    assert measures.loc["mood: depressed", "q"] < 0.001
    assert sum(map(int, re.findall(r"(\d+) (?:authors are )?at", study["groups"].report.summary))) <= 300


@pytest.mark.studies
def test_groups_finds_nothing_in_a_null_cohort(frozen, analyse):
    null = simulate(authors=300, posts=3000, words=20, symptom_effect=0, author_effect=0)
    assert analyse("groups", frozen(null.posts, null.labels).path)["measures"]["q"].min() > 0.05


@pytest.mark.studies
@pytest.mark.parametrize("effect", [1, 0])
def test_survival_finds_only_a_planted_hazard(frozen, analyse, effect):
    tables = analyse("survival", frozen(simulate_silences(effect=effect)).path)
    assert (tables["log_rank"]["p"][0] < 0.05) == bool(effect)
    if effect:
        assert tables["groups"].set_index("group")["median_days"].idxmin() == "BD-II"


def test_survival_names_the_event_and_hides_a_small_group(frozen, curate, tmp_path):
    posts = simulate_silences(authors=60)
    posts.loc[posts["author"] == "invented_00001", "group"] = "Rare"
    curate("analyse", "survival", frozen(posts).path, "-o", tmp_path / "out")
    written = re.sub(r'src="[^"]+"', "", "".join(file.read_text() for file in (tmp_path / "out").iterdir()))
    assert "180 days without a post" in written
    assert not re.search("Rare|invented_|death|dead|died", written)


def test_groups_takes_a_liwc_file_and_never_replaces_it(study, analyse, curate, tmp_path):
    (dic := tmp_path / "own.dic").write_text("%\n1\tself\n%\ni\t1\n")
    measures = analyse("groups", study["release"].path, "--liwc", dic)["measures"]
    assert measures.loc[measures["family"] == "words", "measure"].tolist() == ["self"]
    for target in (dic, study["release"].path / "manifest.json"):
        refusal = curate(
            "analyse", "groups", study["release"].path, "--liwc", dic, "--html", target, fails=True
        )
        assert "also an input" in refusal.output


def test_groups_that_differ_in_letter_case_are_one(frozen, analyse):
    posts = simulate_silences(authors=60)
    posts["group"] = posts["group"].mask(posts["author"] > "invented_00030", posts["group"].str.lower() + " ")
    assert analyse("survival", frozen(posts).path)["groups"]["authors"].sum() == 60
    assert analyse("survival", frozen(posts).path)["log_rank"]["df"][0] == 2
