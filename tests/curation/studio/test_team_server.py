import json
import subprocess
import sys
import threading
import time

import httpx
import pandas as pd
import pytest

from curate.curation.ledger import open_ledger
from curate.curation.rounds import (
    Selection,
    drop_posts,
    mend_post,
    plan_round,
    reassign,
    round_assignments,
    round_ratings,
)
from curate.curation.studio import push
from curate.curation.studio.forget import forget_author
from curate.curation.studio.pull import pull_round
from curate.curation.studio.push import push_round
from curate.schemas import CurateError, Scheme

pytestmark = [pytest.mark.studio, pytest.mark.usefixtures("gateway")]

BEN = {"ben": "B.Okoro@example.org"}
IMPORT, DOWNLOAD = ("POST", "/import"), ("GET", "/download")


@pytest.fixture
def team(hub):
    return hub[1]


@pytest.fixture
def study(small_study):
    study = small_study(posts=5, annotators=["ana"])
    plan_round(study, Selection(ask="posts"))
    return study


def projects(pushed):
    assert not any(sent.problem for sent in pushed.projects), pushed
    return {sent.rater: int(sent.url.rsplit("/", 1)[1]) for sent in pushed.projects}


def assert_one_copy_of_each(study, team):
    stored = team["ana"].tasks(projects(push_round(study))["ana"])
    assert [task["data"]["curate_task"] for task in stored] == round_assignments(study)["task"].tolist()
    assert set(round_assignments(study)["state"]) == {"open"}


def answered(study, team):
    tasks = team["ana"].tasks(projects(push_round(study))["ana"])
    return [team["ana"].annotate(task) for task in tasks]


def responses(study):
    with open_ledger(study) as ledger:
        return ledger.rows("SELECT count(*) FROM responses")[0][0]


def lost(forward):
    forward()
    return httpx.Response(504)


def test_a_round_goes_out_and_comes_back_with_the_expected_alpha(small_study, team, curate):
    study = small_study(posts=4, annotators=["ana", "ben"])
    plan_round(study, Selection(ask="posts"))
    assert "--account ben=EMAIL" in curate("push", "--study", study.root, fails=True).stderr
    assert "rests on trust" in curate("push", "--account", f"ben={BEN['ben']}", "--study", study.root).stderr
    moods = {"ana": ["manic", "manic", "other", "other"], "ben": ["manic", "manic", "other", "manic"]}
    for name, project in projects(push_round(study)).items():
        for task in team[name].tasks(project):
            team[name].annotate(task, mood=moods[name][int(task["data"]["text"].split()[2])])
    assert "New answers: 8" in curate("pull", "--study", study.root).stdout
    result = json.loads(curate("agreement", "--json", "--study", study.root).stdout)
    # Five of one value and three of the other, with one pair in disagreement: 1 - 7 * 2 / 30.
    assert result["questions"]["mood"]["coefficients"]["alpha"]["value"] == pytest.approx(8 / 15)


def test_a_personal_access_token_works_and_a_wrong_one_is_not_repeated(study, team, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "not-the-secret")
    (sent,) = push_round(study).projects
    assert "refused the token" in sent.problem and "secret" not in sent.problem
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", team["owner"].call("POST", "/api/token/")["token"])
    answered(study, team)
    assert pull_round(study).answers == 5


def test_tasks_hold_no_id_and_gold_looks_like_the_rest(small_study, team):
    study = small_study(posts=6, each=6, annotators=["ana"])
    gold = pd.DataFrame({"item": [f"post-{3:016x}"], "mood": ["irritability"]})
    plan_round(study, Selection(ask="posts"), gold=gold, context=2)
    data = {
        task["data"]["text"]: task["data"] for task in team["ana"].tasks(projects(push_round(study))["ana"])
    }
    assert {tuple(sorted(one)) for one in data.values()} == {("curate_task", "earlier", "heading", "text")}
    assert not any(word in json.dumps(data) for word in ("post-", "author-", "2021-", "gold", "irritability"))
    assert data["Repotted plant 3 today."]["earlier"] == (
        "— 1 day earlier —\nRepotted plant 2 today.\n\n— 2 days earlier —\nRepotted plant 1 today."
    )


def test_raw_posts_are_refused_also_as_context(small_study, team):
    before = team["owner"].call("GET", "/api/projects")["count"]
    study = small_study(posts=2, texts={0: "Write to me at wren@example.org"}, annotators=["ana"])
    plan_round(study, Selection(items=(f"post-{1:016x}",), ask="posts"))
    with pytest.raises(CurateError, match="Nothing was sent") as refusal:
        push_round(study)
    assert "wren" not in str(refusal.value)
    named = small_study(posts=1, annotators=["ana"])
    named.add_posts(named.posts().assign(id="t3_abc", author="wren_77"))
    plan_round(named)
    with pytest.raises(CurateError, match="raw ids or author names"):
        push_round(named)
    assert team["owner"].call("GET", "/api/projects")["count"] == before


