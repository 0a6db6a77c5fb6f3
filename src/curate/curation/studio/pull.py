"""Fetching annotations from the servers into the ledger."""

from curate.curation.exports import Annotation, from_tasks
from curate.curation.ledger import open_ledger
from curate.curation.rounds.records import find_round, rounds_in
from curate.curation.rounds.responses import Checker, Pulled, record
from curate.curation.studio.client import OWN, TIMEOUT, Unreachable, connect
from curate.curation.studio.projects import Queue, exchange_lock, on_each_server, projects_in
from curate.curation.studio.servers import clear_exports, list_servers
from curate.curation.study import Study
from curate.schemas import CurateError

_DELETED = "The project '{}' was deleted. What was pulled is safe, and `curate push` sends the rest again."


def pull_round(study: Study, round: str | None = None, *, timeout: float = TIMEOUT) -> Pulled:
    """Append what is new in one round's projects, or in every round's. Nothing on a server is changed.

    A project that cannot be read is listed in `problems`, and the rest are still recorded. A stopped server
    is no problem if it holds no open work.
    """
    name = None if round is None else find_round(study, round).name
    pulled = Pulled()
    with exchange_lock(study):
        with open_ledger(study) as ledger:
            rounds = rounds_in(ledger)
            projects = {
                queue: where for queue, where in projects_in(ledger).items() if name in (None, queue.round)
            }
            unfinished = set(
                ledger.rows(
                    "SELECT DISTINCT round, rater, unit FROM assignments JOIN deliveries USING (task) "
                    "WHERE task NOT IN (SELECT task FROM responses UNION SELECT task FROM closures)"
                )
            )
        if not projects:
            raise CurateError("Nothing has been pushed yet. Run `curate push`, or name the files to pull.")

        def fetch(queue: Queue) -> tuple[Queue, list[Annotation], str | None]:
            project = projects[queue]
            try:
                with connect(study, queue.rater, project.server, timeout=timeout) as client:
                    if not client.is_project(project.id, queue.marker(rounds[queue.round])):
                        return queue, [], _DELETED.format(queue.title) if queue in unfinished else None
                    tasks = client.export(project.id, snapshot=project.server != OWN)
                if project.server == OWN:
                    clear_exports(list_servers(study)[queue.rater])
                return queue, from_tasks(enumerate(tasks, 1), source=client.url), None
            except CurateError as error:
                idle = isinstance(error, Unreachable) and project.server == OWN and queue not in unfinished
                return queue, [], None if idle else str(error)

        fetched = on_each_server(fetch, projects, lambda queue: projects[queue].server or (queue.rater,))
        with open_ledger(study, write=True) as ledger:
            checker, responses = Checker(ledger), []
            for queue, annotations, _ in fetched:
                account = str(projects[queue].account)
                for made in annotations:
                    if checker.tasks.get(made.item, ())[:3] == queue:
                        responses.append(checker.check(made.item, made, whole_form=True, account=account))
                    else:
                        pulled.strangers += 1
            record(ledger, study, responses, pulled)
    pulled.problems = list(dict.fromkeys(problem for _, _, problem in fetched if problem))
    return pulled
