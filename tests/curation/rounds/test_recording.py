import json
import zipfile

import pandas as pd
import pytest

from curate.curation.ledger import open_ledger
from curate.curation.rounds import (
    Selection,
    final_labels,
    plan_round,
    pull_files,
    reassign,
    record_ratings,
    round_assignments,
    round_ratings,
    study_status,
    unsettled,
)
from curate.schemas import CurateError, TableOptions

FIRST = "post-0000000000000000"


@pytest.fixture
def study(small_study):
    study = small_study(posts=6)
    plan_round(study, Selection(ask="posts"))
    return study


def stored(study):
    with open_ledger(study) as ledger:
        return ledger.rows("SELECT count(*) FROM responses")[0][0]


def test_a_revision_replaces_the_rating_and_keeps_the_old_one(study, answer, tmp_path):
    assert answer(study).answers == 12
    assert (
        answer(
            study, lambda task: {"mood": "manic"} if task.rater == "ana" else None, states=["done"]
        ).revisions
        == 4
    )
    # The older export, pulled again, changes nothing.
    assert pull_files(study, [tmp_path / "export-0.json"]).known == 12
    moods = round_ratings(study).query("question == 'mood'")
    assert moods.groupby("rater")["value"].agg(set).to_dict() == {
        "ana": {"manic"},
        "ben": {"other"},
        "chi": {"other"},
    }
    assert stored(study) == 16


def test_a_skip_goes_to_someone_else_once(study, answer):
    def skip_first(task):
        return "skip" if task.item == FIRST else {}

    pulled = answer(study, skip_first)
    assert (pulled.skips, pulled.reassigned) == (2, 1)
    assert set(unsettled(study)["reason"]) == {"waiting"}
    assert answer(study, skip_first).reassigned == 0
    assert round_assignments(study).query("item == @FIRST")["rater"].sort_values().tolist() == [
        "ana",
        "ben",
        "chi",
    ]
    assert set(unsettled(study)["reason"]) == {"no votes"} and FIRST not in set(round_ratings(study)["item"])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"editor": 2}, "edited by someone else"),
        ({"mood": ""}, "no answer to mood"),
        ({"mood": "manic|other"}, "not an answer to mood"),
    ],
)
def test_faulty_work_is_set_aside_and_asked_for_again(study, answer, fault, reason):
    assert answer(study, lambda task: fault if task.rater == "ana" else {}).set_aside == {reason: 4}
    assert "ana" not in set(round_ratings(study)["rater"])
    assert round_assignments(study).query("state == 'planned'")["rater"].tolist() == ["ana"] * 4
    answer(study)
    assert unsettled(study).empty


def test_an_unknown_label_in_a_file_records_nothing_until_it_is_mapped(study, answer, tmp_path):
    with pytest.raises(CurateError, match="--map 'manik=manic'"):
        answer(study, lambda task: {"mood": "manik"} if task.item == FIRST else {})
    assert stored(study) == 0
    pull_files(study, [tmp_path / "export-0.json"], options=TableOptions(spellings={"manik": "manic"}))
    assert final_labels(study).query("item == @FIRST and question == 'mood'")["value"].item() == "manic"


def test_one_annotation_in_three_formats_is_stored_once(study, answer, tmp_path):
    answer(study, lambda task: {"somatic": "psychosis|somatic"})
    flat = pd.DataFrame({"curate_task": round_assignments(study)["task"]}).assign(
        id=1,
        annotation_id=1,
        annotator=1,
        lead_time=30.0,
        updated_at="2024-05-01T10:00:00Z",
        mood="other",
        suicidality="indicator",
    )
    choices = {"choices": ["somatic", "psychosis"]}
    flat.assign(somatic=json.dumps(choices)).to_csv(tmp_path / "e.csv", index=False)
    flat.assign(somatic=[choices] * 12).to_json(tmp_path / "min.json", orient="records")
    assert pull_files(study, [tmp_path / "e.csv", tmp_path / "min.json"]).known == 24


