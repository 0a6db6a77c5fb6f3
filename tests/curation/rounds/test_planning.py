import json
from collections import Counter
from itertools import combinations
from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.curation.rounds import (
    Selection,
    final_labels,
    find_round,
    plan_round,
    round_assignments,
    round_ratings,
)
from curate.curation.rounds.allocation import Dealer, spread
from curate.curation.rounds.form import build_form
from curate.curation.study import Study
from curate.schemas import CurateError, Scheme


def post(number):
    return f"post-{number:016x}"


def items(study, plan, unit="post"):
    work = round_assignments(study, plan.name)
    return set(work.loc[work["unit"] == unit, "item"])


@given(st.integers(2, 9), st.data())
def test_loads_are_level_and_every_pair_meets(people, data):
    overlap = data.draw(st.integers(2, people))
    dealt = Dealer(people, np.random.default_rng(0)).deal(
        data.draw(st.integers(people * (people - 1), 400)), overlap
    )
    assert all(len(set(row)) == overlap for row in dealt.tolist())
    assert np.ptp(np.bincount(dealt.ravel(), minlength=people)) <= 1
    met = Counter(pair for row in dealt.tolist() for pair in combinations(sorted(row), 2))
    assert len(met) == people * (people - 1) // 2
    assert max(met.values()) <= 1.5 * min(met.values()) + 2


