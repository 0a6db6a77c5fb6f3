import json

import numpy as np
import pandas as pd
import pytest

from curate.curation.rounds import (
    Selection,
    drop_posts,
    dropped_posts,
    final_labels,
    flagged_posts,
    keep_posts,
    mend_post,
    plan_adjudication,
    plan_round,
    read_sheet,
    round_assignments,
    settle_by_vote,
    unsettled,
    write_sheet,
)
from curate.curation.rounds.dawid_skene import posteriors
from curate.curation.study import Study
from curate.curation.tables import read_table, write_table
from curate.schemas import CurateError

POSTS = [f"post-{number:016x}" for number in range(4)]
MOODS = {  # Of ana, ben and chi: agreed, a majority, a tie, and a majority for an advert.
    POSTS[0]: ["manic", "manic", "manic"],
    POSTS[1]: ["manic", "anxiety", "anxiety"],
    POSTS[2]: ["manic", "anxiety", "other"],
    POSTS[3]: [None, None, "other"],
}


@pytest.fixture
def study(small_study, answer):
    study = small_study(
        posts=4, texts={1: "=1+1 is all I managed today.", 2: "Saw Quillon Marsh, then QUILLON rang."}
    )
    plan_round(study, Selection(ask="posts"), overlap=3)

    def vote(task):
        mood = MOODS[task.item]["abc".index(task.rater[0])]
        return {"mood": mood} if mood else {"_flags": "off_topic", "mood": "", "suicidality": ""}

    answer(study, vote)
    return study


def moods(study):
    labels = final_labels(study).query("question == 'mood'")
    return {POSTS.index(row.item): (row.value, row.method) for row in labels.itertuples()}


def test_only_unanimous_labels_settle_themselves(study):
    assert moods(study) == {0: ("manic", "unanimous")}
    assert unsettled(study).groupby("item").size().tolist() == [1, 1, 3] and not dropped_posts(study)


def test_a_majority_never_breaks_a_tie_and_lapses_when_a_vote_changes(study, answer, curate):
    done = json.loads(curate("adjudicate", "--method", "majority", "--json", "--study", study.root).stdout)
    assert (done["voted"], done["tied"]) == (4, 1)
    assert moods(study) == {0: ("manic", "unanimous"), 1: ("anxiety", "majority")}
    assert dropped_posts(study) == {POSTS[3]: "off topic"}
    answer(
        study,
        lambda task: {"mood": "manic"} if (task.item, task.rater) == (POSTS[1], "ben") else None,
        states=["done"],
    )
    assert 1 not in moods(study)


def test_an_adjudicator_settles_disputes_and_their_ruling_stands(study, answer):
    plan = plan_adjudication(study)
    assert (
        set(round_assignments(study, plan.name)["item"]) == set(POSTS[1:])
        and plan_adjudication(study) is None
    )
    answer(study, lambda task: "skip" if task.item == POSTS[3] else {"mood": "depressed", "suicidality": ""})
    assert moods(study) == {
        0: ("manic", "unanimous"),
        1: ("depressed", "adjudicated"),
        2: ("depressed", "adjudicated"),
    }
    assert plan_adjudication(study) is None  # The one expert has skipped what is left.
    answer(
        study,
        lambda task: {"mood": "manic"} if task.item == POSTS[1] else None,
        round="main-1",
        states=["done"],
    )
    assert moods(study)[1] == ("depressed", "adjudicated")


def test_expert_validation_and_superseded_calibration_do_not_vote(small_study, answer):
    study = small_study(posts=1)
    for kind, mood, final in (
        ("calibration", "anxiety", "anxiety"),
        ("main", "manic", "manic"),
        ("expert", "other", "manic"),
    ):
        plan_round(study, kind=kind)
        answer(study, lambda task, mood=mood: {"mood": mood})
        assert moods(study) == {0: (final, "unanimous")}


