"""Erasing an author who withdraws from the ledger, the servers and the files that rounds have left."""

import json
import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from curate.curation.exports import TASK_FIELD
from curate.curation.ledger import open_ledger
from curate.curation.rounds.records import rounds_in
from curate.curation.studio.client import OWN, connect
from curate.curation.studio.install import DATABASE
from curate.curation.studio.projects import exchange_lock, projects_in
from curate.curation.studio.servers import clear_exports, list_servers
from curate.curation.study import Study
from curate.curation.tables import read_table, write_table
from curate.schemas import CurateError


def forget_author(study: Study, author: str) -> list[Path]:
    """Erase everything that rounds hold about an author, given by pseudonym, while their posts are still stored.

    The study's own servers need not be running. If a team's server cannot be reached, the ledger is left
    whole, so that running this again finishes the job. The adjudication sheets, and the pulled files inside the
    study, lose the author's rows. The result lists other pulled files, which the caller must see to.
    """
    posts = study.posts()
    with exchange_lock(study):
        with open_ledger(study) as ledger:
            work = ledger.rows(
                "SELECT task, round, rater, unit, item FROM assignments WHERE author = ?", author
            )
            rounds, projects = rounds_in(ledger), projects_in(ledger)
            files = ledger.rows("SELECT path, ours FROM files")
        own = posts[posts["author"] == author]
        tasks, items = {row[0] for row in work}, {author, *own["id"], *(row[4] for row in work)}

        for server in list_servers(study).values():
            _erase_tasks(server.folder / DATABASE, tasks)
            clear_exports(server, snapshots=True)
        queues = {tuple(row[1:4]) for row in work}
        for queue, project in projects.items():
            if project.server != OWN and queue in queues:
                with connect(study, queue.rater, project.server) as client:
                    if client.is_project(project.id, queue.marker(rounds[queue.round])):
                        client.delete_tasks(
                            project.id, [one.id for one in client.tasks(project.id) if one.task in tasks]
                        )
                        client.delete_snapshots(project.id)

        # A foreign export may know a post only by its text. Someone else's identical words are not theirs.
        texts = set(own["text"].str.strip()) - {"", *posts.loc[posts["author"] != author, "text"].str.strip()}
        left = [
            path
            for stored, ours in files
            if (path := study.root / stored).exists()
            and not _erase_rows(
                path, tasks | items, texts, rewrite=bool(ours) or not Path(stored).is_absolute()
            )
        ]
        with open_ledger(study, write=True) as ledger:
            ledger.erase(items)
    return left


def _erase_tasks(database: Path, tasks: Collection[str]) -> None:
    """Delete tasks from a server's own database, with every row that refers to them, and rewrite the file."""
    if not tasks:
        return
    with closing(sqlite3.connect(database, timeout=300, isolation_level=None)) as connection:
        connection.executescript("PRAGMA secure_delete = ON; BEGIN IMMEDIATE;")
        references = connection.execute(
            'SELECT key."table", m.name, key."from" FROM sqlite_master m, pragma_foreign_key_list(m.name) key '
            "WHERE m.type = 'table'"
        ).fetchall()

        def delete(table: str, column: str, values: Collection[object]) -> None:
            # Django's keys are whole numbers, so they are the rowids.
            query = (
                f'DELETE FROM "{table}" WHERE {column} IN (SELECT value FROM json_each(?)) RETURNING rowid'
            )
            if gone := [row for (row,) in connection.execute(query, [json.dumps(list(values))]).fetchall()]:
                for parent, child, key in references:
                    if parent == table:
                        delete(child, f'"{key}"', gone)

        delete("task", f"json_extract(data, '$.{TASK_FIELD}')", tasks)
        connection.execute("COMMIT")
        connection.execute("VACUUM")


def _erase_rows(path: Path, ids: set[str], texts: set[str], *, rewrite: bool) -> bool:
    """Whether the file is now free of the rows that hold one of these ids or texts."""

    def holds(key: object, cell: object) -> bool:
        if isinstance(cell, dict):
            return any(holds(*field) for field in cell.items())
        return isinstance(cell, str) and (cell.strip() in ids or (key == "text" and cell.strip() in texts))

    try:
        table = read_table(path)
    except CurateError:  # Such as doccano's ZIP.
        return False
    others = [not holds(None, row) for row in table.to_dict("records")]
    if rewrite and not any(others):
        path.unlink()
    elif rewrite and not all(others):
        write_table(table[others], path, private=True)
    return rewrite or all(others)
