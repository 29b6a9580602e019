"""The broker: Celery's settings for Redis and for the embedded transport, and sending tasks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import kombu
from celery import Celery

from unoarena.errors import UnavailableError
from unoarena_server.runtime.settings import (
    DEFAULT_CONCURRENCY,
    Queue,
    check_broker_url,
    is_embedded_broker,
)

# Celery puts these above an app's own settings, and another project's shell may hold them.
_FOREIGN_VARIABLES = (
    "CELERY_BROKER_URL",
    "CELERY_BROKER_READ_URL",
    "CELERY_BROKER_WRITE_URL",
    "CELERY_RESULT_BACKEND",
    "CELERY_CONFIG_MODULE",
    "CELERY_LOADER",
)
_TIMEOUT = 5


class Task(StrEnum):
    RECONCILE = "unoarena.reconcile"
    START_TOURNAMENT = "unoarena.start_tournament"
    ADVANCE_TOURNAMENT = "unoarena.advance_tournament"
    SETTLE_NO_SHOWS = "unoarena.settle_no_shows"
    TIDY = "unoarena.tidy"
    PLAY_MATCHES = "unoarena.play_matches"
    REFRESH_STANDINGS = "unoarena.refresh_standings"
    REFIT_POOL = "unoarena.refit_pool"
    RATE_TOURNAMENT = "unoarena.rate_tournament"
    REWRITE_LOGS = "unoarena.rewrite_logs"
    EXAMINE_UPLOAD = "unoarena.examine_upload"
    MEASURE_LUCK = "unoarena.measure_luck"
    ANALYSE_VERSION = "unoarena.analyse_version"

    @property
    def queue(self) -> Queue:
        """Matches with uploads are sent to `hosted` instead."""
        if self in (Task.REFRESH_STANDINGS, Task.REFIT_POOL, Task.RATE_TOURNAMENT):
            return Queue.RATINGS
        if self in (Task.MEASURE_LUCK, Task.ANALYSE_VERSION):
            return Queue.RATINGS
        if self is Task.EXAMINE_UPLOAD:
            return Queue.HOSTED
        return Queue.PLAY if self is Task.PLAY_MATCHES else Queue.UPKEEP


class BrokerError(UnavailableError):
    """The broker cannot be reached."""


def make_app(url: str) -> Celery:
    check_broker_url(url)
    for name in _FOREIGN_VARIABLES:
        os.environ.pop(name, None)
    app = Celery("unoarena", broker=_verifying(url), set_as_current=False)
    on_redis = not is_embedded_broker(url)
    if on_redis:
        app.conf.broker_transport_options = {
            "socket_timeout": _TIMEOUT,
            "socket_connect_timeout": _TIMEOUT,
            "socket_keepalive": True,
        }
    else:
        from unoarena_workers import embedded_transport

        embedded_transport.install()
    app.conf.update(
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_connection_max_retries=None,
        task_queues=[declare(queue.value) for queue in Queue],
        task_default_queue=Queue.UPKEEP.value,
        task_routes={task.value: {"queue": task.queue.value} for task in Task},
        task_publish_retry=False,
        task_ignore_result=True,
        result_expires=None,
        # gRPC does not survive a fork, and tasks mostly wait for an arbiter or for SQL.
        worker_pool="threads",
        worker_concurrency=DEFAULT_CONCURRENCY,
        # `Slots` decides how many tasks a worker takes.
        worker_prefetch_multiplier=0,
        # The embedded transport cannot broadcast.
        worker_enable_remote_control=on_redis,
        worker_send_task_events=on_redis,
        worker_redirect_stdouts=False,
        # It concerns tasks that are acknowledged late, and none is. Celery warns while it is off.
        worker_cancel_long_running_tasks_on_connection_loss=True,
    )
    return app


def declare(name: str) -> kombu.Queue:
    """`reconcile` sends a lost task again, so the broker keeps none for an acknowledgement."""
    return kombu.Queue(name, routing_key=name, no_ack=True)


def _verifying(url: str) -> str:
    """Left alone, kombu accepts any certificate."""
    if not url.startswith("rediss://"):
        return url
    parts = urlsplit(url)
    options = {"ssl_cert_reqs": "required", **dict(parse_qsl(parts.query))}
    if not options["ssl_cert_reqs"].lower().endswith("none"):
        options.setdefault("ssl_check_hostname", "true")
    return parts._replace(query=urlencode(options)).geturl()


def way_out(cause: str) -> str:
    """What to add to the words in which a connection to the broker failed."""
    if "certificate verify failed" not in cause:
        return ""
    return (
        " Use the host name that Redis's certificate bears, and if its authority is your own, "
        "add ?ssl_ca_certs=FILE to the broker's URL."
    )


class Broker:
    """Any thread may use it. Each call raises a BrokerError if the broker does not answer."""

    def __init__(self, app: Celery) -> None:
        self._app = app

    def send(self, task: Task, *arguments: object, queue: str | None = None) -> None:
        with self._producer() as producer:
            self._app.send_task(
                task.value, arguments, queue=str(queue or task.queue), producer=producer
            )

    def backlog(self, queue: str) -> int:
        """How many tasks wait for a worker."""
        with self._producer() as producer:
            channel: Any = producer.channel
            return int(channel.queue_declare(str(queue)).message_count)

    @contextmanager
    def _producer(self) -> Iterator[kombu.Producer]:
        with self._app.producer_or_acquire() as producer:
            connection = producer.connection
            failures = (*connection.connection_errors, *connection.channel_errors)
            try:
                # Left alone, the connection would try for ever.
                connection.ensure_connection(max_retries=0)
                yield producer
            except (kombu.exceptions.OperationalError, *failures) as error:
                cause = str(error).partition("\n")[0]
                raise BrokerError(
                    f"The broker cannot be reached, so no new work starts: {cause}{way_out(cause)}"
                ) from None