def test_a_level_that_left_the_scheme_is_no_longer_a_label(study):
    scheme = study.root / "scheme.toml"
    scheme.write_text(scheme.read_text().replace('name = "manic"', 'name = "elated"'))
    assert 0 not in moods(Study.open(study.root))


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_a_sheet_goes_out_without_names_and_comes_back(study, tmp_path, suffix):
    path = tmp_path / f"disputes{suffix}"
    plan_adjudication(study)
    assert write_sheet(study, path) == 5
    sheet = read_table(path).sort_values(["item", "question"])
    assert sheet["votes"].iloc[0] == "anxiety ×2, manic ×1" and "ben" not in sheet.to_csv()
    assert sheet["text"].iloc[0] == ("'" if suffix == ".csv" else "") + "=1+1 is all I managed today."
    write_table(sheet.assign(final=["Anxious", "manik", None, None, None]), path)
    with pytest.raises(CurateError, match="nearest is 'manic'"):
        read_sheet(study, path)
    write_table(sheet.assign(final=["Anxious", None, "Off topic", None, None]), path)
    assert [read_sheet(study, path), read_sheet(study, path)] == [2, 0]
    assert moods(study) == {0: ("manic", "unanimous"), 1: ("anxiety", "discussed")}
    assert dropped_posts(study) == {POSTS[3]: "off topic"}
    assert round_assignments(study).query("state == 'planned'")["item"].tolist() == [POSTS[2]]
    with pytest.raises(CurateError, match="may hold decisions"):
        write_sheet(study, path)


def test_dawid_skene_trusts_the_careful_rater():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=1500)
    said = {
        name: np.where(rng.random(1500) < care, truth, rng.integers(3, size=1500))
        for name, care in zip("abcd", (0.95, 0.45, 0.45, 0.45), strict=True)
    }
    votes = pd.DataFrame(said).reset_index(names="item").melt("item", var_name="rater")
    majority = pd.DataFrame(said).mode(axis=1)[0]
    assert (posteriors(votes).idxmax(axis=1) == truth).mean() > (majority == truth).mean() + 0.05


def test_dawid_skene_leaves_an_even_split(small_study, answer):
    study = small_study(posts=1, annotators=["ana", "ben"])
    plan_round(study)
    answer(study, lambda task: {"mood": "manic"} if task.rater == "ana" else {})
    assert (settle_by_vote(study, "dawid-skene").tied, moods(study)) == (1, {})


def flag(study, answer, item):
    answer(
        study,
        lambda task: {"_flags": "identifier"} if task.item == item else None,
        states=["done", "planned"],
    )


def test_a_flag_stays_open_until_the_post_is_mended_and_reopens_if_that_is_undone(study, answer, curate):
    raw = study.posts()
    flag(study, answer, POSTS[2])
    assert curate("round", "flags", "--study", study.root).stdout.split() == [POSTS[2]]
    assert "Quillon" in curate("round", "show", POSTS[2], "--study", study.root).stdout
    with pytest.raises(CurateError, match="Term 1") as refusal:
        mend_post(study, POSTS[2], ["Quill"])
    assert "Quill" not in str(refusal.value)
    curate("round", "mend", POSTS[2], "--mask", "quillon", "--mask", "Quillon  Marsh", "--study", study.root)
    assert study.posts()["text"][2] == "Saw [REMOVED], then [REMOVED] rang." and not flagged_posts(study)
    assert b"uillon" not in study.ledger_path.read_bytes()
    study.add_posts(raw)
    assert flagged_posts(study) == [POSTS[2]]


def test_a_flag_on_an_author_covers_their_posts_until_each_is_dealt_with(study, answer):
    plan_round(study, Selection(ask="authors"))
    flag(study, answer, "author-0000000000000000")
    assert flagged_posts(study) == POSTS[:3]
    drop_posts(study, [POSTS[2]])
    keep_posts(study, ["author-0000000000000000"])
    assert not flagged_posts(study) and dropped_posts(study) == {POSTS[2]: "coordinator"}
    assert POSTS[2] not in {*final_labels(study)["item"], *unsettled(study)["item"]}


def test_keeping_a_post_voids_the_verdict_that_it_is_off_topic(study):
    settle_by_vote(study, "majority")
    keep_posts(study, [POSTS[3]])
    assert not dropped_posts(study) and moods(study)[3] == ("other", "single")
