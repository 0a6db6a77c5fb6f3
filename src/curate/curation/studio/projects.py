"""A project holds one person's posts, or authors, of one round."""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from filelock import FileLock

from curate.curation.ledger import Ledger
from curate.curation.rounds.records import Round
from curate.curation.study import Study
from curate.schemas import Unit

_In = TypeVar("_In")
_Out = TypeVar("_Out")


class Queue(NamedTuple):
    """Whose work a project holds."""

    round: str
    rater: str
    unit: Unit

    @property
    def title(self) -> str:
        """The project's title, within Label Studio's 50 characters."""
        return f"{self.round} {self.unit}s: {self.rater}"[:50].strip()

    def marker(self, plan: Round) -> str:
        """What tells this project from any other study's of the same title. It stands in the description."""
        return (
            "curate-" + hashlib.sha256(repr((plan.created_at.isoformat(), *self)).encode()).hexdigest()[:12]
        )


class Project(NamedTuple):
    """Where a queue is."""

    server: str
    id: int
    account: int


def projects_in(ledger: Ledger) -> dict[Queue, Project]:
    """Each queue's latest project. A queue gets a new one if the last was deleted."""
    return {
        Queue(*row[:3]): Project(*row[3:]) for row in ledger.rows("SELECT * FROM projects ORDER BY rowid")
    }


def exchange_lock(study: Study) -> FileLock:
    """Held by a push, a pull or a withdrawal, each of which acts on what it saw on a server a moment before."""
    return FileLock(study.private / "exchange.lock")


def on_each_server(
    work: Callable[[_In], _Out], jobs: Iterable[_In], server: Callable[[_In], object]
) -> list[_Out]:
    """Do jobs, one at a time on each server and on several servers at once."""
    by_server: dict[object, list[_In]] = {}
    for job in jobs:
        by_server.setdefault(server(job), []).append(job)
    if len(by_server) < 2:
        return [work(job) for own in by_server.values() for job in own]
    with ThreadPoolExecutor(4) as pool:
        return [
            done for own in pool.map(lambda own: list(map(work, own)), by_server.values()) for done in own
        ]
