import numpy as np
import pandas as pd
import pytest

from curate.modeling.catalogue import make_task
from curate.modeling.tasks.choose import choose_task
from curate.modeling.tasks.scale import Scale, ScaleSettings
from curate.schemas import CurateError, load_scheme

HISTORY = [
    ("2019-06-30", "attempt"),  # Just outside the six months before 1 January.
    ("2019-07-01", "indicator"),
    ("2019-12-01", "indicator"),
    ("2020-01-01", "indicator"),
    ("2020-01-20", "ideation"),
    ("2020-02-01", "behavior"),  # The last instant of the month after 1 January.
    ("2020-02-02", None),
    ("2020-05-01", "attempt"),
]


def history(rows=HISTORY):
    return pd.DataFrame(rows, columns=["created_at", "suicidality"]).assign(author="a")


def test_timelines_match_a_case_worked_by_hand(make_release):
    examples = make_task("future").examples(make_release(history()))
    assert [rows.tolist() for rows in examples.rows] == [[0, 1, 2], [1, 2, 3], [2, 3, 4]]
    assert [examples.levels[y] for y in examples.y] == ["indicator", "behavior", "behavior"]
    assert examples.ages()[1].tolist() == [184, 31, 0]
    assert +examples.counts == {
        "windows left out, having fewer than 3 posts": 2,
        "windows left out, having no later label on the scale": 1,
        "windows left out, having no later post": 2,
        "timelines with some later posts unlabelled": 1,
    }


def test_posts_of_one_instant_are_never_each_others_future(make_release):
    rows = [("2020-01-01", "indicator")] * 3 + [("2020-01-01", "attempt"), ("2020-01-02", "ideation")]
    examples = make_task("future").examples(make_release(history(rows)))
    assert (examples.sizes.tolist(), examples.y.tolist()) == ([4], [1])


@pytest.mark.parametrize(("observe", "forecast"), [(1, 3), (6, 1), (12, 12)])
def test_no_input_comes_after_the_cut_off_and_no_target_before(simulated, observe, forecast):
    examples = make_task("future", {"observe": observe, "forecast": forecast}).examples(simulated)
    places = {level: place for place, level in enumerate(examples.levels)}
    posts = simulated.posts.set_index("id").assign(risk=simulated.values("post", "suicidality").map(places))
    ids = examples.corpus.posts["id"]
    assert len(examples) > 20 and len(ids) == len(set(examples.flat_rows))
    assert examples.post_labels.risk.tolist() == posts["risk"][ids].tolist()
    for rows, target, (author, _, cutoff) in zip(
        examples.rows, examples.y, examples.table.values, strict=True
    ):
        own = posts[posts["author"] == author]
        times = own["created_at"]
        assert (
            own.index[times.between(cutoff - pd.DateOffset(months=observe), cutoff)].tolist()
            == ids[rows].tolist()
        )
        later = times.between(cutoff, cutoff + pd.DateOffset(months=forecast), inclusive="right")
        assert own["risk"][later].max() == target


@pytest.mark.parametrize(
    ("scheme", "count", "levels"),
    [
        ("bipolar", 4, ("indicator", "ideation", "behavior", "attempt")),
        ("bipolar", 3, ("indicator", "ideation", "behavior+attempt")),
        ("bipolar", 2, ("indicator", "ideation+behavior+attempt")),
        ("cssrs", 4, ("supportive+indicator", "ideation", "behavior", "attempt")),
        ("cssrs", 2, ("supportive+indicator", "ideation+behavior+attempt")),
        ("cssrs-screener", 2, ("0", "1+2+3+4+5+6")),
    ],
)
def test_levels_merge(scheme, count, levels):
    assert Scale.of(load_scheme(scheme), ScaleSettings(levels=count)).levels == levels


POSTS = {
    "author": ["a", "a", "b", "b", "b", "c", None],
    "severity": ["attempt", None, "supportive", "ideation", "uninformative", "uninformative", "behavior"],
    "throwaway": [True, True, False, False, False, False, None],
}


def test_an_author_takes_their_own_label_or_else_their_highest_posts(make_release):
    examples = make_task("user").examples(make_release(POSTS, "cssrs", authors={"a": "indicator"}))
    assert examples.table["key"].tolist() == ["a", "b"]
    assert [examples.levels[y] for y in examples.y] == ["indicator", "ideation"]
    assert examples.counts["authors left out, having no label on the scale"] == 1


def test_gaurs_ablation_drops_posts_and_accounts_and_warns_of_the_leak(make_release):
    release = make_release(POSTS, "cssrs")
    dropped = make_task("user", {"drop": "both"}).examples(release)
    assert dropped.sizes.tolist() == [2, 1]
    assert "Gold labels" in dropped.warnings[0]
    for accounts, author in (("throwaway", "a"), ("regular", "b")):
        assert make_task("user", {"accounts": accounts}).examples(release).table["key"].tolist() == [author]


def test_a_post_off_the_scale_is_no_target(make_release):
    examples = make_task("post").examples(make_release(POSTS, "cssrs"))
    assert sorted(examples.levels[y] for y in examples.y) == ["attempt", "behavior", "ideation", "supportive"]


def test_symptoms_are_one_column_a_level_and_missing_is_not_absent(make_release):
    table = {
        "suicidality": ["ideation"] * 3,
        "mood": ["manic", None, "other"],
        "somatic": ["somatic|psychosis", "", None],
    }
    labels = make_task("post").examples(make_release(table)).post_labels
    nan = np.nan
    expected = [[0, 1, 0, 0, 0, 0, 1, 1], [nan] * 6 + [0, 0], [0, 0, 0, 0, 0, 1, nan, nan]]
    np.testing.assert_array_equal(labels.symptoms, expected)


def test_the_release_decides_the_task(make_release, simulated):
    assert choose_task(simulated) == "future"
    assert choose_task(make_release(POSTS, "cssrs", authors={"a": "indicator"})) == "user"
    assert choose_task(make_release(POSTS, "cssrs")) == "post"
    assert choose_task(make_release(POSTS, "cssrs"), ["levels", "drop"]) == "user"


def test_a_task_says_what_the_release_lacks(make_release):
    with pytest.raises(CurateError, match="time of each post"):
        make_task("future").examples(make_release(POSTS, "cssrs"))
    with pytest.raises(CurateError, match="author column"):
        make_task("user").examples(make_release({"severity": ["attempt"]}, "cssrs"))
    with pytest.raises(CurateError, match="only 5 levels"):
        make_task("post", {"levels": 6}).examples(make_release(POSTS, "cssrs"))
