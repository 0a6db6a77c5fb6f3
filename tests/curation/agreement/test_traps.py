"""Inputs that other tools get wrong, each through the command."""

import json

import pytest
from pytest import approx

from curate.curation.agreement.scale import Scale


def value(question, name):
    return question["coefficients"][name]["value"]


def test_raters_who_only_ever_say_0(only):
    found = only("item,a,b / 1,0,0 / 2,0,0 / 3,0,0")
    for name in ("alpha", "cohen_kappa", "fleiss_kappa"):
        assert value(found, name) is None
        assert "is the same" in found["coefficients"][name]["reason"]
    assert value(found, "percent_agreement") == 1


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("item,rater,label / 1,ana,x / 2,ana,y / 2,ana,y", "only one rater"),
        ("item,ana / 1,x / 2,y", "only one rater"),
        ("item,rater,label / 1,ana,x / 1,Ana ,x", "only one rater"),
        ("item,rater,label / 1,ana,x / 2,ben,y", "No item was rated twice"),
        ("item,ana,ben / 1,x, / 2,,x", "No item was rated twice"),
    ],
)
def test_nothing_to_compare(refusal, table, cause):
    assert cause in refusal(table)


@pytest.mark.parametrize("blank", ["", " ", "NA", "nan", "None"])
def test_a_blank_is_missing(only, blank):
    found = only(f"item,a,b,c / 1,1,1,{blank} / 2,1,1,1 / 3,2,{blank},2")
    assert (value(found, "alpha"), found["ratings"]) == (1, 7)


@pytest.mark.parametrize("word", ["None", "NA", "null"])
def test_a_word_for_missing_is_a_label_if_the_order_has_it(only, word):
    found = only(f"item,a,b / 1,{word},{word} / 2,{word},some / 3,some,some", "--order", f"{word},some")
    assert (found["ratings"], value(found, "percent_agreement")) == (6, approx(2 / 3))


def test_none_among_words_is_a_label_and_na_is_noted(document, write):
    found = document(write("r.csv", "item,a,b / 1,none,None / 2,mild,none / 3,mild,NA"))
    assert found["questions"]["label"]["ratings"] == 5
    assert "'NA' were read as missing" in found["notes"][0]


def test_spellings_of_one_label(only):
    assert value(only("item,a,b,c / 1,3,3.0, 3  / 2,1,1.0,1"), "alpha") == 1
    assert value(only("item,a,b / 1,Ideation,ideation  / 2,attempt,ATTEMPT"), "alpha") == 1
    assert value(only('item,a,b / 1,2.5,2.50 / 2,"0,5",.5 / 3,7,7.0', "--level", "ratio"), "alpha") == 1


def test_weights_follow_the_order_and_not_the_alphabet(only):
    names = {"L": "low", "M": "medium", "H": "high"}
    rows = [f"{at},{names[a]},{names[b]}" for at, (a, b) in enumerate(zip("LLMMHH", "LMMHHH", strict=True))]
    found = only(["item,a,b", *rows], "--order", "low,medium,high")
    assert value(found, "cohen_kappa_quadratic") == approx(0.75)


@pytest.mark.parametrize("scale", [("--order", "1,2,3,4"), ("--level", "ordinal")])
def test_an_unused_level_keeps_its_place(only, scale):
    # With 3 in its place, 2 and 4 are two steps apart: 1 - (2 / 4) / (24 / 16).
    found = only("item,a,b / p,1,1 / q,2,4 / r,4,4 / s,1,1", *scale)
    assert value(found, "cohen_kappa_linear") == approx(2 / 3)


def test_fleiss_with_unequal_numbers_of_raters(only):
    assert value(only("item,a,b,c / 1,x,x,x / 2,x,y, / 3,y,y,y"), "fleiss_kappa") == approx(1 / 3)


def test_masi_distances():
    distances = Scale("masi", ("1|2", "1|2|3|4", "", "2|5"), 4).distances("masi")
    assert distances[0].tolist() == approx([0, 2 / 3, 1, 8 / 9])
    assert distances[2, 2] == 0


def test_one_dissent_in_22(only, curate, tmp_path):
    found = only("item,a,b,c,d,e / 1,3,3,3,3,3 / 2,3,3,3,3, / 3,3,3,,3,3 / 4,3,3,,3,3 / 5,3,3,3,1,3")
    assert (found["ratings"], value(found, "alpha")) == (22, approx(0))
    shown = curate("agreement", tmp_path / "ratings.csv", "--brief").stdout
    assert "0.920  0.913" in shown and "because '3' is 95% of the ratings" in shown


REPEATED = "item,rater,label{} / 1,a,x{} / 1,b,x{} / 1,a,{}{} / 2,a,y{} / 2,b,y{}"


def test_equal_repeats_count_once(only):
    assert only(REPEATED.format("", "", "", "X", "", "", ""))["ratings"] == 4


def test_conflicting_repeats_without_times_need_a_choice(only, refusal):
    table = REPEATED.format("", "", "", "y", "", "", "")
    assert all(part in refusal(table) for part in ("--repeats", "rows 2, 4", "ratings.csv"))
    assert value(only(table, "--repeats", "first"), "percent_agreement") == 1
    assert value(only(table, "--repeats", "last"), "percent_agreement") == 0.5


def test_conflicting_repeats_take_the_later_time(only, refusal):
    late, early = ",2024-05-02", ",2024-05-01"
    table = REPEATED.format(",timestamp", late, late, "y", early, late, late)
    assert value(only(table), "percent_agreement") == 1
    assert value(only(table, "--repeats", "first"), "percent_agreement") == 0.5
    assert "--repeats" in refusal(REPEATED.format(",rated_at", late, late, "y", late, late, late))
    assert "--repeats" in refusal(REPEATED.format(",rated_at", late, late, "y", ",", late, late))


def test_doccanos_pooled_file(curate, write):
    rows = [json.dumps({"id": at, "text": "Tea.", "label": ["x", "y"], "Comments": []}) for at in (1, 2)]
    assert "cannot be told apart" in curate("agreement", write("all.jsonl", rows), fails=True).stderr


def test_every_unknown_label_is_listed_with_its_remedy(only, refusal):
    table = "item,a,b / 1,supporitve,supportive / 2,ideation,ideaton / 3,supporitve,attempt"
    error = refusal(table, "--scheme", "cssrs")
    assert (
        "'supporitve' in rows 2, 4: nearest is 'supportive'; if so, add --map 'supporitve=supportive'"
        in error
    )
    assert "'ideaton' in row 3" in error
    mended = only(table, "--scheme", "cssrs", "--map", "supporitve=supportive", "--map", "ideaton=ideation")
    assert value(mended, "percent_agreement") == approx(2 / 3)
