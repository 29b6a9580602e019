"""Celery's SQLAlchemy transport, made quick to wake and cheap while idle."""

import sqlite3
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy as transport

_POLL_SECONDS = 0.15


class _Channel(transport.Channel):
    _peephole: sqlite3.Connection | None = None

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        """The transport's own look takes a write lock and a hundred times as long."""
        try:
            if self._peephole is None:
                path = str(self.session.get_bind().engine.url.database)
                self._peephole = sqlite3.connect(path, check_same_thread=False)
            waiting = self._peephole.execute("SELECT 1 FROM kombu_message WHERE visible").fetchall()
        except sqlite3.Error:
            # The transport meets the same fault, and reports it in the way that Celery expects.
            return super()._get(queue)
        if not waiting:
            raise Empty
        return super()._get(queue)

    def close(self) -> None:
        if self._peephole:
            self._peephole.close()
            self._peephole = None
        super().close()


def install() -> None:
    """Only the class's attributes are read; a transport's options go to SQLAlchemy."""
    transport.Transport.polling_interval = _POLL_SECONDS
    transport.Transport.Channel = _Channel
