"""The calls that curate makes to Label Studio, through its SDK, with errors that quote no post and no token."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Final
from urllib.parse import urlsplit

import httpx
import orjson

from curate.curation.exports import TASK_FIELD
from curate.curation.studio.servers import list_servers
from curate.curation.study import Study
from curate.schemas import CurateError

#: In the ledger, the `server` of a project on its annotator's own server, whose port may change.
OWN: Final = ""
TIMEOUT: Final = 600.0
_SNAPSHOT = "curate pull"
_ONCE: Any = {"max_retries": 0}  # The SDK would repeat a POST after a 504, and so store it twice.


class Unreachable(CurateError):
    """The server is stopped, or cannot be reached."""


class Uncertain(CurateError):
    """The request was sent, and nobody knows whether the server acted on it."""


class Missing(CurateError):
    """The server has no such thing."""


@dataclass(frozen=True)
class Stored:
    """A task on a server."""

    id: int
    data: dict[str, Any]
    touched: bool

    @property
    def task(self) -> str:
        """Its id in the ledger."""
        return str(self.data.get(TASK_FIELD))


def team_url() -> str | None:
    """The address of the team's own server, if `LABEL_STUDIO_URL` names one."""
    url = os.environ.get("LABEL_STUDIO_URL", "").strip().rstrip("/")
    if not url:
        return None
    try:
        parts = urlsplit(url)
        plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        plain = False
    if not plain or parts.username or parts.query or parts.fragment:
        raise CurateError("LABEL_STUDIO_URL must be a plain address, such as https://label.example.org.")
    if parts.scheme == "http" and parts.hostname not in ("127.0.0.1", "localhost", "::1"):
        raise CurateError(
            "LABEL_STUDIO_URL starts with http://, which would send posts and the token across the network "
            "unencrypted. Use https://, or an SSH tunnel to localhost."
        )
    return url


