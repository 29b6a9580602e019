"""Celery's settings, for Redis and for the embedded transport."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing

from celery import Celery
from kombu import Queue

from unoarena.errors import UnavailableError
from unoarena_server.runtime.settings import EMBEDDED_BROKER, check_broker_url, is_embedded_broker
from unoarena_server.store.database import Database

TICK = "unoarena.tick"
PLAY = "unoarena.play"

_QUEUE = "unoarena"


def make_app(url: str) -> Celery:
    check_broker_url(url)
    app = Celery("unoarena", broker=url, set_as_current=False)
    options: dict[str, object] = {"socket_timeout": 5, "socket_connect_timeout": 5}
    if is_embedded_broker(url):
        from unoarena_workers import embedded_transport

        embedded_transport.install()
        options = {}
    app.conf.update(
        broker_transport_options=options,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_connection_max_retries=None,
        task_default_queue=_QUEUE,
        # A lost wake-up is soon sent again, so none is kept until a worker acknowledges it.
        task_queues=[Queue(_QUEUE, routing_key=_QUEUE, no_ack=True)],
        task_ignore_result=True,
        task_publish_retry=False,
        # gRPC does not survive a fork. One thread plays, one does upkeep, and the rest turn away
        # wake-ups for work that is already being done.
        worker_pool="threads",
        worker_concurrency=4,
        worker_prefetch_multiplier=0,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        # It concerns tasks that are acknowledged late, and none is. Celery warns while it is off.
        worker_cancel_long_running_tasks_on_connection_loss=True,
    )
    return app


def prepare(url: str, database: Database) -> None:
    """Make the embedded transport's tables."""
    if not is_embedded_broker(url):
        return
    path = url.removeprefix(EMBEDDED_BROKER)
    # In a writer's turn, so that two processes do not make them at once.
    with database.write():
        if not _has_tables(path):
            send(make_app(url), [])


def _has_tables(path: str) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=20)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
            return bool(connection.execute("PRAGMA table_info(kombu_message)").fetchall())
    except sqlite3.DatabaseError as error:
        raise UnavailableError(
            f"Cannot use the broker's file {path}: {error}. Check the disk's free space, or delete "
            "the file: it holds only wake-ups."
        ) from None


def send(app: Celery, tasks: Sequence[str]) -> None:
    """Nothing is added while as many are still waiting, so the queue cannot grow."""
    with app.producer_or_acquire() as producer:
        # Left alone, the connection would try for ever.
        producer.connection.ensure_connection(max_retries=0)
        if producer.channel.queue_declare(_QUEUE).message_count <= len(tasks):
            for task in tasks:
                app.send_task(task, producer=producer)


def prune(url: str) -> None:
    """The embedded transport never deletes a message that it has delivered."""
    if is_embedded_broker(url):
        path = url.removeprefix(EMBEDDED_BROKER)
        with closing(sqlite3.connect(path, timeout=20)) as connection:
            with connection:
                connection.execute("DELETE FROM kombu_message WHERE NOT visible")
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
