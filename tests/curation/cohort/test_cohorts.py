"""Every post here is invented."""

import json
import stat
from datetime import date

import pandas as pd
import pytest

from curate.curation.cohort import HUANG, Filters, select_diagnosed, select_ideation, select_shift
from curate.curation.rounds import Selection, plan_round, record_ratings, round_assignments
from curate.curation.study import init_study
from curate.schemas import CurateError

EVENT = "I keep thinking about suicide"


def table(*rows):
    """Rows of author, day and text, then community and kind if they matter."""
    full = [(*row, *("general", "submission")[len(row) - 3 :]) for row in rows]
    posts = pd.DataFrame(full, columns=["author", "created_at", "text", "community", "kind"])
    times = pd.to_datetime(posts["created_at"], utc=True, format="ISO8601")
    return posts.assign(id=[f"p{n}" for n in range(len(posts))], created_at=times)


def by_author(cohort):
    posts = cohort.posts()
    posts["anchor_at"] = posts["anchor_at"].dt.strftime("%Y-%m-%d").fillna("")
    distinct = posts[["author", "group", "anchor_at"]].drop_duplicates()
    assert distinct["author"].is_unique
    return {author: (group, anchor) for author, group, anchor in distinct.to_numpy()}


def flow(cohort):
    return {step.step: step.authors for step in cohort.flow}


DIAGNOSED = table(
    ("ana", "2020-01-05", "A quiet day"),
    ("ana", "2020-06-10", "I was diagnosed with bipolar 2 last month"),
    ("ana", "2021-02-01", "I got rediagnosed with bipolar 1 today"),
    ("ben", "2020-03-01", "I was diagnosed with bipolar years ago"),
    ("cy", "2020-03-01", "My wife was diagnosed with bipolar"),
    ("dee", "2020-03-01", "I was diagnosed with bipolar 2"),
    ("dee", "2020-09-01", "I was misdiagnosed with bipolar"),
    ("eve", "2020-01-01", "Good morning"),
    ("eve", "2020-12-01", "Good night"),
    ("fay", "2022-01-01", "Good evening"),
    ("gus", "2020-01-01", "Hello all", "BipolarReddit"),
    (None, "2020-01-01", "I was diagnosed with bipolar"),
)


def test_diagnosed_takes_the_last_type_and_the_first_month():
    cohort = select_diagnosed(DIAGNOSED, controls=5)
    assert by_author(cohort) == {
        "ana": ("BD-I", "2020-05-01"),
        "ben": ("NOS", ""),
        "eve": ("control", "2020-05-01"),
        "fay": ("control", ""),
    }
    assert list(cohort.posts().query("candidate")["id"]) == ["p1", "p2", "p3"]
    assert [step[1:] for step in cohort.flow[:5]] == [(7, 12), (7, 11), (4, 7), (3, 6), (2, 4)]


def test_dated_and_rejected_narrow_the_cases():
    assert list(by_author(select_diagnosed(DIAGNOSED, dated=True))) == ["ana"]
    assert by_author(select_diagnosed(DIAGNOSED, rejected={"p2", "p3"})) == {"ana": ("BD-II", "2020-05-01")}


def test_no_case_is_an_error_that_shows_the_flow():
    with pytest.raises(CurateError, match=r"(?s)No author is a case.*Who mention"):
        select_diagnosed(DIAGNOSED[DIAGNOSED["author"] == "cy"], controls=1)
    with pytest.raises(CurateError, match="--column author=NAME"):
        select_diagnosed(DIAGNOSED.drop(columns="author"))


