"""The Celery app: `celery -A unoarena_workers.app worker`, `inspect` or `flower`."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import redis
from billiard.exceptions import RestartFreqExceeded
from celery import bootsteps, signals
from celery.exceptions import SecurityWarning
from celery.worker import state
from kombu.exceptions import OperationalError

from unoarena.errors import InvalidInputError, UnoArenaError
from unoarena_server.launcher.prepare import prepare
from unoarena_server.runtime import logs, open_files
from unoarena_server.runtime.launch import Launch
from unoarena_server.runtime.settings import Queue, Settings, is_embedded_broker, parse_queues
from unoarena_workers.broker import Broker, declare, make_app, way_out
from unoarena_workers.sandbox import check_python, probe
from unoarena_workers.sandbox.requirements import make_environment
from unoarena_workers.slots import Slots
from unoarena_workers.tasks.base import ArenaTask
from unoarena_workers.worker import Worker

# The warning is about unpickling as root, and these messages are JSON.
warnings.filterwarnings("ignore", category=SecurityWarning)

_LOST = (
    *(ConnectionError, OperationalError, redis.ConnectionError, redis.TimeoutError),
    # The embedded broker on a full disk is lost again as soon as it is reached.
    RestartFreqExceeded,
)
_TASK_MODULES = [
    f"unoarena_workers.tasks.{name}"
    for name in ("upkeep", "play", "ratings", "analysis", "similarity")
]
_NOTICE_SECONDS = 0.1

_settings = Settings.from_environment()
app = make_app(_settings.broker_url)
app.conf.imports = _TASK_MODULES


class _TakeByTheSlot(bootsteps.StartStopStep):
    """Celery's prefetch counts acknowledgements. This counts the tasks that are not over."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    connected = False

    def start(self, consumer: Any) -> None:
        qos = consumer.task_consumer.channel.qos
        qos.can_consume = lambda: ArenaTask.worker.slots.may_take
        # Celery acknowledges even what was taken without one, and kombu remembers each for ever.
        qos.ack = lambda _: None
        _TakeByTheSlot.connected = True

    def stop(self, consumer: Any) -> None:
        _TakeByTheSlot.connected = False


app.steps["consumer"].add(_TakeByTheSlot)


@signals.setup_logging.connect
def _set_up_logging(**_: Any) -> None:
    logs.configure("worker", _settings.log_format)
    # Tasks log their own failures, with the tournament's name.
    logging.getLogger("celery.app.trace").setLevel(logging.CRITICAL)
    for handler in logging.getLogger().handlers:
        handler.addFilter(_in_one_line)


def _in_one_line(record: logging.LogRecord) -> bool:
    """A broker that is down is no bug, so it gets no traceback."""
    error = record.exc_info[1] if record.exc_info else None
    reconnecting = record.name.endswith(".consumer") and record.levelno < logging.CRITICAL
    if record.name.startswith(("celery.", "kombu.")) and (reconnecting or isinstance(error, _LOST)):
        words = " ".join(record.getMessage().split())
        record.msg, record.args, record.exc_info = words + way_out(words), (), None
    return True


def _prepare(slots: int, queues: Collection[Queue]) -> None:
    if not hasattr(ArenaTask, "worker"):
        open_files.raise_limit()
        python = _python_for_uploads() if Queue.HOSTED in queues else None
        prepare(_settings)
        room = Slots(slots, state.reserved_requests)
        ArenaTask.worker = Worker(_settings, Broker(app), room, python)


def _python_for_uploads() -> Path | None:
    """None for the worker's own."""
    named, requirements = _settings.sandbox_python, _settings.sandbox_requirements
    if named and requirements:
        raise InvalidInputError("Give --sandbox-requirements or --sandbox-python, not both.")
    if named:
        check_python(Path(named))
        return Path(named)
    # Where no sandbox works, the worker says so later, and has no use for packages.
    if requirements and not probe():
        return make_environment(Path(requirements).resolve(), Path(_settings.data_dir))
    return None


@signals.worker_init.connect
def _check_and_prepare(sender: Any, **_: Any) -> None:
    # Celery sets logging up only later, and installing packages should show its progress.
    _set_up_logging()
    try:
        _prepare(sender.concurrency, parse_queues(",".join(app.amqp.queues.consume_from)))
    except UnoArenaError as error:
        sys.exit(f"Error: {error}")


@signals.worker_ready.connect
def _announce(sender: Any, **_: Any) -> None:
    def queues() -> list[str]:
        taking = sender.task_consumer
        return [queue.name for queue in taking.queues] if _TakeByTheSlot.connected else []

    def join(name: str) -> None:
        app.amqp.queues.add(declare(name))
        sender.call_soon(sender.add_task_queue, name)

    def leave(queue: Queue) -> None:
        sender.call_soon(sender.cancel_task_queue, queue.value)

    if sender.hub:
        # Celery's event loop sleeps through the end of a task in another thread.
        sender.hub.call_repeatedly(_NOTICE_SECONDS, lambda: None)
    ArenaTask.worker.announce(queues, join, leave)


@signals.worker_shutting_down.connect
def _begin_stopping(**_: Any) -> None:
    ArenaTask.worker.begin_stopping()


@signals.worker_shutdown.connect
def _sign_off(**_: Any) -> None:
    ArenaTask.worker.stop()


def run(launch: Launch) -> None:
    """The same worker as Celery's command starts, without the lines it prints past the log."""

    def stop(*_: object) -> None:
        ArenaTask.worker.begin_stopping()
        state.should_stop = 0  # type: ignore[assignment]

    def handle_signals(_: object) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)

    settings = launch.settings
    # Before Celery does, so that a failure reaches the caller as what it is.
    _prepare(settings.concurrency, parse_queues(settings.queues))
    signals.worker_ready.connect(lambda **_: launch.on_ready(), weak=False)
    worker: Any = app.Worker(
        hostname=f"worker-{os.getpid()}@%h",
        queues=[queue.value for queue in parse_queues(settings.queues)],
        concurrency=settings.concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=is_embedded_broker(settings.broker_url),
    )
    worker.install_platform_tweaks = handle_signals
    worker.start()
    sys.exit(worker.exitcode)