def test_a_504_after_the_server_stored_everything(study, team, gateway):
    gateway[IMPORT] = lost
    assert push_round(study).projects[0].added == 5 and not gateway
    assert_one_copy_of_each(study, team)


def test_a_504_before_it_stored_anything(study, team, gateway, monkeypatch):
    monkeypatch.setattr(push, "GRACE_SECONDS", 0)
    gateway[IMPORT] = lambda forward: httpx.Response(504)
    assert push_round(study).projects[0].added == 5 and not gateway
    assert_one_copy_of_each(study, team)


def test_a_504_and_an_import_that_lands_after_its_repeat(study, team, gateway, monkeypatch):
    monkeypatch.setattr(push, "GRACE_SECONDS", 0)

    def delay(first):
        gateway[IMPORT] = lambda second: (second(), first())[0]
        return httpx.Response(504)

    gateway[IMPORT] = delay
    assert push_round(study).projects[0].removed == 5
    assert_one_copy_of_each(study, team)


def test_a_504_while_making_the_project(study, team, gateway):
    before = team["owner"].call("GET", "/api/projects")["count"]
    gateway["POST", "/api/projects"] = lost
    assert "504" in push_round(study).projects[0].problem
    assert_one_copy_of_each(study, team)
    assert team["owner"].call("GET", "/api/projects")["count"] == before + 1


def test_a_timeout_in_push_and_in_pull(study, team, gateway):
    def slow(forward):
        time.sleep(3.5)
        return forward()

    gateway[IMPORT] = slow
    push_round(study, timeout=3)
    assert not gateway
    assert_one_copy_of_each(study, team)
    answered(study, team)
    gateway[DOWNLOAD] = slow
    assert "did not answer" in pull_round(study, timeout=3).problems[0] and responses(study) == 0
    gateway["POST", "/exports"] = lost
    assert "504" in pull_round(study).problems[0] and responses(study) == 0
    assert pull_round(study).answers == responses(study) == 5


def test_a_kill_during_push_and_during_pull(study, team, gateway):
    def kill_at(request, name):
        killed = threading.Event()

        def fault(forward):
            process.kill()
            process.wait()
            killed.set()
            time.sleep(0.5)  # The server is still at work when the next command starts.
            return forward()

        gateway[request] = fault
        process = subprocess.Popen([sys.executable, "-m", "curate", name, "--study", study.root])
        assert process.wait() == -9 and killed.wait(60)

    kill_at(IMPORT, "push")
    assert_one_copy_of_each(study, team)
    project = answered(study, team)[0]["project"]
    kill_at(DOWNLOAD, "pull")
    assert pull_round(study).answers == responses(study) == 5
    assert team["owner"].call("GET", f"/api/projects/{project}/exports/") == []


def test_two_pushes_and_two_pulls_at_once(study, team):
    def together(name):
        command = [sys.executable, "-m", "curate", name, "--study", study.root]
        assert [process.wait() for process in [subprocess.Popen(command), subprocess.Popen(command)]] == [
            0,
            0,
        ]

    together("push")
    with open_ledger(study) as ledger:
        ((project,),) = ledger.rows("SELECT project FROM projects")
    assert len(team["ana"].tasks(project)) == 5
    answered(study, team)
    together("pull")
    assert responses(study) == 5


def test_pull_keeps_skips_revisions_and_other_peoples_work_apart(study, team):
    ana, ben = team["ana"], team["ben"]
    tasks = ana.tasks(project := projects(push_round(study))["ana"])
    revised, tampered = ana.annotate(tasks[0]), ana.annotate(tasks[1])
    ana.annotate(tasks[2], skip=True)
    ana.annotate(tasks[3], mood="elated")
    ben.annotate(tasks[4])
    pulled = pull_round(study)
    assert (pulled.answers, pulled.skips) == (2, 1)
    assert pulled.set_aside == {"not an answer to mood": 1, "made by someone else": 1}
    ana.call("PATCH", f"/api/annotations/{revised['id']}", json={"result": ana.result(mood="manic")})
    ben.call("PATCH", f"/api/annotations/{tampered['id']}", json={"result": ben.result(mood="anxiety")})
    pulled = pull_round(study)
    assert (pulled.revisions, pulled.known, pulled.set_aside) == (1, 3, {"edited by someone else": 1})
    assert sorted(round_ratings(study).query("question == 'mood'")["value"]) == ["manic", "other"]
    assert push_round(study).projects[0].added == 2 and len(ana.tasks(project)) == 7


