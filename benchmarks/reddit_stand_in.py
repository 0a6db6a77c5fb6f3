"""Enough of Reddit's API on loopback for `curate collect` to be timed: one community of invented threads."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

PAGE = 100
TEXT = "An invented post about the weather. " * 20


def listing(kind: str, posts: list[dict], after: str | None = None) -> dict:
    shared = {"author": "invented", "subreddit": "invented", "created_utc": 1_700_000_000, "score": 1}
    children = [{"kind": kind, "data": shared | post | {"name": f"{kind}_{post['id']}"}} for post in posts]
    return {"kind": "Listing", "data": {"after": after, "children": children}}


@contextmanager
def serving(settings: Path, *, threads: int, comments: int) -> Iterator[None]:
    """Serve `threads` threads of `comments` comments each, and write a praw.ini whose site is `stand-in`."""

    def submission(name: str) -> dict:
        return {"id": name, "title": "Invented", "selftext": TEXT, "num_comments": comments}

    class Reddit(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer({"access_token": "token", "expires_in": 3600, "scope": "*"})

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            kind, name = url.path.strip("/").split("/")[:2]
            if kind == "r":
                start = int(parse_qs(url.query).get("after", ["0"])[0])
                page = [submission(f"s{at}") for at in range(start, min(start + PAGE, threads))]
                return self.answer(listing("t3", page, str(start + PAGE) if start + PAGE < threads else None))
            under = {"body": TEXT, "link_id": f"t3_{name}", "parent_id": f"t3_{name}", "replies": ""}
            replies = [under | {"id": f"{name}c{at}"} for at in range(comments)]
            self.answer([listing("t3", [submission(name)]), listing("t1", replies)])

        def answer(self, document: object) -> None:
            body = json.dumps(document).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Reddit) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        settings.write_text(
            f"[stand-in]\noauth_url={url}\nreddit_url={url}\nclient_id=id\nclient_secret=none\n"
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