def test_huangs_filters_at_their_limits():
    def author(name, posts, odd_text="", odd=0):
        texts = [
            "I was diagnosed with bipolar",
            *[odd_text] * odd,
            *["We walked along the river today"] * posts,
        ]
        return [(name, "2020-01-01", text) for text in texts[:posts]]

    link, spanish = "Look https://example.org/a", "Hoy hemos caminado por el parque con los niños"
    posts = table(
        *author("enough", 101),
        *author("too_few", 100),
        *author("half_links", 102, link, 51),
        *author("more_links", 102, link, 52),
        *author("half_spanish", 102, spanish, 51),
        *author("more_spanish", 102, spanish, 52),
    )
    assert list(by_author(select_diagnosed(posts, filters=HUANG))) == ["enough", "half_links", "half_spanish"]
    assert len(by_author(select_diagnosed(posts, filters=Filters(min_posts=102)))) == 4


PERIODS = {"since": date(2014, 2, 11), "split": date(2014, 8, 12), "until": date(2014, 11, 11)}
MOVES = table(
    *(
        (name, "2014-08-11 23:59", "x", "Depression")
        for name in ("first_day", "last_day", "early", "helper", "late")
    ),
    ("first_day", "2014-08-12", "x", "SuicideWatch"),
    ("first_day", "2014-09-12", "x", "SuicideWatch"),
    ("last_day", "2014-11-11 23:59", "x", "r/suicidewatch"),
    ("early", "2013-01-01", "x", "SuicideWatch"),
    ("early", "2014-09-01", "x", "SuicideWatch"),
    ("helper", "2014-09-01", "x", "SuicideWatch", "comment"),
    ("late", "2014-11-12", "x", "SuicideWatch"),
    ("commenter", "2014-03-01", "x", "depression", "comment"),
    ("too_soon", "2014-02-10", "x", "depression"),
    ("newcomer", "2014-08-12", "x", "depression"),
    *((f"stays{n}", "2014-02-11", "x", "ptsd") for n in range(6)),
)


def test_shift_follows_the_papers_definition():
    cohort = select_shift(MOVES, controls=99, **PERIODS)
    controls = ["helper", "late", *(f"stays{n}" for n in range(6))]
    assert by_author(cohort) == {
        **dict.fromkeys(["first_day", "last_day"], ("case", "2014-08-12")),
        **dict.fromkeys(controls, ("control", "2014-08-12")),
    }
    assert list(cohort.posts().query("candidate")["id"]) == ["p5", "p7"]


def test_controls_depend_on_the_seed_and_not_on_the_order_of_rows():
    drawn = [by_author(select_shift(MOVES, seed=seed, **PERIODS)) for seed in range(4)]
    assert {len(authors) for authors in drawn} == {4}
    assert any(authors != drawn[0] for authors in drawn)
    assert by_author(select_shift(MOVES[::-1], **PERIODS)) == drawn[0]


def test_impossible_periods_and_communities_are_errors():
    with pytest.raises(CurateError, match="--split"):
        select_shift(MOVES, split=date(2014, 1, 1), since=date(2014, 2, 1))
    with pytest.raises(CurateError, match="both"):
        select_shift(MOVES, communities=["SuicideWatch"], **PERIODS)


IDEATION = table(
    ("ana", "2020-01-01", "Hello"),
    ("ana", "2020-02-01", EVENT),
    ("ana", "2020-02-20", "Better"),
    ("ana", "2020-03-05", f"{EVENT} again"),
    ("ana", "2020-04-01", "Better still"),
    ("ben", "2020-06-10", "I feel suicidal"),
    ("denies", "2020-06-02", "I am not suicidal"),
    ("march", "2020-01-09", "Rain"),
    ("march", "2020-03-09", "Sun"),
    ("july", "2020-07-01", "Sun"),
    ("jokes", "2020-07-01", "I want to die", None, "tweet"),
    ("unmatched", "2020-03-01", "Goodbye", "SuicideWatch"),
)


