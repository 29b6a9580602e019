"""Backups. Each is one SQLite file, whichever database it is of, and restores to either."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL

from unoarena.errors import InvalidInputError, NotFoundError, UnavailableError
from unoarena_server.store.copying import OnProgress, copy, revision_of
from unoarena_server.store.database import Database
from unoarena_server.store.outages import OutageError

_PAGES_AT_ONCE = 2048


def back_up(database: Database, file: Path, on_progress: OnProgress) -> None:
    """Write one state of a database that may be in use. The file appears whole or not at all."""
    revision_of(database)
    try:
        # Only its owner can read what mkstemp makes.
        handle, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    except OSError as error:
        raise InvalidInputError(f"Cannot write in {file.parent}: {error.strerror}.") from None
    unfinished = Path(name)
    try:
        if problem := _write(database, unfinished, on_progress) or _damage(unfinished):
            raise UnavailableError(
                f"No backup was written to {file}: {problem}. "
                "Check the free space there, and the database and its disk."
            )
        os.fsync(handle)
        unfinished.replace(file)
    finally:
        os.close(handle)
        for ending in ("", "-journal", "-wal", "-shm"):
            Path(f"{unfinished}{ending}").unlink(missing_ok=True)


def restore(file: Path, target: Database, on_progress: OnProgress) -> dict[str, int]:
    """Fill an empty database from a backup. Return each table's count of rows."""
    if damage := _damage(file):
        raise InvalidInputError(
            f"{file} is damaged, or is no backup: {damage}. "
            "Give a file that `unoarena db backup` wrote, unpacked if you have compressed it."
        )
    with _opened(file) as source:
        try:
            revision_of(source)
        except NotFoundError:
            raise InvalidInputError(
                f"{file} holds no arena. Give a file that `unoarena db backup` wrote."
            ) from None
        return copy(source, target, on_progress)


@contextmanager
def _opened(file: Path) -> Iterator[Database]:
    database = Database(URL.create("sqlite", database=str(file)).render_as_string())
    try:
        yield database
    finally:
        database.engine.dispose()


def _write(database: Database, file: Path, on_progress: OnProgress) -> str:
    """Return what went wrong, if anything did."""
    try:
        if database.is_sqlite:
            _copy_pages(database, file, on_progress)
        else:
            with _opened(file) as target:
                copy(database, target, on_progress)
    except OutageError as error:
        # Its own words would say that the arena is paused, when only the backup's disk is full.
        return error.cause or "the connection was lost"
    return ""


def _copy_pages(database: Database, file: Path, on_progress: OnProgress) -> None:
    with database.read() as session, closing(sqlite3.connect(file)) as target:
        connection = session.connection()
        # Reading fixes the snapshot. Without one, the copy would start again at every commit.
        connection.exec_driver_sql("SELECT count(*) FROM sqlite_master").all()
        source = connection.connection.driver_connection
        assert isinstance(source, sqlite3.Connection)
        source.backup(
            target,
            pages=_PAGES_AT_ONCE,
            progress=lambda _, left, total: on_progress(total - left, total),
        )
        # Out of WAL mode it is one file, which can be read from a disk that is read-only.
        target.execute("PRAGMA journal_mode = DELETE")


def _damage(file: Path) -> str:
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            verdict: str = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else verdict.rpartition("\n")[2]
