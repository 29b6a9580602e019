"""Connections and transactions, alike on SQLite and PostgreSQL."""

import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from unoarena.errors import InvalidInputError
from unoarena_server.store import postgresql
from unoarena_server.store.outages import Outage, OutageError, classify

_WRITERS_LOCK = 0x554E4F
_PATIENCE_SECONDS = 20
_TURN_SECONDS = 5
_CONNECTIONS_KEPT = 8
# After an outage, other processes need this long to be heard from again.
_RECOVERY_SECONDS = 6
_LOCK_NOT_AVAILABLE = "55P03"

# A timeout for idle transactions would miss a process that froze in the middle of a statement.
_END_FROZEN_WRITERS = f"""
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND objid = {_WRITERS_LOCK} AND granted
  AND datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
  AND greatest(query_start, state_change) < clock_timestamp() - interval '{_TURN_SECONDS - 1} s'
"""


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.get_backend_name() == "sqlite" and url.database:
        return url
    raise InvalidInputError(
        "The database URL should read postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
    )


class Database:
    def __init__(self, url: str) -> None:
        self.url = parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        arguments: dict[str, Any] = {"timeout": _PATIENCE_SECONDS}
        if not self.is_sqlite:
            arguments = postgresql.connect_arguments(self.url, _PATIENCE_SECONDS)
        self.engine = create_engine(
            self.url,
            connect_args=arguments,
            pool_size=_CONNECTIONS_KEPT,
            # The threads are the limit. With a lower one they could starve the heartbeat, or each
            # hold a connection and wait for a second.
            max_overflow=-1,
            pool_pre_ping=not self.is_sqlite,
            hide_parameters=True,
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _set_up_sqlite)
        self._outage: Outage | None = None
        self._outage_until = 0.0

    @property
    def outage(self) -> Outage | None:
        """Why this process cannot write, or could not until a moment ago."""
        return self._outage if time.monotonic() < self._outage_until else None

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that sees one state of the database throughout."""
        with self.explaining(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            with Session(connection, info={"outage": self.outage}) as session:
                yield session

    @contextmanager
    def write(self, *, shared: bool = False) -> Iterator[Session]:
        """A transaction that commits at its end.

        Writers take turns, as SQLite makes them, so what one reads stays true until it commits.
        On PostgreSQL `shared` writers run beside each other: they must only update rows
        conditionally or by adding to them, and in order of their keys.
        """
        try:
            with self.explaining(), self.engine.connect() as connection:
                self.begin_writing(connection, shared=shared)
                with Session(connection, expire_on_commit=False) as session:
                    yield session
                    session.flush()
                    session.expunge_all()
                    connection.commit()
        except OutageError as error:
            self._outage, self._outage_until = error.outage, math.inf
            raise
        self._outage_until = min(self._outage_until, time.monotonic() + _RECOVERY_SECONDS)

    def begin_writing(self, connection: Connection, *, shared: bool = False) -> None:
        if self.is_sqlite:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            return
        lock = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        take_turn = (
            f"SELECT set_config('lock_timeout', '{_TURN_SECONDS}s', true), {lock}({_WRITERS_LOCK}),"
            f" set_config('lock_timeout', '{_PATIENCE_SECONDS}s', true)"
        )
        for tries_left in reversed(range(_PATIENCE_SECONDS // _TURN_SECONDS)):
            try:
                connection.exec_driver_sql(take_turn)
                return
            except exc.OperationalError as error:
                if not tries_left or getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                    raise
            connection.rollback()
            connection.exec_driver_sql(_END_FROZEN_WRITERS)
            connection.rollback()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Raise an outage as an OutageError, and leave any other error as it is."""
        try:
            yield
        except (exc.SQLAlchemyError, sqlite3.Error, OSError) as error:
            if outage := classify(error):
                raise OutageError(outage, error) from error
            raise


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # Transactions are begun by hand, so that a writer can ask for the lock first.
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    # With WAL, a power cut may then lose the last commits, whole. Their games are played again.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA journal_size_limit = 67108864")
