import json
import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from curate.curation.rounds import (
    Selection,
    dropped_posts,
    flagged_posts,
    plan_adjudication,
    plan_round,
    pull_files,
    round_assignments,
    round_ratings,
    write_sheet,
)
from curate.curation.studio.client import team_url
from curate.curation.studio.forget import forget_author
from curate.curation.studio.pull import pull_round
from curate.curation.studio.push import push_round
from curate.curation.studio.servers import list_servers, start_servers, stop_servers
from curate.curation.study import Study
from curate.schemas import CurateError

pytestmark = pytest.mark.studio

HTML = '<img src="/trap.png" onerror="window.ran = 1"><script>window.ran = 1</script> <b>$text</b> &amp;'


@pytest.fixture(scope="module")
def study(small_study):
    """Each test works on authors of its own, who have four posts each."""
    texts = {**{n: f"{n} {HTML}" for n in range(4)}, **{n: f"Grew zinnias, row {n}." for n in range(8, 12)}}
    study = small_study(posts=16, each=4, texts=texts, annotators=["ana", "ben"])
    try:
        start_servers(study, ["ana", "ben"])
        yield study
    finally:
        stop_servers(study)


def send(study, *authors, ask="posts", **options):
    chosen = Selection(items=tuple(f"author-{number:016x}" for number in authors), ask=ask)
    return projects(study, plan_round(study, chosen, **options))


def projects(study, plan):
    return plan.name, [
        (sent.rater, int(sent.url.rsplit("/", 1)[1])) for sent in push_round(study, plan.name).projects
    ]


def test_one_annotators_login_cannot_reach_anothers_labels(study, person):
    servers = list_servers(study)
    ana, ben = (person(server.url) for server in (servers["ana"], servers["ben"]))
    for client, name in ((ana, "ana"), (ben, "ben")):
        assert (
            client.form(
                "/user/login/", email=servers[name].login, password=servers[name].password
            ).status_code
            == 302
        )
    where = dict(send(study, 1)[1])
    made = ben.annotate(ben.tasks(where["ben"])[0], mood="irritability")
    label = f"/api/annotations/{made['id']}"
    assert "irritability" in ben.get(label).text and "irritability" not in ana.get(label).text
    assert [user["email"] for user in ana.call("GET", "/api/users")] == [servers["ana"].login]

    visitor = person(servers["ben"].url)
    visitor.form("/user/login/", email=servers["ana"].login, password=servers["ana"].password)
    assert visitor.get(label).status_code == 401
    assert (
        visitor.form("/user/signup/", email="ana@example.org", password="a long test phrase").status_code
        == 403
    )
    assert person(servers["ben"].url, servers["ana"].token).get(label).status_code == 401
    (bens_cookie,) = (name for name in ben.cookies if name.startswith("curate-"))
    (anas_session,) = (value for name, value in ana.cookies.items() if name.startswith("curate-"))
    assert (
        person(servers["ben"].url).get(label, headers={"Cookie": f"{bens_cookie}={anas_session}"}).status_code
        == 401
    )


def test_a_server_listens_on_loopback_alone_and_hides_its_password(study):
    server = list_servers(study)["ana"]
    listening = [one.laddr for one in server.process().net_connections() if one.status == psutil.CONN_LISTEN]
    assert listening == [("127.0.0.1", server.port)]
    assert server.password not in " ".join(
        [*server.process().cmdline(), *server.process().environ().values()]
    )
    assert (server.folder / "server.json").stat().st_mode & 0o077 == 0


def test_the_servers_script_cuts_off_outgoing_calls(study):
    python, _, script, _ = list_servers(study)["ana"].process().cmdline()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = (
            f"import runpy, socket, requests; socket.getaddrinfo = runpy.run_path({script!r})['refuse']; "
            f"requests.get('http://127.0.0.1:{listener.getsockname()[1]}', timeout=5)"
        )
        assert (
            "calls nobody"
            in subprocess.run([python, "-c", code], env={}, capture_output=True, text=True).stderr
        )