def test_what_was_pulled_survives_a_deleted_project(study, team):
    tasks = team["ana"].tasks(project := projects(push_round(study))["ana"])
    team["ana"].annotate(tasks[0])
    pull_round(study)
    team["ben"].call("DELETE", f"/api/projects/{project}")
    assert "was deleted" in pull_round(study).problems[0]
    assert len(answered(study, team)) == 4 == pull_round(study).answers
    assert round_ratings(study)["item"].nunique() == 5


def test_the_cap_holds_work_back_and_a_leavers_tasks_are_taken_away(small_study, team):
    study = small_study(posts=10, annotators=["ana", "ben"], batch_cap=2)
    plan_round(study, Selection(ask="posts"), overlap=1)
    where = projects(pushed := push_round(study, accounts=BEN))
    assert [(sent.added, sent.held) for sent in pushed.projects] == [(2, 3), (2, 3)]
    team["ana"].annotate(team["ana"].tasks(where["ana"])[0])
    team["ben"].annotate(team["ben"].tasks(where["ben"])[0])
    reassign(study, "ben")  # Without a pull first: what he has done must still not be lost.
    assert [(sent.added, sent.removed) for sent in push_round(study).projects] == [(0, 0), (0, 1)]
    assert pull_round(study).answers == 2
    assert [(sent.rater, sent.added, sent.open) for sent in push_round(study).projects] == [("ana", 1, 2)]


def test_mending_dropping_and_withdrawing_reach_the_server(small_study, team):
    study = small_study(posts=6, texts={0: "Met Quillon.", 1: "A secret garden."}, annotators=["ana"])
    plan_round(study, Selection(ask="posts"))
    project = projects(push_round(study))["ana"]
    for task in team["ana"].tasks(project):
        team["ana"].annotate(task, _flags="identifier" if task["data"]["text"] == "Met Quillon." else "")

    def shown():
        return json.dumps([task["data"] for task in team["ana"].tasks(project)])

    assert pull_round(study).flagged == 1 and shown().count("Quillon") == 3
    push_round(study)
    assert shown().count("Quillon") == 1  # No longer as context.
    mend_post(study, f"post-{0:016x}", ["Quillon"])
    drop_posts(study, [f"post-{1:016x}"])
    push_round(study)
    assert "Quillon" not in shown() and "secret" not in shown() and "Met [REMOVED]." in shown()
    assert pull_round(study).known == 6

    team["ana"].call("POST", f"/api/projects/{project}/exports/", json={})
    forget_author(study, f"author-{0:016x}")
    assert len(team["ana"].tasks(project)) == 3 == responses(study) and "Met" not in shown()
    assert team["ana"].call("GET", f"/api/projects/{project}/exports/") == []


def test_a_withdrawal_waits_for_a_server_that_cannot_be_reached(study, team, monkeypatch):
    push_round(study)
    monkeypatch.delenv("LABEL_STUDIO_URL")
    with pytest.raises(CurateError, match="Set LABEL_STUDIO_URL"):
        forget_author(study, f"author-{0:016x}")
    assert len(round_assignments(study)) == 5


def test_naming_the_right_account_brings_back_what_was_set_aside(study, team):
    project = projects(push_round(study, accounts={"ana": BEN["ben"]}))["ana"]
    for task in team["ana"].tasks(project):
        team["ana"].annotate(task)
    assert pull_round(study).set_aside == {"made by someone else": 5}
    push_round(study, accounts={"ana": "ana@example.org"})
    assert pull_round(study).answers == 5
    assert push_round(study).projects[0].removed == 5 == len(team["ana"].tasks(project))


@pytest.mark.parametrize(
    "scheme",
    [
        "cssrs",
        "cssrs-screener",
        Scheme(
            name="own", questions=[{"name": "heading", "levels": [{"name": "<$5> é"}, {"name": "b & c"}]}]
        ),
    ],
)
def test_the_server_takes_any_schemes_form_with_suggestions_and_no_context(small_study, team, scheme):
    study = small_study(posts=2, annotators=["ana"], scheme=scheme)
    question, level = study.scheme.risk.name, study.scheme.risk.names[0]
    predictions = pd.DataFrame({"id": study.posts()["id"][:1], "label": level})
    plan_round(study, predictions=predictions, suggest=True, context=0)
    tasks = [
        task for sent in push_round(study).projects for task in team["ana"].tasks(sent.url.split("/")[-1])
    ]
    assert [task["data"][f"note_{question}"] for task in tasks].count(f"A model suggests: {level}") == 1
    for task in tasks:
        team["ana"].annotate(task, **{question: level})
    assert pull_round(study).answers == len(tasks) and set(round_ratings(study)["value"]) == {level}
