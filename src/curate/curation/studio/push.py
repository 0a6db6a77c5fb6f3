"""Making the servers hold what the ledger says they should: one copy of each open task, as it now reads."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pandas as pd

from curate.curation.ledger import Ledger, now, open_ledger, timestamp
from curate.curation.rounds.records import WAITING, Round, assignments_in, find_person, find_round, rounds_in
from curate.curation.studio.client import (
    OWN,
    TIMEOUT,
    Client,
    Stored,
    Uncertain,
    Unreachable,
    connect,
    team_url,
)
from curate.curation.studio.projects import Project, Queue, exchange_lock, on_each_server, projects_in
from curate.curation.studio.tasks import Tasks, instructions
from curate.curation.study import Study
from curate.schemas import CurateError

_BATCH_TASKS, _BATCH_CHARACTERS = 10_000, 30_000_000
_ATTEMPTS = 3
#: How long an import may take to show after its answer was lost: this many seconds, and more for a large one.
GRACE_SECONDS, _TASKS_A_SECOND = 10.0, 200


@dataclass
class Sent:
    """What a push did to one project."""

    round: str
    rater: str
    unit: str
    url: str = ""
    added: int = 0
    updated: int = 0
    removed: int = 0
    open: int = 0
    held: int = 0
    """Tasks kept back by the study's cap, or by an open identifier flag."""
    problem: str | None = None


@dataclass
class Pushed:
    """What a push did."""

    projects: list[Sent] = field(default_factory=list)
    shared: bool = False
    """Whether it used a team's server, where every user can see every label."""


@dataclass
class _Job:
    queue: Queue
    plan: Round
    server: str
    project: Project | None
    items: dict[str, str]
    """Each task's item."""
    wanted: list[str]
    closed: set[str]
    held: int
    email: str | None
    account: int | None
    pending: tuple[int, str] | None
    """The number of tasks expected after an import whose outcome is unknown, and when it was sent."""


def push_round(
    study: Study,
    round: str | None = None,
    *,
    accounts: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT,
) -> Pushed:
    """Send one round's unfinished work, or every round's. It is safe to run again, whatever stopped it.

    It also tops people up to the study's cap, removes what was taken back, and updates mended posts.
    `accounts` gives a person's e-mail address on a team's server, where their name does not find it.
    """
    name = None if round is None else find_round(study, round).name
    emails = {find_person(study, rater): email.strip() for rater, email in (accounts or {}).items()}
    with exchange_lock(study):
        began = now()
        with open_ledger(study) as ledger:
            if not rounds_in(ledger):
                raise CurateError("There is no round to push. Plan one with `curate round`.")
            tasks = Tasks(study, ledger)
            jobs = list(_jobs(study, ledger, tasks, name, emails))
        tasks.refuse_raw(
            (job.plan, job.queue.unit, job.items[task])
            for job in jobs
            for task in (job.items if job.project else job.wanted)
        )

        def send(job: _Job) -> Sent:
            sent = Sent(*job.queue, held=job.held)
            try:
                with connect(study, job.queue.rater, job.server, timeout=timeout) as client:
                    _sync(study, client, job, tasks, sent, began)
            except CurateError as error:
                # A stopped server with nothing to receive is brought up to date whenever it next runs.
                if job.wanted or not (isinstance(error, Unreachable) and job.server == OWN):
                    sent.problem = str(error)
            return sent

        done = on_each_server(send, jobs, lambda job: job.server or (job.queue.rater,))
    return Pushed(
        [sent for sent in done if sent.url or sent.problem or sent.held], any(job.server for job in jobs)
    )


def _jobs(
    study: Study, ledger: Ledger, tasks: Tasks, round: str | None, emails: dict[str, str]
) -> Iterator[_Job]:
    work, rounds, projects = assignments_in(ledger), rounds_in(ledger), projects_in(ledger)
    work["send"] = _to_send(work, tasks.withheld, round, study.settings.batch_cap)
    imports = {marker: rest for marker, *rest in ledger.rows("SELECT * FROM imports ORDER BY rowid")}
    closures = dict(ledger.rows("SELECT task, at FROM closures"))
    (changed,) = ledger.rows(
        "SELECT max(at) FROM (SELECT at FROM repairs UNION SELECT pulled_at FROM responses WHERE identifier "
        "UNION SELECT ?)",
        timestamp(datetime.fromtimestamp(study.posts_path.stat().st_mtime, UTC)),
    )[0]
    team = team_url()
    known = {(queue.rater, project.server): project.account for queue, project in projects.items()}
    for key, own in work.groupby(["round", "rater", "unit"], sort=False):
        queue = Queue._make(key)
        plan, project, waiting = rounds[queue.round], projects.get(queue), own["state"].isin(WAITING)
        expected, synced = imports.get(queue.marker(plan), (0, ""))
        stale = project and synced < max(changed, *(closures.get(task, "") for task in own["task"].tolist()))
        if round not in (None, queue.round) or not (waiting.any() or stale):
            continue
        server = project.server if project else team or OWN
        yield _Job(
            queue=queue,
            plan=plan,
            server=server,
            project=project,
            items=dict(zip(own["task"].tolist(), own["item"].tolist(), strict=True)),
            wanted=own.loc[own["send"], "task"].tolist(),
            closed=set(own.loc[own["state"] == "closed", "task"]),
            held=int((waiting & ~own["send"]).sum()),
            email=emails.get(queue.rater),
            account=known.get((queue.rater, server)),
            pending=(expected, synced) if expected else None,
        )


