"""The Celery app: `celery -A unoarena_workers.app worker`.

A message is only a wake-up. What to do is in SQL, so a message may be lost or come twice.
"""

import logging
import signal
import sys
import warnings
from functools import cache
from typing import Any

import redis
from celery import signals
from celery.exceptions import SecurityWarning
from celery.worker import state

from unoarena.errors import UnoArenaError
from unoarena_server.launcher.prepare import prepare
from unoarena_server.runtime import logs
from unoarena_server.runtime.launch import Launch
from unoarena_server.runtime.settings import Settings
from unoarena_workers.broker import PLAY, TICK, make_app
from unoarena_workers.worker import Worker

# The warning is about unpickling as root, and these messages are JSON.
warnings.filterwarnings("ignore", category=SecurityWarning)

_LOST = (ConnectionError, redis.ConnectionError, redis.TimeoutError)

_settings = Settings.from_environment()
app = make_app(_settings.broker_url)


@cache
def _worker() -> Worker:
    prepare(_settings)
    return Worker(_settings)


@app.task(name=TICK)
def tick() -> None:
    """Re-queue expired leases, start what is due, advance brackets, refresh ratings."""
    _worker().tick()


@app.task(name=PLAY)
def play() -> None:
    """Lease, run and commit matches until none is queued."""
    _worker().play()


@signals.setup_logging.connect
def _set_up_logging(**_: Any) -> None:
    logs.configure("worker", _settings.log_format)
    for handler in logging.getLogger().handlers:
        handler.addFilter(_in_one_line)


def _in_one_line(record: logging.LogRecord) -> bool:
    """A broker that is down is no bug, so it gets no traceback."""
    error = record.exc_info[1] if record.exc_info else None
    reconnecting = record.name.endswith(".consumer") and record.levelno < logging.CRITICAL
    if record.name.startswith(("celery.", "kombu.")) and (reconnecting or isinstance(error, _LOST)):
        record.exc_info = None
        record.msg, record.args = " ".join(record.getMessage().split()), ()
    return True


@signals.worker_init.connect
def _prepare(**_: Any) -> None:
    try:
        _worker()
    except UnoArenaError as error:
        sys.exit(f"Error: {error}")


@signals.worker_ready.connect
def _announce(**_: Any) -> None:
    _worker().announce()


@signals.worker_shutting_down.connect
def _begin_stopping(**_: Any) -> None:
    _worker().begin_stopping()


@signals.worker_shutdown.connect
def _sign_off(**_: Any) -> None:
    _worker().stop()


def run(launch: Launch) -> None:
    """The same worker as Celery's command starts, without the lines it prints past the log."""

    def stop(*_: object) -> None:
        _worker().begin_stopping()
        state.should_stop = 0  # type: ignore[assignment]

    def handle_signals(_: object) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)

    # Before Celery does, so that a failure reaches the caller as what it is.
    _worker()
    signals.worker_ready.connect(lambda **_: launch.on_ready(), weak=False)
    worker: Any = app.Worker(
        quiet=True, without_gossip=True, without_mingle=True, without_heartbeat=True
    )
    worker.install_platform_tweaks = handle_signals
    worker.start()
    sys.exit(worker.exitcode)
