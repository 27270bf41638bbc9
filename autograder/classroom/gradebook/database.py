"""gradebook.sqlite, and the locks of a results folder."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from autograder.errors import UsageError

FILE_NAME = "gradebook.sqlite"
FORMAT = 1
BUSY_SECONDS = 30
SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    "CREATE TABLE students (number INTEGER PRIMARY KEY, record TEXT NOT NULL)",
    # Rows are only added. The last for a student and subject counts; student 0 is the whole class.
    """CREATE TABLE decisions (version INTEGER PRIMARY KEY, student INTEGER NOT NULL, subject TEXT NOT NULL,
        value TEXT NOT NULL, marker TEXT NOT NULL, time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP)""",
    f"PRAGMA user_version = {FORMAT}",
)


class Database:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        with self._explained():
            self._connection = sqlite3.connect(
                self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        if self._format() == 0:
            with self.transaction():
                for statement in SCHEMA if self._format() == 0 else ():
                    self.run(statement)
        if self._format() > FORMAT:
            raise UsageError(f"{self._path} was written by a newer autograder. Upgrade this one to open it.")

    def run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._explained():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is stored, or none. One inside another is part of the outer."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        with self._explained(), self._connection:
            yield

    def setting(self, name: str) -> bytes:
        rows = self.run("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else b""

    def set(self, name: str, value: bytes) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def _format(self) -> int:
        return self.run("PRAGMA user_version")[0][0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise UsageError(f"Cannot use {self._path}: {error}.") from None


@contextmanager
def locked(path: Path, waiting: str = "") -> Iterator[None]:
    """Held by one process at a time. SQLite's lock works on every system, and a kill releases it."""
    try:
        lock = sqlite3.connect(path, timeout=0.2, isolation_level=None)
    except sqlite3.OperationalError as error:
        raise UsageError(f"Cannot write in {path.parent}: {error}.") from None
    with closing(lock):
        while not _acquired(lock, path):
            print(waiting, end="\n" * bool(waiting), file=sys.stderr)
            waiting = ""
        yield


def _acquired(lock: sqlite3.Connection, path: Path) -> bool:
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        if "locked" in str(error):
            return False
        raise UsageError(f"Cannot use {path}: {error}.") from None
    return True