def connect(study: Study, rater: str, server: str, *, timeout: float = TIMEOUT) -> "Client":
    """A client for the server that the ledger names. The team's token goes only to the address set beside it."""
    if server == OWN:
        own = list_servers(study).get(rater)
        if own is None or not own.running:
            raise Unreachable(f"The server of {rater} is not running. Start it with `curate studio up`.")
        return Client(own.url, own.token, timeout=timeout)
    if team_url() != server:
        raise Unreachable(
            f"Some of this work is on {server}. Set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY for it."
        )
    token = os.environ.get("LABEL_STUDIO_API_KEY", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise Unreachable("Set LABEL_STUDIO_API_KEY to a token from Label Studio's Account & Settings page.")
    return Client(server, token, timeout=timeout)


class Client:
    """One server. Use it in a `with` block."""

    def __init__(self, url: str, token: str, *, timeout: float = TIMEOUT) -> None:
        from label_studio_sdk import LabelStudio

        self.url, self._timeout = url, timeout
        # A proxy named in the environment has no business with loopback.
        self._http = httpx.Client(timeout=timeout, trust_env=url.startswith("https"))
        with self._errors():
            self._sdk: Any = LabelStudio(  # type: ignore[no-untyped-call]
                base_url=url, api_key=token, timeout=timeout, httpx_client=self._http
            )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """The SDK's errors quote the response, which may quote a post."""
        from label_studio_sdk.core.api_error import ApiError

        try:
            yield
        except ApiError as error:
            status = error.status_code or 0
            if status in (401, 403):
                raise CurateError(
                    f"{self.url} refused the token. Check that it is current, and for that server."
                ) from None
            answer = f"{self.url} answered {status}."
            if status >= 500 or status in (408, 409, 429):
                raise Uncertain(f"{answer} Nothing is lost: run the command again.") from None
            if status == 404 or status < 400:
                kind = Missing if status == 404 else CurateError
                raise kind(f"{answer} Check that it is the address of Label Studio itself.") from None
            raise CurateError(f"{answer} Its version or its limit on uploads may not suit curate.") from None
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise Unreachable(
                f"Cannot reach {self.url}. Check the address, its certificate, and that it is up."
            ) from None
        except (httpx.HTTPError, orjson.JSONDecodeError):
            raise Uncertain(
                f"{self.url} did not answer in full. Nothing is lost: run the command again."
            ) from None

    def own_account(self) -> int:
        """The id of the token's owner."""
        with self._errors():
            return int(self._sdk.users.whoami().id)

    def find_account(self, rater: str, email: str | None) -> int:
        """The id of the user with that address, or else of the one whose address or name is the rater's."""
        with self._errors():
            users = self._sdk.users.list()

        def names(user: Any) -> set[str]:
            full = f"{user.first_name} {user.last_name}"
            return {
                str(name).casefold() for name in (user.email, user.email.split("@")[0], user.first_name, full)
            }

        found = [
            user
            for user in users
            if (user.email.casefold() == email.casefold() if email else rater.casefold() in names(user))
        ]
        if len(found) != 1:
            raise CurateError(
                f"{self.url} has {len(found) or 'no'} accounts that could be {rater}'s. They sign up by the "
                f"invitation link on its Organization page. Then name theirs with --account {rater}=EMAIL."
            )
        return int(found[0].id)

    def find_project(self, title: str, marker: str) -> int | None:
        """The oldest project that carries the marker. Titles are not unique."""
        with self._errors():
            found = [
                p.id
                for p in self._sdk.projects.list(title=title, page_size=100)
                if marker in (p.description or "")
            ]
        return min(found, default=None)

    def is_project(self, project: int, marker: str) -> bool:
        """Whether that project is still there. A server that was wiped gives its ids out again."""
        try:
            with self._errors():
                return marker in (self._sdk.projects.get(project).description or "")
        except Missing:
            return False

    def create_project(self, title: str, description: str, form: str, instructions: str) -> int:
        """Make a project whose tasks come in order, and in which a skipped task never comes back."""
        with self._errors():
            made = self._sdk.projects.create(
                title=title,
                description=description,
                label_config=form,
                expert_instruction=instructions,
                sampling="Sequential sampling",
                show_skip_button=True,
                skip_queue="IGNORE_SKIPPED",
                enable_empty_annotation=True,
                show_collab_predictions=False,
                request_options=_ONCE,
            )
        return int(made.id)

    def count(self, project: int) -> int:
        """How many tasks a project has."""
        with self._errors():
            return int(self._sdk.projects.get(project).task_number)

    def tasks(self, project: int) -> list[Stored]:
        """A project's tasks, oldest first."""
        fields = "id,data,total_annotations,cancelled_annotations"
        with self._errors():
            pages = self._sdk.tasks.list(
                project=project, fields="task_only", include=fields, page_size=5000, resolve_uri=False
            )
            found = {
                t.id: Stored(t.id, t.data, bool(t.total_annotations or t.cancelled_annotations))
                for t in pages
            }
        return [found[number] for number in sorted(found)]

    def add_tasks(self, project: int, tasks: Sequence[dict[str, str]]) -> None:
        """Import tasks in one request, which is never repeated."""
        with self._errors():
            done = self._sdk.projects.import_tasks(
                project, request=[{"data": data} for data in tasks], request_options=_ONCE
            )
        if done.task_count != len(tasks):
            raise Uncertain(f"{self.url} did not confirm every task. Run the command again.")

    def update_task(self, task: int, data: dict[str, str]) -> None:
        """Replace a task's data."""
        with self._errors():
            self._sdk.tasks.update(str(task), data=data)

    def delete_tasks(self, project: int, tasks: Sequence[int]) -> None:
        """Delete tasks with their annotations."""
        if tasks:
            with self._errors():
                self._sdk.actions.create(
                    id="delete_tasks", project=project, selected_items={"all": False, "included": list(tasks)}
                )

    def export(self, project: int, *, snapshot: bool) -> list[dict[str, Any]]:
        """The tasks that have an annotation or a skip.

        A plain export leaves a copy on the server's disk that no call can delete. A snapshot can be deleted.
        """
        exports = self._sdk.projects.exports
        with self._errors():
            if not snapshot:
                content = b"".join(
                    exports.download_sync(project, export_type="JSON", download_resources=False)
                )
            else:
                made = exports.create(project, title=_SNAPSHOT, request_options=_ONCE)
                deadline = time.monotonic() + self._timeout
                while made.status != "completed":
                    if made.status == "failed" or time.monotonic() > deadline:
                        raise Uncertain(f"{self.url} did not finish an export. Run the command again.")
                    time.sleep(0.5)
                    made = exports.get(project, made.id)
                content = b"".join(exports.download(project, made.id, export_type="JSON"))
                self.delete_snapshots(project, title=_SNAPSHOT)
            tasks: list[dict[str, Any]] = orjson.loads(content)
        return tasks

    def delete_snapshots(self, project: int, *, title: str | None = None) -> None:
        """Delete a project's saved exports, or those with this title."""
        with self._errors():
            for saved in self._sdk.projects.exports.list(project):
                if title in (None, saved.title):
                    self._sdk.projects.exports.delete(project, saved.id)