def _to_send(work: pd.DataFrame, withheld: set[str], round: str | None, cap: int | None) -> pd.Series:
    """The open tasks, and as many planned ones as each person's cap allows, oldest first."""
    is_open = work["state"] == "open"
    ready = (
        (work["state"] == "planned")
        & ~work["item"].isin(withheld)
        & (round is None or work["round"] == round)
    )
    if cap is not None:
        ready &= (
            ready.groupby(work["rater"]).cumsum() + is_open.groupby(work["rater"]).transform("sum") <= cap
        )
    return is_open | ready


def _project(study: Study, client: Client, job: _Job) -> tuple[int, bool]:
    """The queue's project, found or made, and whether it is new."""
    queue, marker = job.queue, job.queue.marker(job.plan)
    found = job.project.id if job.project and client.is_project(job.project.id, marker) else None
    if job.server == OWN:
        account = job.account or client.own_account()
    else:
        account = (
            job.account if job.account and not job.email else client.find_account(queue.rater, job.email)
        )
    found = found or client.find_project(queue.title, marker)
    description = f"For {queue.rater} alone. Press Label All Tasks to begin. ({marker})"
    project = found or client.create_project(
        queue.title, description, job.plan.forms[queue.unit], instructions(job.plan)
    )
    if (job.server, project, account) != job.project:
        with open_ledger(study, write=True) as ledger:
            ledger.append("projects", [(*queue, job.server, project, account)])
    return project, found is None


def _sync(study: Study, client: Client, job: _Job, tasks: Tasks, sent: Sent, began: str) -> None:
    marker = job.queue.marker(job.plan)
    if not job.wanted and not (job.project and client.is_project(job.project.id, marker)):
        return
    project, new = _project(study, client, job)
    sent.url = f"{client.url}/projects/{project}"

    def data(task: str) -> dict[str, str]:
        return tasks.data(job.plan, task, job.queue.unit, job.items[task])

    def log(expected: int, delivered: list[str], at: str) -> None:
        with open_ledger(study, write=True) as ledger:
            ledger.append("imports", [(marker, expected, at)])
            ledger.append("deliveries", ((task, at) for task in delivered), once=True)

    pending, failures = None if new else job.pending, 0
    doubtful = pending is not None
    stored = [] if new else _look(client, project, pending)
    before = {one.task for one in stored}
    # A flagged post that is already open stays so, but is not sent again if its project was deleted.
    wanted = [task for task in job.wanted if task in before or job.items[task] not in tasks.withheld]
    while True:
        have, count = {one.task for one in stored}, len(stored)
        try:
            for batch in _batches(data(task) for task in wanted if task not in have):
                count += len(batch)
                log(count, [], now())
                client.add_tasks(project, batch)
            break
        except Uncertain:
            if (failures := failures + 1) == _ATTEMPTS:
                raise
            stored, doubtful = _look(client, project, (count, now())), True
    if doubtful and count > len(stored):  # The lost import may yet have landed beside its repeat.
        stored = client.tasks(project)

    needless = _needless(stored, job)
    client.delete_tasks(project, sorted(needless))
    for one in stored:
        kept = one.id not in needless and one.task in job.items and job.items[one.task] not in tasks.withheld
        if kept and one.data != (current := data(one.task)):
            client.update_task(one.id, current)
            sent.updated += 1
    log(0, [*wanted, *(before & job.items.keys())], began)
    sent.added, sent.removed, sent.open = len(set(wanted) - before), len(needless), len(wanted)


def _look(client: Client, project: int, pending: tuple[int, str] | None) -> list[Stored]:
    """The project's tasks, once an import that may still be under way has had time to show."""
    if pending:
        expected, at = pending
        deadline = (
            datetime.fromisoformat(at).timestamp()
            + GRACE_SECONDS
            + min(expected, _BATCH_TASKS) / _TASKS_A_SECOND
        )
        while client.count(project) < expected and time.time() < deadline:
            time.sleep(0.5)
    return client.tasks(project)


def _batches(tasks: Iterator[dict[str, str]]) -> Iterator[list[dict[str, str]]]:
    batch: list[dict[str, str]] = []
    size = 0
    for data in tasks:
        batch.append(data)
        size += sum(map(len, data.values()))
        if len(batch) == _BATCH_TASKS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _needless(stored: list[Stored], job: _Job) -> set[int]:
    """Tasks that were taken back, and second copies. One that holds an annotation is never deleted."""
    seen = {one.task for one in stored if one.touched} | job.closed
    needless = set()
    for one in stored:
        if not one.touched and one.task in seen and one.task in job.items:
            needless.add(one.id)
        seen.add(one.task)
    return needless
