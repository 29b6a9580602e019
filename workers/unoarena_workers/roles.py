"""Running one role in this process. `serve` starts each child as `python -m` this module."""

import contextlib
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from unoarena.errors import UnoArenaError
from unoarena_server import logs
from unoarena_server.settings import Settings
from unoarena_server.stopping import end_in_time

log = logging.getLogger(__name__)

ROLES = ("arbiter", "worker", "scheduler", "web", "house-bots")
PREPARE = "prepare"
READY_FD = "_UNOARENA_READY_FD"
READY, FAILED = "+", "-"
"""What a child's message on that pipe begins with."""


def run(
    role: str, arguments: Sequence[str], settings: Settings, on_ready: Callable[[], None]
) -> None:
    """Work until SIGTERM or SIGINT. Each role imports only what it needs, to stay small."""
    log_everything(role, settings)
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        end_in_time()
        stop.set()
        # The others set handlers of their own once they have anything to hand back.
        if role not in ("scheduler", "house-bots"):
            sys.exit(0)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    match role:
        case "arbiter":
            from unoarena_server.arbiter import process

            process.run(settings, on_ready)
        case "worker":
            os.environ.update(settings.to_environment())
            from unoarena_workers import app

            app.run(on_ready)
        case "scheduler":
            from unoarena_workers import scheduler

            scheduler.run(settings, on_ready, stop)
        case "web":
            from unoarena_server.site import process as site

            site.run(settings, on_ready)
        case "house-bots":
            from unoarena_workers import house

            house.run(settings, arguments, on_ready, stop)


def log_everything(role: str, settings: Settings) -> None:
    """Warnings and uncaught exceptions go to the log too, so that all output has one format."""
    logs.configure(role, settings.log_format)
    logging.captureWarnings(True)
    # It warns of each lost connection, and the heartbeat says that better.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    sys.excepthook = lambda _, error, __: log.critical("The process failed.", exc_info=error)
    threading.excepthook = lambda hook: log.error("A thread failed.", exc_info=hook.exc_value)


def _end_with_parent() -> None:
    """The parent holds our input open, so its end, however sudden, closes it."""
    os.read(0, 1)
    end_in_time()
    os.kill(os.getpid(), signal.SIGTERM)


def _main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pipe = int(os.environ.pop(READY_FD))
    os.set_inheritable(pipe, False)

    def tell_parent(outcome: str, text: str = "") -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(pipe, f"{outcome}{text}".encode())

    role, arguments, settings = sys.argv[1], sys.argv[2:], Settings.from_environment()
    try:
        if role == PREPARE:
            from unoarena_workers.prepare import admit_admin, prepare

            log_everything("serve", settings)
            prepare(settings)
            tell_parent(READY, str(admit_admin(settings, Path(arguments[0]))))
        else:
            run(role, arguments, settings, lambda: tell_parent(READY))
    except UnoArenaError as error:
        tell_parent(FAILED, str(error))
        sys.exit(1)


if __name__ == "__main__":
    _main()
