"""`collect` through the real PRAW, against a stand-in for Reddit on loopback. Nothing here reaches Reddit."""

import json
import stat
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from curate.curation.ingest import collect, reddit_api
from curate.schemas import CurateError

praw = pytest.importorskip("praw")
SECRET = "hunter2secret"


def listing(kind, items, after=None):
    return {
        "kind": "Listing",
        "data": {"after": after, "children": [{"kind": kind, "data": item} for item in items]},
    }


class Reddit(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if "access_token" in self.path:
            return self.answer({"access_token": "token", "expires_in": 3600, "scope": "*"})
        hidden = self.comment("more" + form["link_id"][0][3:], form["link_id"][0][3:])
        self.answer({"json": {"errors": [], "data": {"things": [{"kind": "t1", "data": hidden}]}}})

    def do_GET(self):
        url, posts = urlsplit(self.path), self.server.posts
        query, parts = parse_qs(url.query), url.path.strip("/").split("/")
        if parts[0] == "r":
            start = int(query.get("after", ["0"])[0])
            page = posts[start : start + 100]
            return self.answer(listing("t3", page, str(start + 100) if start + 100 < len(posts) else None))
        name = parts[1]
        comments = listing("t1", [self.comment(f"c{name}", name)])
        more = {"count": 1, "children": [f"more{name}"], "id": "m", "name": "t1_m", "parent_id": f"t3_{name}"}
        comments["data"]["children"].append({"kind": "more", "data": more})
        self.answer([listing("t3", [post for post in posts if post["id"] == name]), comments])

    def comment(self, name, thread):
        return self.server.dumps.comment(name, after=60, thread=thread) | {
            "name": f"t1_{name}",
            "replies": "",
        }

    def answer(self, document):
        self.server.seen.append(urlsplit(self.path).path)
        body = json.dumps(document).encode()
        self.send_response(
            next((code for part, code in self.server.failing.items() if part in self.path), 200)
        )
        for header, value in {"Content-Length": len(body), **self.server.headers}.items():
            self.send_header(header, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def reddit(dumps, tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Reddit) as server:
        server.dumps, server.seen, server.failing, server.headers, server.waits = dumps, [], {}, {}, []
        server.posts = [
            dumps.submission(f"s{n}", after=-n * 86_400, num_comments=2, name=f"t3_s{n}") for n in range(3)
        ]
        url = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "praw.ini").write_text(
            f"[DEFAULT]\noauth_url={url}\nreddit_url={url}\n[study]\nclient_id=id\nclient_secret={SECRET}\n"
        )
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name in ("client_id", "client_secret", "site", "oauth_url", "reddit_url"):
            monkeypatch.delenv(f"praw_{name}", raising=False)
        monkeypatch.setattr(praw.config.Config, "CONFIG", None)
        monkeypatch.setattr(
            praw.reddit, "update_check", lambda *_, **__: pytest.fail("PRAW looked for updates")
        )
        monkeypatch.setattr("time.sleep", server.waits.append)
        settings = praw.config.Config("study")
        assert settings.oauth_url == settings.reddit_url == url
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_threads_are_saved_privately_and_ingest_reads_them(curate, reddit, dumps, tmp_path):
    reddit.posts[1]["author"] = "[deleted]"
    printed = curate("collect", "r/Bipolar", "-o", tmp_path / "raw", "--site", "study", "--json")
    assert json.loads(printed.stdout)["communities"][0]["comments"] == 6
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [tmp_path / "raw", *(tmp_path / "raw").rglob("*")]}
    assert modes == {0o700, 0o600}
    posts, result = dumps.read(tmp_path / "raw")
    assert (result.posts, result.authors) == (9, 2)
    assert posts.loc["t3_s0", ["community", "replies", "reply_delay"]].tolist() == ["bipolar", 2, 60]


@pytest.mark.parametrize("status", [429, 503])
def test_a_stopped_run_resumes_and_fetches_only_what_is_new(reddit, tmp_path, status):
    reddit.failing = {"/comments/s1": status}
    with pytest.raises(CurateError, match="same command again"):
        collect("bipolar", tmp_path / "raw", site="study")
    reddit.failing, reddit.seen = {}, []
    (result,) = collect("bipolar", tmp_path / "raw", site="study")
    assert (result.fetched, result.unchanged) == (2, 1)
    assert "/comments/s0/" not in reddit.seen
    reddit.posts[2]["num_comments"] = 3
    assert collect("bipolar", tmp_path / "raw", site="study")[0].fetched == 1


def test_comments_can_be_added_later_and_since_stops_the_listing(reddit, tmp_path):
    options = {"site": "study", "since": date(2023, 11, 13)}
    (first,), (second,) = (collect("bipolar", tmp_path / "raw", comments=c, **options) for c in (False, True))
    assert (first.fetched, first.comments, second.comments, second.oldest) == (2, 0, 4, date(2023, 11, 13))


def test_it_waits_when_the_rate_limit_is_spent(reddit, tmp_path):
    reddit.headers = {"x-ratelimit-remaining": 0, "x-ratelimit-used": 1000, "x-ratelimit-reset": 300}
    collect("bipolar", tmp_path / "raw", site="study")
    assert len(reddit.waits) == len(reddit.seen) - 2  # Before all but the token and the first listing.
    assert min(reddit.waits) > 250


def test_it_stops_at_the_listing_limit_and_says_so(curate, reddit, dumps, tmp_path, monkeypatch):
    monkeypatch.setattr(reddit_api, "write_text", lambda *_, **__: None)
    reddit.posts = [dumps.submission(f"s{n}", after=-n) for n in range(1200)]
    printed = curate("collect", "bipolar", "-o", tmp_path / "raw", "--site", "study")
    assert reddit.seen.count("/r/bipolar/new") == 10
    assert "further than Reddit lists" in printed.stderr


@pytest.mark.parametrize(
    ("failing", "arguments", "message"),
    [
        ({"access_token": 401}, ["bipolar", "--site", "study"], "refused the credentials"),
        ({"/new": 403}, ["bipolar", "--site", "study"], "private, banned or misspelt"),
        ({}, ["bipolar"], "no credentials"),
        ({}, ["bipolar", "--site", "absent"], "no credentials"),
        ({}, ["u/someone", "--site", "study"], "watches no one"),
        ({}, ["../up", "--site", "study"], "not the name of a community"),
    ],
)
def test_errors_name_the_cause_and_not_the_secret(curate, reddit, tmp_path, failing, arguments, message):
    reddit.failing = failing
    printed = curate("collect", *arguments, "-o", tmp_path / "raw", fails=True)
    assert message in printed.stderr
    assert SECRET not in printed.output
