"""Runs one Label Studio server. This is a script for the server's own environment, and is never imported.

`label-studio start` would move to another port without saying, log posts along with its errors, and call out.
The settings come as JSON on standard input, which keeps the password out of the list of processes.
"""

import json
import logging
import os
import socket
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn


def refuse(*_: object, **__: object) -> NoReturn:
    raise socket.gaierror(socket.EAI_FAIL, "This server calls nobody.")


def set_up(cookie: str) -> Any:
    """Load Label Studio, and return its WSGI application."""
    sys.path.insert(0, import_module("label_studio").__path__[0])
    settings = import_module("django.conf").settings
    # Browsers share cookies among ports, so with one name each login would end the last.
    settings.SESSION_COOKIE_NAME = cookie
    # Writers queue. Otherwise one fails at once on a lock, and the server repeats its whole request.
    options = {"timeout": 120, "transaction_mode": "IMMEDIATE", "init_command": "PRAGMA secure_delete = ON"}
    settings.DATABASES["default"]["OPTIONS"] = options
    return import_module("django.core.wsgi").get_wsgi_application()


def make_account(login: str, password: str, token: str) -> None:
    users = import_module("users.models").User.objects
    with import_module("django.db.transaction").atomic():
        if users.filter(email=login).exists():
            return
        user = users.create_user(email=login, password=password)
        import_module("rest_framework.authtoken.models").Token.objects.filter(user=user).update(key=token)
        user.active_organization = import_module("organizations.models").Organization.create_organization(
            created_by=user, title="Annotation", legacy_api_tokens_enabled=True
        )
        user.save()


def main() -> None:
    job = json.load(sys.stdin)
    socket.getaddrinfo = refuse  # Every HTTP client looks its host up first, even a numeric one.
    application = set_up(job.get("cookie", "sessionid"))
    if "login" not in job:
        import_module("django.core.management").call_command("migrate", verbosity=0)
        return
    make_account(job["login"], job["password"], job["token"])
    import_module(import_module("django.conf").settings.ROOT_URLCONF)
    http = import_module("django.core.servers.basehttp")
    try:
        server = http.ThreadedWSGIServer(("127.0.0.1", job["port"]), http.WSGIRequestHandler)
    except OSError:
        server = http.ThreadedWSGIServer(("127.0.0.1", 0), http.WSGIRequestHandler)
    server.set_app(application)
    logging.disable()
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    folder = Path(sys.argv[1])
    (folder / "port.partial").write_text(str(server.server_port))
    (folder / "port.partial").replace(folder / "port")
    server.serve_forever()


if __name__ == "__main__":
    main()
