"""Celery's settings, for Redis and for the embedded transport."""

import sqlite3
from contextlib import closing

from celery import Celery
from kombu import Queue

from unoarena.errors import InvalidInputError

TICK = "unoarena.tick"
PLAY = "unoarena.play"

_EMBEDDED = "sqla+sqlite:///"
_POLL_SECONDS = 0.25


def check_url(url: str) -> None:
    if not url.startswith((_EMBEDDED, "redis://", "rediss://", "redis+socket://", "sentinel://")):
        raise InvalidInputError("The broker URL should read redis://:PASSWORD@HOST:6379/0.")


def make_app(url: str) -> Celery:
    check_url(url)
    app = Celery("unoarena", broker=url, set_as_current=False)
    options: dict[str, object] = {"socket_timeout": 5, "socket_connect_timeout": 5}
    if url.startswith(_EMBEDDED):
        from kombu.transport.sqlalchemy import Transport

        # Only the class's attribute is read; options go to SQLAlchemy.
        Transport.polling_interval = _POLL_SECONDS
        options = {}
    app.conf.update(
        broker_transport_options=options,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_default_queue="unoarena",
        task_ignore_result=True,
        task_publish_retry=False,
        # gRPC does not survive a fork. One thread plays, one does upkeep, and the rest turn away
        # wake-ups for work that is already being done.
        worker_pool="threads",
        worker_concurrency=4,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


def prepare(url: str) -> None:
    """Make the embedded transport's tables, before two processes race to."""
    if url.startswith(_EMBEDDED):
        with closing(sqlite3.connect(url.removeprefix(_EMBEDDED), timeout=20)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        with make_app(url).connection_for_write() as broker:
            Queue("unoarena")(broker.default_channel).queue_declare()


def prune(url: str) -> None:
    """The embedded transport never deletes a message that it has delivered."""
    if url.startswith(_EMBEDDED):
        path = url.removeprefix(_EMBEDDED)
        with closing(sqlite3.connect(path, timeout=20)) as connection, connection:
            connection.execute("DELETE FROM kombu_message WHERE NOT visible")
