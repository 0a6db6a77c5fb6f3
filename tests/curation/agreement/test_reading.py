"""Every layout gives the same result, and no column is mistaken for another kind."""

import json
import zipfile

import krippendorff
import pandas as pd
import pytest
from pytest import approx

GRID = {"p1": "xxx", "p2": "xyy", "p3": "zzz", "p4": "yyz", "p5": "xxx", "p6": "zyz"}
RATERS = ("ana", "ben", "chi")
CELLS = [(item, rater, label) for item, row in GRID.items() for rater, label in zip(RATERS, row, strict=True)]
WIDE = ["item,ana,ben,chi", *(f"{item},{','.join(row)}" for item, row in GRID.items())]
ALPHA = krippendorff.alpha(
    [[ord(row[at]) for row in GRID.values()] for at in range(3)], level_of_measurement="nominal"
)
POST = "Repotted the basil today and then walked to the old market number"


def lines(header, form, cells=CELLS):
    return [header, *(form.format(*cell) for cell in cells)]


def own(rater):
    return [cell for cell in CELLS if cell[1] == rater]


LAYOUTS = {
    "wide": {"r.csv": WIDE},
    "wide with no ids": {"r.csv": [row.split(",", 1)[1] for row in WIDE]},
    "wide with oddly named ids": {"r.csv": [WIDE[0].replace("item", "vignette"), *WIDE[1:]]},
    "wide with other columns": {
        "r.csv": [f"{WIDE[0]},subreddit,snippet,final", *(f"{row},tea,{POST} {row[1]},x" for row in WIDE[1:])]
    },
    "wide with totals": {"r.csv": [*WIDE, "Total,6,6,6"]},
    "long, on confidence": {"r.csv": lines("item,rater,confidence", "{},{},{}")},
    "wide in batches": {"1.csv": WIDE[:4], "2.csv": [WIDE[0], *WIDE[4:]]},
    "long": {"r.csv": lines("item,rater,label", "{},{},{}")},
    "long from a spreadsheet": {
        "r.csv": ["\ufeffRound one;;", ";;", *lines("Post ID;Annotator;Risk", "{};{};{}")]
    },
    "long with users": {"r.csv": lines("id,user,score", "{},{},{}")},
    "long with units": {"r.csv": lines("unit,coder,value", "{},{},{}")},
    "long with text for ids": {"r.csv": lines("text,rater,label", POST + " {},{},{}")},
    "a row an answer": {"r.csv": lines("item,rater,question,value,unit", "{},{},risk,{},post")},
    "a file a rater": {f"{r}.csv": lines("id,text,label", "{0},Tea {0},{2}", own(r)) for r in RATERS},
    "a file a rater, named apart": {f"{r}.csv": lines(f"id,{r}", "{0},{2}", own(r)) for r in RATERS},
    "a folder a rater": {f"{r}/labels.tsv": lines("item\trisk", "{0}\t{2}", own(r)) for r in RATERS},
    "doccano members": {
        f"{r}.jsonl": [
            json.dumps({"id": i, "text": "Tea.", "label": [x], "Comments": []}) for i, _, x in own(r)
        ]
        for r in RATERS
    },
    "label studio": {
        "export.json": [
            json.dumps(
                [
                    {
                        "id": at,
                        "data": {"item_id": item, "text": "Tea."},
                        "annotations": [
                            {
                                "completed_by": rater,
                                "result": [{"from_name": "risk", "value": {"choices": [x]}}],
                            }
                            for rater, x in zip(RATERS, row, strict=True)
                        ],
                    }
                    for at, (item, row) in enumerate(GRID.items())
                ]
            )
        ]
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout(document, write, layout):
    found = document(*(write(name, rows) for name, rows in LAYOUTS[layout].items()))
    (question,) = found["questions"].values()
    assert (question["items"], question["coefficients"]["alpha"]["value"]) == (6, approx(ALPHA))
    assert tuple(rater["rater"] for rater in question["raters"]) == RATERS
    assert "basil" not in json.dumps(found)


def test_a_workbook_and_a_doccano_archive(document, write, tmp_path):
    pd.read_csv(write("r.csv", WIDE)).to_excel(tmp_path / "r.xlsx", index=False)
    with zipfile.ZipFile(tmp_path / "r.zip", "w") as archive:
        for name, rows in LAYOUTS["doccano members"].items():
            archive.writestr(name, "\n".join(rows))
    assert document(tmp_path / "r.xlsx") == document(tmp_path / "r.zip") == document(tmp_path / "r.csv")


TWO = "item,rater,severity,types / 1,a,low, / 1,b,low, / 2,a,high,p|q / 2,b,mid,q | p / 3,a,mid,p / 3,b,high, / 4,a,,"


def test_an_order_goes_to_the_column_that_it_fits_and_sets_are_recognised(document, write):
    path = write("r.csv", TWO)
    for order in ("low,mid,high", "low<mid<high", "Severity=low, mid, high"):
        found = document(path, "--order", order)["questions"]
        assert {name: one["level"] for name, one in found.items()} == {"severity": "ordinal", "types": "masi"}
    # A blank set is empty in a row that was answered, and missing in one that was not.
    assert found["types"]["ratings"] == 6
    assert found["types"]["coefficients"]["percent_agreement"]["value"] == approx(2 / 3)
    assert document(path)["questions"]["severity"]["level"] == "nominal"
    assert document(path, "--level", "jaccard")["questions"]["types"]["level"] == "jaccard"
    assert document(path, "--question", "types")["questions"] == {"types": found["types"]}


def test_a_rater_file_may_answer_several_questions(document, write):
    rows = [row.split(",") for row in TWO.split(" / ")]
    paths = [
        write(f"{r}.csv", [",".join([x[0], *x[2:]]) for x in rows if x[1] in (r, "rater")]) for r in "ab"
    ]
    assert document(*paths) == document(write("r.csv", TWO))


def test_a_lone_column_answers_the_question_whose_levels_it_holds(document, write):
    path = write("r.csv", "item,a,b / 1,manic,mania / 2,other,anxious")
    assert list(document(path, "--scheme", "bipolar")["questions"]) == ["mood"]


def test_an_authors_question_is_measured_once_an_author_and_names_nobody(document, write):
    rows = [
        f"{author}{post},{rater},{author},ideation,{'BD1' if author == 'sam_01' or rater == 'a' else 'NOS'}"
        for author in ("sam_01", "kit_02")
        for post in "12"
        for rater in "ab"
    ]
    path = write("r.csv", ["item,rater,author,suicidality,diagnosis", *rows])
    found = document(path, "--scheme", "bipolar")["questions"]
    assert (found["suicidality"]["items"], found["diagnosis"]["items"]) == (4, 2)
    assert [one["item"] for one in found["diagnosis"]["disputed"]] == ["r.csv, row 6"]


def test_deleted_accounts_are_not_one_author(only):
    rows = [f"{row},[deleted]" for row in WIDE[1:]]
    assert only([f"{WIDE[0]},author", *rows])["resampled"] == "items"


def test_a_gold_column_is_no_rater(only):
    found = only([f"{WIDE[0]},gold", *(f"{row},{row[3]}" for row in WIDE[1:])])
    assert [rater["gold_accuracy"]["value"] for rater in found["raters"]] == approx([1, 4 / 6, 4 / 6])
    assert found["coefficients"]["alpha"]["value"] == approx(ALPHA)


@pytest.mark.parametrize(
    ("table", "arguments", "remedy"),
    [
        (lines("item,who,label", "{},{},{}"), [], "--column rater=NAME"),
        ([f"{WIDE[0]},source", *(f"{row},s{at % 2}" for at, row in enumerate(WIDE[1:]))], [], "--ignore"),
        ("a,b,c / 1,1,2 / 2,2,3 / 3,1,3", [], "--column item="),
        ("rater,label / a,x / b,y", [], "--column item=NAME"),
        ("item,rater,label / 1,a,x / ,b,y", [], "rows 3: a rating has no item"),
        ("item,rater,label / 1,a, / 1,b,", [], "no rating"),
        (WIDE, ["--level", "interval"], "--order"),
        (WIDE, ["--order", "x,y"], "'z' in rows"),
        (WIDE, ["--order", "x,y,X"], "listed twice"),
        ([*WIDE, "p7,x,#REF!,x"], [], "'#REF!' in row 8"),
        (WIDE, ["--order", "x"], "two levels"),
        (WIDE, ["--order", "x,y,z", "--scheme", "cssrs"], "not both"),
        (WIDE, ["--experts", "dee"], "'dee' has no rating"),
        (WIDE, ["--column", "ratr=ana"], "ratr"),
        (TWO, ["--question", "mood"], "no question 'mood'"),
        (TWO, ["--scheme", "bipolar"], "--column QUESTION=NAME"),
        ("item,a,b / 1,-1,2 / 2,2,2", ["--level", "ratio"], "below zero"),
        ([*WIDE, f"p7,x,{POST},x"], [], "a value of 65 characters"),
    ],
)
def test_what_is_unclear_is_refused_with_its_remedy(refusal, table, arguments, remedy):
    error = refusal(table, *arguments)
    assert remedy in error and "basil" not in error


def test_the_remedies_work(only):
    named = only(
        lines("item,who,label,source", "{},{},{},web"), "--column", "rater=who", "--ignore", "source"
    )
    assert (
        named == only(lines("item,rater,label,guess", "{},{},{},x"), "--column", "label=label") == only(WIDE)
    )
    assert only("a,b,c / 1,1,2 / 2,2,3 / 3,1,3", "--column", "item=")["ratings"] == 9


def test_a_number_is_one_label_however_it_is_written(only):
    assert only("item,a,b,c / p,2,2.0e+00,２ / q,0.5,.50,5e-1")["coefficients"]["alpha"]["value"] == 1


def test_a_likely_slip_is_pointed_out_where_no_list_of_levels_can_refuse_it(document, write):
    found = document(
        write("r.csv", "item,a,b / 1,supportive,supporitve / 2,supportive,supportive / 3,other,x")
    )
    assert "levels: 'supporitve'." in found["notes"][0]


def test_accounts_under_an_unusual_name_are_no_question(document, write):
    rows = [f"{item},{rater},{item % 2},acct_{item // 3}" for item in range(90) for rater in "ab"]
    found = document(write("r.csv", ["item,rater,risk,written_by", *rows]))
    assert list(found["questions"]) == ["risk"] and "acct_" not in json.dumps(found)


def test_authors_as_items_and_a_label_column_among_others(only):
    found = only("User,E1,E2 / sam_01,Ideation,Attempt / kit,Attempt,Attempt", "--scheme", "cssrs")
    assert [one["item"] for one in found["disputed"]] == ["ratings.csv, row 2"]
    assert only("item,rater,label,source / 1,a,IN,web / 1,b,ID,web", "--scheme", "cssrs")["ratings"] == 2


def test_many_codes_are_still_labels(only):
    assert only(["item,a,b", *(f"p{n},c{n % 30},c{n % 30}" for n in range(50))])["ratings"] == 100
