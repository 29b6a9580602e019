"""The Celery app: `celery -A unoarena_workers.app worker`.

A message is only a wake-up. What to do is in SQL, so a message may be lost or come twice.
"""

import sys
import warnings
from functools import cache
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning

from unoarena.errors import UnoArenaError
from unoarena_server import logs
from unoarena_server.settings import Settings
from unoarena_workers.broker import PLAY, TICK, make_app
from unoarena_workers.worker import Worker

# The warning is about unpickling as root, and these messages are JSON.
warnings.filterwarnings("ignore", category=SecurityWarning)

_settings = Settings.from_environment()
app = make_app(_settings.broker_url)


@cache
def _worker() -> Worker:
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
    _worker().stopping.set()


@signals.worker_shutdown.connect
def _sign_off(**_: Any) -> None:
    _worker().stop()
