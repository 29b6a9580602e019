"""Celery's SQLAlchemy transport, made quick to wake and cheap while idle."""

import sqlite3
import threading
import time
from contextlib import closing
from queue import Empty
from typing import Any

from kombu import Connection
from kombu.transport import sqlalchemy as transport
from sqlalchemy import Engine, event
from sqlalchemy.exc import DatabaseError

from unoarena.errors import UnavailableError
from unoarena_server.runtime.settings import EMBEDDED_BROKER, Queue, is_embedded_broker
from unoarena_server.store.database import Database

_POLL_EVERY = 0.15
_POLL_IDLY = 0.4
_IDLE_AFTER = 5.0
_WAITING = (
    "SELECT name FROM kombu_queue WHERE id IN (SELECT queue_id FROM kombu_message WHERE visible)"
)
# The transport only hides a message that it has delivered.
_FORGET_DELIVERED = """
CREATE TRIGGER IF NOT EXISTS forget_delivered AFTER UPDATE OF visible ON kombu_message
BEGIN DELETE FROM kombu_message WHERE NOT visible; END
"""

# A task that this process sends to itself need not wait for the next poll.
_sent_here = threading.Event()


class _Channel(transport.Channel):
    _peephole: sqlite3.Connection | None = None
    _waiting: frozenset[str] | None = None
    """The queues that have a task, or None if that is not known."""
    _busy_at = 0.0

    def drain_events(self, *arguments: Any, **options: Any) -> Any:
        _sent_here.clear()
        self._waiting = self._peek()
        if self._waiting != frozenset():
            self._busy_at = time.monotonic()
        try:
            return super().drain_events(*arguments, **options)
        except Empty:
            idle = time.monotonic() - self._busy_at > _IDLE_AFTER
            _sent_here.wait(_POLL_IDLY if idle else _POLL_EVERY)
            raise

    def close(self) -> None:
        if self._peephole:
            self._peephole.close()
            self._peephole = None
        super().close()

    def _peek(self) -> frozenset[str] | None:
        """The transport's own look takes a write lock and a hundred times as long."""
        try:
            if self._peephole is None:
                path = str(self.session.get_bind().engine.url.database)
                self._peephole = sqlite3.connect(path, check_same_thread=False)
            return frozenset(name for (name,) in self._peephole.execute(_WAITING))
        except sqlite3.Error:
            # The transport meets the same fault, and reports it in the way that Celery expects.
            return None

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        if self._waiting is not None and queue not in self._waiting:
            raise Empty
        return super()._get(queue)

    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        super()._put(queue, payload, **options)
        _sent_here.set()

    def _engine_from_config(self) -> Engine:
        engine: Engine = super()._engine_from_config()
        event.listen(engine, "connect", _set_up)
        return engine


def _set_up(connection: sqlite3.Connection, _: object) -> None:
    # A power cut may then lose the last messages, which are sent again.
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA wal_autocheckpoint = 40")
    connection.execute("PRAGMA journal_size_limit = 200000")


def install() -> None:
    """Only the class's attributes are read; a transport's options go to SQLAlchemy."""
    transport.Transport.polling_interval = 0
    transport.Transport.Channel = _Channel


def prepare(url: str, database: Database) -> None:
    """Make the transport's file, if the URL is its own."""
    if not is_embedded_broker(url):
        return
    path = url.removeprefix(EMBEDDED_BROKER)
    # In a writer's turn, so that two processes do not make it at once.
    with database.write():
        try:
            with closing(sqlite3.connect(path, timeout=20)) as file, Connection(url) as connection:
                file.execute("PRAGMA journal_mode = WAL")
                for queue in Queue:
                    connection.SimpleQueue(queue.value).close()
                file.execute(_FORGET_DELIVERED)
        except (sqlite3.DatabaseError, DatabaseError) as error:
            cause = getattr(error, "orig", error)
            raise UnavailableError(
                f"Cannot use the broker's file {path}: {cause}. Check the disk's free space, or "
                "delete the file: its tasks are sent again."
            ) from None
