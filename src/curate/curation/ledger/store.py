"""Opening the ledger. A `with` block is one transaction, so a kill leaves all of its rows or none."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from curate.curation.study import Study
from curate.schemas import CurateError, check_format

if TYPE_CHECKING:
    import pandas as pd

LEDGER_FORMAT: Final = 1
_WAIT_SECONDS = 300  # for another command to finish writing


def timestamp(moment: datetime) -> str:
    """A time as the ledger stores it, in a form that sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def now() -> str:
    """The present, as the ledger stores it."""
    return timestamp(datetime.now(UTC))


class Ledger:
    """One transaction on the ledger. `schema.sql` describes the tables."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._erased = False

    def rows(self, query: str, *values: object) -> list[Any]:
        """A query's rows, as tuples."""
        return self._connection.execute(query, values).fetchall()

    def frame(self, query: str, *values: object) -> "pd.DataFrame":
        """A query's rows, as a DataFrame."""
        import pandas as pd

        cursor = self._connection.execute(query, values)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    def append(self, table: str, rows: Iterable[Sequence[object]], *, once: bool = False) -> None:
        """Add rows, each with a value for every column. With `once`, one whose key is stored is passed over."""
        places = ", ".join("?" * len(self.rows(f"PRAGMA table_info({table})")))
        conflict = "ON CONFLICT DO NOTHING" if once else ""
        self._connection.executemany(f"INSERT INTO {table} VALUES ({places}) {conflict}", rows)

    def erase(self, items: Collection[str]) -> None:
        """The one deletion: every row about these items. Their bytes are overwritten in the file."""
        for table in self._tables():
            self._connection.execute(f"DROP TRIGGER {table}_no_delete")
        listed = json.dumps(list(items))
        for table in ("assignments", "givens", "decisions", "repairs"):
            self.rows(f"DELETE FROM {table} WHERE item IN (SELECT value FROM json_each(?))", listed)
        self._guard()
        self._erased = True

    def _tables(self) -> list[str]:
        return [name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def _guard(self) -> None:
        for table in self._tables():
            for action in ("update", "delete"):
                self._connection.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{action} BEFORE {action} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'the ledger only appends'); END"
                )

    def _create(self) -> None:
        statement = ""
        for line in Path(__file__).with_name("schema.sql").read_text(encoding="utf-8").splitlines(True):
            if sqlite3.complete_statement(statement := statement + line):
                self._connection.execute(statement)
                statement = ""
        self._guard()
        self._connection.execute(f"PRAGMA user_version = {LEDGER_FORMAT}")


@contextmanager
def open_ledger(study: Study, *, write: bool = False) -> Iterator[Ledger]:
    """Open the ledger. Writers take turns from the start of the block, so what one reads stays true."""
    path = study.ledger_path
    if write:
        path.touch(mode=0o600)
    try:
        # Reading a study that has no ledger yet leaves no file behind.
        target = path if path.exists() else ":memory:"
        with closing(sqlite3.connect(target, timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
            ledger = Ledger(connection)
            version = ledger.rows("PRAGMA user_version")[0][0]
            check_format(path, version, LEDGER_FORMAT)
            connection.execute("BEGIN IMMEDIATE" if write or not version else "BEGIN")
            if not ledger.rows("PRAGMA user_version")[0][0]:
                ledger._create()
            yield ledger
            connection.execute("COMMIT")
            if ledger._erased:  # A page that was once split can keep a stray copy of a deleted row.
                connection.execute("VACUUM")
    except sqlite3.DatabaseError as error:
        remedies = {
            "SQLITE_BUSY": "Another command is still using it. Try again when that has finished.",
            "SQLITE_FULL": "The disk is full. Free some space and run the command again.",
            "SQLITE_IOERR": "The disk is full or failing. Check it and run the command again.",
            "SQLITE_READONLY": "It is read-only. Check its permissions.",
            "SQLITE_CANTOPEN": "It cannot be opened. Check its permissions.",
            "SQLITE_NOTADB": "It is not a ledger. Restore it from a backup.",
            "SQLITE_CORRUPT": "It is damaged. Restore it from a backup.",
        }
        remedy = remedies.get("_".join(getattr(error, "sqlite_errorname", "").split("_")[:2]))
        if remedy is None:
            raise
        raise CurateError(f"{path} could not be used. {remedy}") from None