def test_every_event_is_an_anchor_and_controls_share_the_month():
    cohort = select_ideation(IDEATION, controls=2)
    posts = cohort.posts()
    days = posts["anchor_at"].dt.strftime("%m-%d")
    assert list(days[posts["author"] == "ana"]) == ["02-01", "02-01", "03-05", "03-05", "03-05"]
    controls = posts["group"] == "control"
    assert set(zip(posts["author"][controls], days[controls], strict=True)) == {
        ("denies", "06-02"),
        ("march", "03-09"),
    }
    assert list(posts.query("candidate")["id"]) == ["p1", "p3", "p5"]
    assert flow(cohort)["Controls: matched by month (4 sought)"] == 2


def test_a_scarce_month_chooses_its_controls_first():
    cases = [("a", "2020-01-01", EVENT), ("b", "2020-02-01", EVENT)]
    others = [("both", "2020-01-02", "x"), ("both", "2020-02-02", "x"), ("january", "2020-01-02", "x")]
    for seed in range(4):
        assert by_author(select_ideation(table(*cases, *others), seed=seed))["both"] == (
            "control",
            "2020-02-02",
        )


def test_the_commands_write_private_files_and_print_the_flow(curate, tmp_path):
    source, out, terms = tmp_path / "posts.csv", tmp_path / "cohort.parquet", tmp_path / "terms.txt"
    pd.concat([DIAGNOSED, MOVES, IDEATION]).drop(columns="id").assign(region="north").to_csv(
        source, index=False
    )
    assert r"\toprule" in curate("cohort", "diagnosed", source, "-o", out, "--format", "latex").stdout
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    assert set(pd.read_parquet(out)["region"]) == {"north"}
    shift = curate(
        "cohort", "shift", source, "-o", out, "--split", "2014-08-12", "--community", "depression", "--json"
    )
    assert json.loads(shift.stdout)["groups"] == {"case": 3, "control": 2}
    terms.write_text("goodbye, better still")
    ideation = curate("cohort", "ideation", source, "-o", out, "--lexicon", terms, "--min-posts", 2, "--json")
    assert json.loads(ideation.stdout)["candidates"] == 1
    for given in (source, terms):
        assert (
            "also an input"
            in curate("cohort", "ideation", source, "--lexicon", terms, "-o", given, fails=True).stderr
        )


def test_candidates_reach_a_round_and_its_verdicts_come_back(curate, tmp_path, monkeypatch):
    study = init_study(tmp_path, annotators=["rater"])
    monkeypatch.chdir(tmp_path)
    IDEATION.to_parquet("raw.parquet")
    curate("cohort", "ideation", "raw.parquet", "-o", "private/cohort.parquet")
    curate("anonymise", "private/cohort.parquet")
    stored = study.posts()
    candidates = stored[stored["candidate"]]
    assert list(candidates["created_at"]) == list(candidates["anchor_at"])

    plan_round(study, Selection(candidates=True), overlap=1)
    assert set(candidates["id"]) <= set(round_assignments(study)["item"])
    values = candidates["text"].eq("I feel suicidal").map({True: "indicator", False: "ideation"})
    record_ratings(
        study,
        pd.DataFrame(
            {"item": candidates["id"], "rater": "rater", "question": "suicidality", "value": values}
        ),
    )
    curate("cohort", "ideation", "raw.parquet", "--rejected", ".", "-o", "private/final.parquet")
    assert set(pd.read_parquet("private/final.parquet").query("group == 'case'")["author"]) == {"ana"}


def test_a_bare_dataframe_is_read_as_a_file_would_be():
    report = "I was diagnosed with bipolar"
    posts = pd.DataFrame({"author": ["Sam", "sam", "[deleted]", "kim"], "text": [report, "Hi", report, None]})
    cohort = select_diagnosed(posts, controls=1)
    assert by_author(cohort) == {"Sam": ("NOS", ""), "kim": ("control", "")}
    assert len(cohort.posts()) == 3
    dated = posts.assign(text=[EVENT, "Hi", EVENT, "Hi"], created_at=1_700_000_000)
    assert by_author(select_ideation(dated, controls=0)) == {"Sam": ("case", "2023-11-14")}
