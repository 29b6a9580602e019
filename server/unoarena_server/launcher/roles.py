"""Running one role in this process. `serve` starts each child as `python -m` this module."""

import contextlib
import functools
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from importlib import metadata
from pathlib import Path

from unoarena._core.interrupts import outside_the_handler
from unoarena.errors import UnoArenaError
from unoarena_server.runtime import logs, open_files
from unoarena_server.runtime.launch import Launch
from unoarena_server.runtime.settings import Settings
from unoarena_server.runtime.stopping import end_in_time, stopped_by

HELD_BACK = "_UNOARENA_HELD_BACK"
"""Set for a child that must wait for a byte on its input before it begins."""
PREPARE = "prepare"
READY_FD = "_UNOARENA_READY_FD"
READY, FAILED = "+", "-"
"""What a child's message on that pipe begins with."""
COMPLAINT = "?"
"""What begins a line before that message, with the first trouble that the child logged."""


def run(
    role: str, arguments: Sequence[str], settings: Settings, on_ready: Callable[[], None]
) -> None:
    """Work until SIGTERM or SIGINT. Each role imports only what it needs, to stay small."""
    open_files.raise_limit()
    # It warns of each lost connection, and the heartbeat says that better.
    logging.getLogger("psycopg").setLevel(logging.ERROR)
    stop = threading.Event()

    def on_signal() -> None:
        end_in_time()
        outside_the_handler(stop.set)
        # The others set handlers of their own once they have anything to hand back.
        if role not in ("scheduler", "house-bots"):
            sys.exit(0)

    # Celery's app reads its settings when it is imported.
    os.environ.update(settings.to_environment())
    try:
        with stopped_by((signal.SIGTERM, signal.SIGINT), on_signal):
            _load(role)(Launch(settings, arguments, on_ready, stop))
    finally:
        # A role that has failed may leave a thread that holds up the exit.
        end_in_time()


@functools.cache
def _load(role: str) -> Callable[[Launch], None]:
    """By entry point, since the server does not import the workers."""
    offered = metadata.distribution("unoarena").entry_points.select(group="unoarena.roles")
    with _importing():
        main: Callable[[Launch], None] = offered[role].load()
    return main


@contextlib.contextmanager
def _importing() -> Iterator[None]:
    """What is imported stays for good, so the collector need not scan it, now or at the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _listen_to_parent(go: threading.Event) -> None:
    """The parent holds our input open, so its end, however sudden, closes it."""
    while os.read(0, 1):
        go.set()
    end_in_time()
    os.kill(os.getpid(), signal.SIGTERM)


def _main() -> None:
    go = threading.Event()
    threading.Thread(target=_listen_to_parent, args=(go,), daemon=True).start()
    pipe = int(os.environ.pop(READY_FD))
    os.set_inheritable(pipe, False)

    def tell_parent(outcome: str, text: str = "") -> None:
        logs.on_first_complaint(None)
        with contextlib.suppress(BrokenPipeError):
            os.write(pipe, f"{outcome}{text}".encode())

    role, arguments, settings = sys.argv[1], sys.argv[2:], Settings.from_environment()
    logs.configure("serve" if role == PREPARE else role, settings.log_format)
    logs.on_first_complaint(lambda text: tell_parent(COMPLAINT, f"{text}\n"))
    try:
        if role == PREPARE:
            with _importing():
                from unoarena_server.launcher.prepare import admit_admin, prepare

            prepare(settings)
            tell_parent(READY, str(admit_admin(settings, Path(arguments[0]))))
        else:
            # Importing takes most of a start, and need not wait for the database to be prepared.
            _load(role)
            if os.environ.pop(HELD_BACK, ""):
                go.wait()
            run(role, arguments, settings, lambda: tell_parent(READY))
    except UnoArenaError as error:
        tell_parent(FAILED, str(error))
        sys.exit(1)


if __name__ == "__main__":
    _main()