@given(st.integers(1, 30), st.integers(0, 200))
def test_severe_items_stand_apart(severe, spare):
    marks = np.arange(2 * severe + spare) < severe
    places = np.flatnonzero(marks[spread(marks, np.random.default_rng(0))])
    assert (np.diff(places) >= len(marks) // severe).all()


def test_a_main_round_gives_every_post_and_author_to_two_people_and_repeats_by_seed(small_study):
    one, other = small_study(posts=30), small_study(posts=30)
    plan_round(one, seed=4), plan_round(other, seed=4)
    work = round_assignments(one)
    assert work.groupby("item")["rater"].nunique().tolist() == [2] * 40
    assert work.drop(columns="task").equals(round_assignments(other).drop(columns="task"))
    with pytest.raises(CurateError, match="nothing to put in this round"):
        plan_round(one)
    assert len(items(one, plan_round(one, Selection(again=True)))) == 30


def test_a_fractional_overlap_doubles_that_share(small_study):
    study = small_study(posts=50)
    plan_round(study, Selection(ask="posts"), overlap=1.2)
    work = round_assignments(study)
    assert work.groupby("item").size().value_counts().to_dict() == {1: 40, 2: 10}
    assert work.groupby("rater").size().tolist() == [20, 20, 20]


def test_samples_of_posts_strata_and_whole_authors(small_study):
    study = small_study(posts=120)
    plan = plan_round(study, Selection(sample=20, stratify="community"), kind="calibration")
    chosen = study.posts().set_index("id").loc[list(items(study, plan))]
    assert chosen["community"].value_counts().to_dict() == {"garden": 15, "kitchen": 5}
    assert not items(study, plan, "author") and plan.overlap == 3
    whole = plan_round(study, Selection(authors=4))
    posts = study.posts()
    assert items(study, whole) == set(posts.loc[posts["author"].isin(items(study, whole, "author")), "id"])
    assert len(items(study, whole)) == 12
    rest = plan_round(study, Selection(unlabelled=True))
    assert items(study, rest) == set(posts["id"]) - items(study, plan) - items(study, whole)


def test_experts_validate_authors_whom_the_team_has_labelled(small_study):
    study = small_study(posts=120, experts=["dee", "eve"])
    main = plan_round(study, Selection(authors=30))
    expert = plan_round(study, kind="expert")
    assert len(items(study, expert, "author")) == 25 and items(study, expert) <= items(study, main)
    assert round_assignments(study, expert.name).groupby("rater").size().to_dict() == {"dee": 100, "eve": 100}


def test_lists_and_candidates(small_study, curate, tmp_path):
    study = small_study()
    study.add_posts(study.posts().assign(candidate=[True, False, False] * 4))
    assert items(study, plan_round(study, Selection(candidates=True))) == {post(n) for n in (0, 3, 6, 9)}
    (tmp_path / "list.csv").write_text(f"id\n{post(1)}\n{post(2)}\n")
    plan = json.loads(
        curate("round", "--items", tmp_path / "list.csv", "--json", "--study", study.root).stdout
    )
    assert plan["items"] == {"posts": 2, "authors": 1}


def predictions(risky):
    chance = np.array(risky)
    label = np.where(chance > 0.5, "attempt", "indicator")
    ids = [post(number) for number in range(len(chance))]
    return pd.DataFrame({"id": ids, "label": label, "p_indicator": 1 - chance, "p_attempt": chance})


def test_predictions_rank_and_are_hidden_unless_asked_for(small_study, answer):
    study, model = small_study(posts=5), predictions([0.1, 0.45, 0.9, 0.6, 0.8])
    hidden = plan_round(study, Selection(sample=2, rank="uncertain"), predictions=model)
    shown = plan_round(study, Selection(sample=2, rank="severe"), predictions=model, suggest=True)
    assert items(study, hidden) == {post(1), post(3)} and items(study, shown) == {post(2), post(4)}
    assert "$note" not in hidden.forms["post"] and "$note_suicidality" in shown.forms["post"]
    answer(study)
    suggested = round_ratings(study).dropna(subset="suggested")
    assert set(zip(suggested["round"], suggested["suggested"], strict=True)) == {(shown.name, "attempt")}


def test_a_post_that_the_model_could_not_read_is_not_its_most_uncertain(small_study):
    study, model = small_study(posts=3), predictions([0.1, 0.45, 0.9])
    model.loc[0, ["label", "p_indicator", "p_attempt"]] = None
    assert items(study, plan_round(study, Selection(sample=1, rank="uncertain"), predictions=model)) == {
        post(1)
    }


def test_predictions_may_repeat_but_not_conflict_or_leave_the_range(small_study):
    study, model = small_study(posts=3), predictions([0.1, 0.45, 0.9])
    top = Selection(sample=1, rank="severe")
    for wrong, message in [
        (pd.concat([model, predictions([0.95])]), "a second prediction"),
        (model.assign(p_attempt=[10, 45, 90]), "from 0 to 1"),
    ]:
        with pytest.raises(CurateError, match=message):
            plan_round(study, top, predictions=wrong)
    assert items(study, plan_round(study, top, predictions=pd.concat([model, model]))) == {post(2)}


def test_severe_posts_are_shared_evenly_and_never_adjacent(small_study):
    study = small_study(posts=60)
    plan_round(study, Selection(ask="posts"), predictions=predictions([0.9] * 15 + [0.1] * 45))
    for _, queue in round_assignments(study).groupby("rater"):
        assert queue["severe"].sum() == 10 and np.diff(np.flatnonzero(queue["severe"])).min() == 4


def test_gold_goes_to_everyone_and_settles_only_its_own_question(small_study, answer):
    study = small_study()
    plan_round(study, Selection(sample=4), gold=pd.DataFrame({"item": [post(7)], "suicidality": ["Attempt"]}))
    assert set(round_assignments(study).query("item == @post(7)")["rater"]) == {"ana", "ben", "chi"}
    answer(study)
    assert round_ratings(study)["gold"].dropna().tolist() == ["attempt"] * 3
    labels = final_labels(study).query("item == @post(7)").set_index("question")
    assert labels.loc["suicidality", ["value", "method"]].tolist() == ["attempt", "gold"]
    assert labels.loc["mood", "method"] == "unanimous"


def test_settled_posts_serve_as_gold_and_keep_their_labels(small_study, answer):
    study = small_study()
    plan_round(study, Selection(sample=4))
    answer(study)
    before = final_labels(study)
    plan_round(study, Selection(sample=2), gold=3)
    answer(study, lambda task: {"mood": "manic"})
    assert round_ratings(study, "main-2").dropna(subset="gold")["item"].nunique() == 3
    assert len(final_labels(study).merge(before)) == len(before)


def test_the_scheme_and_codebook_are_frozen_with_the_round(small_study):
    study = small_study()
    first = plan_round(study, Selection(sample=2))
    scheme = study.root / "scheme.toml"
    scheme.write_text(scheme.read_text().replace("Anger, impatience", "Rage"))
    study = Study.open(study.root)
    second = plan_round(study, Selection(sample=2))
    assert find_round(study, "MAIN-1") == first and "Anger" in first.forms["post"]
    assert "Rage" in second.forms["post"] and second.codebook_version != first.codebook_version


def test_the_form_gives_every_choice_its_own_key_and_keeps_a_schemes_words_as_text():
    levels = [{"name": "<b>$text", "hotkey": "i"}, {"name": "b & c"}]
    scheme = Scheme(name="own", questions=[{"name": "flags", "prompt": "Costs $5?", "levels": levels}])
    form = fromstring(build_form(scheme, "post"))
    choices = form.findall(".//Choice")
    assert len({choice.get("hotkey") for choice in choices} - {None}) == len(choices) == 4
    assert choices[0].get("alias") == "<b>$text" and "$" not in choices[0].get("value")
    assert {tag.tag for tag in form.iter()} <= {
        "View",
        "Style",
        "Header",
        "Text",
        "Collapse",
        "Panel",
        "Choices",
        "Choice",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--overlap 4", "from 1 to 3"),
        ("--overlap nan", "from 1 to 3"),
        ("--raters zoe", "nobody called 'zoe'"),
        ("--sample 2 --authors 2", "not both"),
        ("--sample 2 --stratify colour", "no column 'colour'"),
        ("--sample 2 --rank severe", "--predictions"),
        ("--suggest", "--predictions"),
        ("--gold 3", "too few"),
        ("--name ../up", "Name the round"),
        ("--candidates", "curate cohort"),
        ("--kind adjudication", "no dispute"),
        ("--kind adjudication --sample 3", "takes the disputes"),
    ],
)
def test_a_bad_plan_is_refused_and_leaves_nothing(small_study, curate, arguments, message):
    study = small_study()
    assert message in curate("round", *arguments.split(), "--study", study.root, fails=True).stderr
    assert round_assignments(study).empty
