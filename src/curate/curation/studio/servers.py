"""A server for each annotator, on loopback. Nothing less keeps Label Studio's users from each other's labels."""

import hashlib
import json
import re
import secrets
import shutil
import subprocess
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

import psutil
from filelock import FileLock
from pydantic import Field

from curate.curation.files import atomic_file, write_text
from curate.curation.ledger import open_ledger
from curate.curation.studio.install import DATABASE, install, server_command, server_environment, template
from curate.curation.study import Study
from curate.schemas import CurateError, Model

FIRST_PORT: Final = 8101
_RECORD = "server.json"
_START_SECONDS, _STOP_SECONDS = 600, 15


class Server(Model):
    """One person's server. Its login and port stay the same from one start to the next."""

    rater: str
    folder: Path = Field(exclude=True)
    login: str
    password: str = Field(repr=False)
    token: str = Field(repr=False)
    port: int
    pid: int | None = None
    started: tuple[float, float] | None = Field(default=None, description="By the clock, and since boot.")

    @property
    def url(self) -> str:
        """Its address."""
        return f"http://127.0.0.1:{self.port}"

    @property
    def running(self) -> bool:
        """Whether it is up and answering."""
        return self.process() is not None and _port(self) == self.port

    def process(self) -> psutil.Process | None:
        """The process that curate started, if it lives. An id alone could since have gone to another program."""
        if self.pid is None or self.started is None:
            return None
        with suppress(psutil.Error, OSError):
            process = psutil.Process(self.pid)
            # Setting the clock moves one of the two, and which depends on the system.
            same = any(
                abs(one - other) < 0.05 for one, other in zip(_start_time(process), self.started, strict=True)
            )
            if same and (command := process.cmdline()):  # One that has ended has no command.
                # A copy of a study holds the original's record. A study that moved has left its old folder.
                folder = Path(command[-1])
                return process if not folder.exists() or folder.samefile(self.folder) else None
        return None


def _start_time(process: psutil.Process) -> tuple[float, float]:
    return process.create_time(), process.create_time() - psutil.boot_time()


def _port(server: Server) -> int | None:
    """The port that a server writes down once it listens."""
    path = server.folder / "port"
    return int(path.read_text()) if path.exists() else None


def _save(server: Server, **changes: object) -> Server:
    server = server.model_copy(update=changes)
    write_text(server.folder / _RECORD, server.model_dump_json(), private=True)
    return server


def _lock(study: Study) -> FileLock:
    return FileLock(study.private / "servers.lock")


def list_servers(study: Study) -> dict[str, Server]:
    """Every server that the study has had, by person."""
    records = sorted((study.private / "studio").glob(f"*/{_RECORD}"))
    servers = (Server(**json.loads(path.read_bytes()), folder=path.parent) for path in records)
    return {server.rater: server for server in servers}


def _with_work(study: Study) -> list[str]:
    with open_ledger(study) as ledger:
        waiting = ledger.rows(
            "SELECT DISTINCT rater FROM assignments WHERE task NOT IN (SELECT task FROM closures) "
            "AND task NOT IN (SELECT task FROM responses WHERE status != 'set aside') ORDER BY rater"
        )
    return [rater for (rater,) in waiting]


def _named(names: Iterable[str], known: Iterable[str]) -> list[str]:
    spelt = {name.casefold(): name for name in known}
    for name in names:
        if name.casefold() not in spelt:
            raise CurateError(f"The study has nobody called '{name}'. Its people are listed in study.toml.")
    return list(dict.fromkeys(spelt[name.casefold()] for name in names))


def start_servers(study: Study, raters: Sequence[str] = ()) -> list[Server]:
    """Start a server for each person named, or else for everyone with unfinished work, and wait for them.

    Label Studio is installed first if need be. A server that is already up is left as it is.
    """
    with _lock(study):
        known = list_servers(study)
        names = _named(raters, [*study.settings.annotators, *study.settings.experts, *known]) or _with_work(
            study
        )
        if not names:
            raise CurateError(
                "Nobody has unfinished work. Plan some with `curate round`, or name whose server to start."
            )
        install()
        for name in names:
            if name not in known:
                ports = {server.port for server in known.values()}
                known[name] = _create(
                    study, name, min(set(range(FIRST_PORT, FIRST_PORT + len(ports) + 1)) - ports)
                )
        starting = [known[name] if known[name].process() else _launch(known[name]) for name in names]
        try:
            return [_await(server) for server in starting]
        except BaseException:
            _stop([server for server in starting if server.pid != known[server.rater].pid])
            raise


def _create(study: Study, rater: str, port: int) -> Server:
    plain = re.sub(r"[^a-z0-9]+", "-", rater.lower()).strip("-")[:30] or "annotator"
    folder = study.private / "studio" / f"{plain}-{hashlib.sha256(rater.encode()).hexdigest()[:6]}"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / DATABASE).exists():
        with atomic_file(folder / DATABASE, private=True) as draft:
            shutil.copyfile(template(), draft)
    password, token = "-".join(secrets.token_hex(2) for _ in range(5)), secrets.token_hex(20)
    return _save(
        Server(
            rater=rater,
            folder=folder,
            login=f"{plain}@curate.local",
            password=password,
            token=token,
            port=port,
        )
    )


def _launch(server: Server) -> Server:
    (server.folder / "port").unlink(missing_ok=True)
    with (server.folder / "start.log").open("w") as log:
        child = subprocess.Popen(
            [*server_command(), str(server.folder)],
            cwd=server.folder,
            env=server_environment(server.folder),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    # The child waits for its settings, and ends if none come. So none can run without being on record.
    server = _save(server, pid=child.pid, started=_start_time(psutil.Process(child.pid)))
    job = server.model_dump(include={"login", "password", "token", "port"})
    job["cookie"] = f"curate-{hashlib.sha256(server.token.encode()).hexdigest()[:8]}"
    if child.stdin:
        with suppress(BrokenPipeError), child.stdin:
            child.stdin.write(json.dumps(job).encode())
    child.returncode = 0  # It outlives this command on purpose, so Popen need not warn.
    return server


def _await(server: Server) -> Server:
    deadline = time.monotonic() + _START_SECONDS
    while (port := _port(server)) is None:
        if server.process() is None or time.monotonic() > deadline:
            raise CurateError(
                f"The server of {server.rater} did not start. See {server.folder / 'start.log'}."
            )
        time.sleep(0.1)
    return _save(server, port=port)


def stop_servers(study: Study, raters: Sequence[str] = ()) -> list[str]:
    """Stop the named people's servers, or all, and say whose were running. Their data stays."""
    with _lock(study):
        known = list_servers(study)
        names = _named(raters, [*study.settings.annotators, *study.settings.experts, *known]) or list(known)
        return _stop([known[name] for name in names if name in known])


def _stop(servers: list[Server]) -> list[str]:
    live = {server.rater: process for server in servers if (process := server.process())}
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in filter(None, (server.process() for server in servers)):
            with suppress(psutil.NoSuchProcess):
                end(process)
        deadline = time.monotonic() + _STOP_SECONDS
        while any(server.process() for server in servers) and time.monotonic() < deadline:
            time.sleep(0.05)
    return list(live)


def clear_exports(server: Server, *, snapshots: bool = False) -> None:
    """Delete the copy that Label Studio keeps of every export, and perhaps the snapshots that people saved."""
    for name in ("export", "media/export") if snapshots else ("export",):
        for path in filter(Path.is_file, list((server.folder / name).rglob("*"))):
            path.unlink(missing_ok=True)
