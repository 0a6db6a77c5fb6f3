"""Real servers on loopback, shared among the tests. The first run installs Label Studio."""

import os
import shutil
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from curate.curation.studio.servers import start_servers, stop_servers

USUAL = {"suicidality": "indicator", "mood": "other", "diagnosis": "NOS"}


class Person(httpx.Client):
    """Someone at Label Studio's API, as its pages use it."""

    def __init__(self, url, token=None):
        headers = {"Authorization": f"Token {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False)

    def call(self, method, path, **options):
        response = self.request(method, path, **options).raise_for_status()
        return response.json() if response.content else None

    def form(self, path, **fields):
        self.get(path)
        return self.post(path, data={**fields, "csrfmiddlewaretoken": self.cookies["csrftoken"]})

    def tasks(self, project):
        found = self.call("GET", "/api/tasks", params={"project": project, "page_size": 1000})["tasks"]
        return sorted(found, key=lambda task: task["id"])

    @staticmethod
    def result(**answers):
        return [
            {"from_name": name, "to_name": "_text", "type": "choices", "value": {"choices": value.split("|")}}
            for name, value in (USUAL | answers).items()
            if value
        ]

    def annotate(self, task, *, skip=False, **answers):
        body = {"result": [] if skip else self.result(**answers), "was_cancelled": skip, "lead_time": 20}
        return self.call("POST", f"/api/tasks/{task['id']}/annotations", json=body)


@pytest.fixture(autouse=True)
def _no_server_of_the_users(monkeypatch):
    monkeypatch.delenv("LABEL_STUDIO_URL", raising=False)
    monkeypatch.delenv("LABEL_STUDIO_API_KEY", raising=False)


@pytest.fixture(scope="session")
def person():
    with ExitStack() as stack:

        def arrive(url, token=None):
            stack.callback((made := Person(url, token)).close)
            return made

        yield arrive


@pytest.fixture(scope="module")
def hub(small_study, person):
    """A team's server, with its owner, and with Ana and Ben signed up by invitation."""
    host = small_study(annotators=["owner"])
    try:
        (server,) = start_servers(host, ["owner"])
        people = {"owner": person(server.url, server.token)}
        invitation = people["owner"].call("GET", "/api/invite")["invite_url"]
        for name, email in (("ana", "ana@example.org"), ("ben", "b.okoro@example.org")):
            people[name] = person(server.url)
            assert (
                people[name].form(invitation, email=email, password="a long test phrase").status_code == 302
            )
        yield server, people
    finally:
        stop_servers(host)


@pytest.fixture
def gateway(hub, monkeypatch):
    """The way to the team's server. A fault is a function that takes over one request whose path holds its key."""
    server, _ = hub
    faults = {}

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {
                name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers
            }

            def forward():
                return httpx.request(
                    self.command,
                    server.url + self.path,
                    content=body,
                    headers=headers,
                    timeout=120,
                    trust_env=False,
                )

            key = next((key for key in faults if key[0] == self.command and key[1] in self.path), None)
            response = faults.pop(key)(forward) if key else forward()
            with suppress(ConnectionError):
                self.send_response(response.status_code)
                self.send_header("Content-Length", str(len(response.content)))
                self.end_headers()
                self.wfile.write(response.content)

        do_GET = do_POST = do_PATCH = do_DELETE = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        monkeypatch.setenv("LABEL_STUDIO_URL", f"http://127.0.0.1:{listener.server_port}/")
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", server.token)
        yield faults
        listener.shutdown()


@pytest.fixture(scope="session")
def browse():
    """Log in to a server in Chromium. The page can reach that server alone, and `page.asked` lists its requests."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None and os.environ.get("CI") != "true":
        pytest.skip("Chromium is not installed")
    assert chromium, "CI must have Chromium"
    from playwright.sync_api import sync_playwright

    @contextmanager
    def log_in(server):
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium).new_page(
                viewport={"width": 1366, "height": 768}
            )
            page.set_default_timeout(90_000)
            page.asked = []
            page.on("request", lambda request: page.asked.append(request.url))
            page.route(lambda url: not url.startswith(f"{server.url}/"), lambda route: route.abort())
            page.goto(f"{server.url}/user/login/")
            page.fill("#email", server.login)
            page.fill("#password", server.password)
            page.keyboard.press("Enter")
            page.wait_for_url(f"{server.url}/")
            yield page

    return log_in