def test_chromium_annotates_by_hotkey_and_html_stays_text(study, browse, person):
    name, where = send(study, 0)
    servers, queue = (
        list_servers(study),
        round_assignments(study, name).query("rater == 'ana'")["item"].tolist(),
    )

    def begin(project):
        page.goto(f"{servers['ana'].url}/projects/{project}/data")
        page.get_by_text("Label All Tasks").click()

    def answer(item, keys, finish="Control+Enter"):
        page.locator(".curate .post").get_by_text(f"{int(item[-1])} {HTML}").wait_for()
        page.wait_for_load_state("networkidle")
        for key in keys:
            page.keyboard.press(key)
        with page.expect_response(lambda response: "/annotations" in response.url and response.status == 201):
            page.keyboard.press(finish)

    with browse(servers["ana"]) as page:
        begin(dict(where)["ana"])
        page.get_by_text("Earlier posts by this author").click()
        page.keyboard.press("Control+Enter")
        page.get_by_text("Choose an answer for suicidality.").wait_for()
        for button in page.get_by_role("button", name="OK").all()[::-1]:
            button.click()
        page.get_by_text("Choose an answer for").first.wait_for(state="hidden")
        answer(queue[0], "2was")
        answer(queue[1], "1yi")
        answer(queue[2], "o")
        answer(queue[3], "", finish="Control+Space")

        ben = person(servers["ben"].url, servers["ben"].token)
        for task in ben.tasks(dict(where)["ben"]):
            ben.annotate(task, _flags="off_topic" if task["data"]["text"][0] == queue[2][-1] else "")
        pulled = pull_round(study, name)
        assert (pulled.answers, pulled.skips, pulled.set_aside) == (7, 1, {})
        given = (
            round_ratings(study, name).query("rater == 'ana'").groupby("item")["value"].agg(list).to_dict()
        )
        assert given == {
            queue[0]: ["ideation", "manic", "somatic|psychosis"],
            queue[1]: ["indicator", "other", ""],
        }
        assert flagged_posts(study) == [queue[1]] and dropped_posts(study) == {queue[2]: "off topic"}

        settling, ((_, project),) = projects(study, plan_adjudication(study, raters=["ana"]))
        begin(project)
        page.get_by_text("To settle: manic ×1, other ×1").wait_for()
        answer(queue[0], "2e")
        assert page.evaluate("window.ran") is None and not page.locator(".curate :is(img, b, script)").count()
        assert not [url for url in page.asked if "trap.png" in url or url.startswith("https:")]
    pull_round(study, settling)
    assert round_ratings(study, settling)["value"].tolist() == ["ideation", "anxiety", ""]


def test_down_stops_only_what_curate_started(study, tmp_path):
    shutil.copytree(study.root, tmp_path / "copy", ignore=shutil.ignore_patterns("*.sqlite3", "tmp"))
    copy = Study.open(tmp_path / "copy")
    assert stop_servers(copy) == []
    record = list_servers(copy)["ana"].folder / "server.json"
    with subprocess.Popen([sys.executable, "-c", "input()", record.parent], stdin=subprocess.PIPE) as other:
        record.write_text(
            json.dumps(json.loads(record.read_text()) | {"pid": other.pid})
        )  # The id was reused.
        assert stop_servers(copy) == [] and other.poll() is None
        other.communicate(b"\n")
    assert all(server.running for server in list_servers(study).values())


def test_a_withdrawal_leaves_no_byte_in_running_or_stopped_servers(study, person, tmp_path):
    author, servers = f"author-{2:016x}", list_servers(study)
    name, where = send(study, 2, 3, ask="both")
    for rater, project in where:
        client = person(servers[rater].url, servers[rater].token)
        for task in client.tasks(project):
            client.annotate(task, mood={"ana": "manic", "ben": "other"}[rater])
        client.call("POST", f"/api/projects/{project}/exports/", json={})
    exported = (
        person(servers["ana"].url, servers["ana"].token).get(f"/api/projects/{where[0][1]}/export").content
    )
    for path in (study.private / "export.json", tmp_path / "outside.json"):
        path.write_bytes(exported)
        pull_files(study, [path])
    assert (pulled := pull_round(study, name)).answers == 12 and pulled.known == 8
    write_sheet(study, study.private / "disputes.csv")
    traces = [
        b"zinnias",
        author.encode(),
        *round_assignments(study).query("author == @author")["task"].map(str.encode),
    ]

    def holders():
        files = (path for path in study.root.rglob("*") if path.is_file() and path != study.posts_path)
        return {path.name for path in files if any(trace in path.read_bytes() for trace in traces)}

    assert holders() >= {"ledger.sqlite", "label_studio.sqlite3", "export.json", "disputes.csv"}
    assert stop_servers(study, ["ben"]) == ["ben"]
    assert forget_author(study, author) == [tmp_path / "outside.json"]
    assert holders() == set()
    assert pull_files(study, [study.private / "export.json"]).known == 4

    # Ben's server comes back with his login and his other work, although its port was taken meanwhile.
    with socket.create_server(("127.0.0.1", servers["ben"].port)):
        (ben,) = start_servers(study, ["ben"])
    assert ben.port != servers["ben"].port and ben.password == servers["ben"].password
    assert ((pulled := pull_round(study, name)).known, pulled.strangers, pulled.problems) == (10, 0, [])


@pytest.mark.parametrize(
    "url", ["http://label.example.org", "https://me:secret@example.org", "label.example.org", "https://[x"]
)
def test_an_unsafe_address_is_refused_without_being_repeated(url, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", url)
    with pytest.raises(CurateError, match="LABEL_STUDIO_URL") as refusal:
        team_url()
    assert "secret" not in str(refusal.value)
