"""Running one role in this process. `serve` starts each child as `python -m` this module."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from unoarena.errors import UnoArenaError
from unoarena_server import logs
from unoarena_server.settings import Settings

ROLES = ("arbiter", "worker", "scheduler", "web", "house-bots")
READY_FD = "_UNOARENA_READY_FD"


def run(
    role: str, arguments: Sequence[str], settings: Settings, on_ready: Callable[[], None]
) -> None:
    """Work until SIGTERM or SIGINT. Each role imports only what it needs, to stay small."""
    logs.configure(role, settings.log_format)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # The others set handlers of their own once they have anything to hand back.
        gentle = role in ("scheduler", "house-bots")
        signal.signal(number, (lambda *_: stop.set()) if gentle else (lambda *_: sys.exit(0)))
    match role:
        case "arbiter":
            from unoarena_server.arbiter import process

            process.run(settings, on_ready)
        case "worker":
            _run_worker(settings, on_ready)
        case "scheduler":
            from unoarena_workers import scheduler

            scheduler.run(settings, on_ready, stop)
        case "web":
            from unoarena_server.site import process as site

            site.run(settings, on_ready)
        case "house-bots":
            from unoarena_workers import house

            house.run(settings, arguments, on_ready, stop)
        case "prepare":
            from unoarena_workers.prepare import prepare

            prepare(settings, Path(arguments[0]), admin=True)
            on_ready()


def _run_worker(settings: Settings, on_ready: Callable[[], None]) -> None:
    os.environ.update(settings.to_environment())
    from celery import signals

    from unoarena_workers.app import app

    signals.worker_ready.connect(lambda **_: on_ready(), weak=False)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", *quiet])


def _end_with_parent() -> None:
    """The parent holds our input open, so its end, however sudden, closes it."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    threading.Event().wait(10)
    os._exit(1)


def _main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pipe = int(os.environ.pop(READY_FD))
    os.set_inheritable(pipe, False)

    def tell_parent(problem: str = "") -> None:
        with contextlib.suppress(BrokenPipeError):
            os.write(pipe, f"{problem}\n".encode())

    try:
        run(sys.argv[1], sys.argv[2:], Settings.from_environment(), tell_parent)
    except UnoArenaError as error:
        tell_parent(str(error))
        sys.exit(1)


if __name__ == "__main__":
    _main()