def test_tables_long_wide_or_one_for_each_person(study, tmp_path):
    work = round_assignments(study)[["item", "rater"]]
    wide = work.assign(Suicidality=" Ideation", mood="manic", somatic="")
    wide.query("rater == 'ana'").drop(columns="rater").to_excel(tmp_path / "Ana.xlsx", index=False)
    wide.query("rater == 'ben'").to_csv(tmp_path / "wide.csv", sep=";", index=False)
    wide.query("rater == 'chi'").melt(["item", "rater"], var_name="question").to_csv(
        tmp_path / "long.csv", index=False
    )
    assert pull_files(study, sorted(tmp_path.iterdir())).answers == 12
    assert final_labels(study).groupby(["value", "method"]).size().to_dict() == {
        (value, "unanimous"): 6 for value in ("", "ideation", "manic")
    }


def test_a_table_without_times_may_go_back_to_an_earlier_answer(study):
    first = round_assignments(study)[["item", "rater"]].head(1)
    for mood, new in (("manic", 1), ("manic", 0), ("other", 1), ("manic", 1)):
        pulled = record_ratings(study, first.assign(mood=mood))
        assert pulled.answers + pulled.revisions == new and round_ratings(study)["value"].item() == mood
    with pytest.raises(CurateError, match="rated_at"):
        record_ratings(study, pd.concat([first.assign(mood="manic"), first.assign(mood="other")]))


def test_a_table_that_fits_two_rounds_must_name_one(study):
    plan_round(study, kind="calibration")
    ratings = round_assignments(study, "main-1")[["item", "rater"]].assign(mood="manic")
    with pytest.raises(CurateError, match="--round"):
        record_ratings(study, ratings)
    assert record_ratings(study, ratings, round="main-1").answers == 12


def test_earlier_work_in_doccano_is_adopted_by_its_text(small_study, curate, tmp_path):
    study = small_study(posts=2)
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        for name in ("asilva", "ben"):
            texts = [*study.posts()["text"], "A post of some other study."]
            lines = [
                {"id": n, "text": text, "label": ["ideation", "manic", "somatic"]}
                for n, text in enumerate(texts)
            ]
            archive.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, lines)))
    pull = ["pull", tmp_path / "d.zip", "--study", study.root]
    assert "--rater TYPED=NAME" in curate(*pull, fails=True).stderr
    assert "--adopt" in curate(*pull, "--rater", "asilva=ana", fails=True).stderr
    pull += ["--rater", "asilva=ana", "--adopt"]
    assert "row 3: the item is not in this study" in curate(*pull, fails=True).stderr
    pulled = json.loads(curate(*pull, "--ignore-unknown", "--json").stdout)
    assert (pulled["answers"], pulled["strangers"]) == (4, 2)
    assert final_labels(study)["method"].tolist() == ["unanimous"] * 6


def test_a_leavers_work_goes_to_people_who_lack_it(study, answer, curate):
    kept = round_assignments(study).query("rater == 'ana'")["task"].iloc[0]
    answer(study, lambda task: {} if task.task == kept else None)
    curate("round", "reassign", "Ana", "--study", study.root)
    live = round_assignments(study).query("state != 'closed'")
    assert live.groupby("item")["rater"].nunique().tolist() == [2] * 6
    assert live.query("rater == 'ana'")["task"].tolist() == [kept]
    answer(study, lambda task: "skip" if task.rater == "ben" else None)
    assert round_assignments(study).query("rater == 'ana' and state == 'planned'").empty
    assert reassign(study, "chi", to=["dee"]).to.keys() == {"dee"}


def test_status_gives_pace_time_left_and_the_next_command(small_study, answer, curate):
    study = small_study(posts=6)
    assert study_status(study).next == "curate round --kind calibration"
    plan_round(study, Selection(ask="posts"))
    assert study_status(study, serving=["ana"]).next == "curate studio up"
    assert study_status(study).next == "curate push"
    first = round_assignments(study)["task"].iloc[0]
    answer(study, lambda task: {"mood": "manic"} if task.task == first else None)
    ana = json.loads(curate("status", "--json", "--study", study.root).stdout)["progress"][0]
    assert [ana[key] for key in ("done", "planned", "seconds", "hours_left", "days_left")] == [
        1,
        3,
        30,
        0.025,
        3,
    ]
    answer(study)
    assert study_status(study).next == "curate adjudicate"
    curate("adjudicate", "--study", study.root)
    answer(study)
    assert study_status(study).next == "curate round --kind expert"
    plan_round(study, kind="expert")
    answer(study)
    assert curate("status", "--study", study.root).stdout.endswith("Next: curate release\n")
