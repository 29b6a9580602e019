"""A child process that runs `jobs`. It starts when it is needed, and ends when it is idle.

So a worker or the site never holds Numba's memory, never waits for its compiler, and keeps the
better claim to the processor.
"""

import importlib.util
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from unoarena.errors import UnavailableError, UnoArenaError
from unoarena_server.runtime.settings import Settings

SPARE, BACKGROUND, FOREGROUND = 19, 10, 2
"""Niceness."""

_LOOK_EVERY = 0.1
_CACHES = ("NUMBA_CACHE_DIR", "UNOARENA_CACHE_DIR")


class GaveUpError(UnavailableError):
    """The caller would wait no longer. The child goes on, and its answer is dropped."""


class AnalystError(Exception):
    """The child met a bug, or died."""


@cache
def can_analyse() -> bool:
    return importlib.util.find_spec("numba") is not None


class Analyst:
    """Any thread may use it. It does one job at a time."""

    def __init__(self, settings: Settings, niceness: int, idle_seconds: float = 60) -> None:
        self._settings, self._niceness, self._idle_seconds = settings, niceness, idle_seconds
        self._lock = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._owed = 0
        """Answers that the child has yet to send."""
        self._used_at = 0.0

    def start(self) -> None:
        """Ahead of need. It does not wait."""
        if self._lock.acquire(blocking=False):
            try:
                self._pipe()
            finally:
                self._lock.release()

    def run(
        self,
        job: str,
        *arguments: object,
        give_up: Callable[[], bool],
        on_progress: Callable[..., object] = lambda *_: None,
    ) -> Any:
        """The answer of a function in `jobs`, or its UnoArenaError."""
        while not self._lock.acquire(timeout=_LOOK_EVERY):
            if give_up():
                raise GaveUpError("The analyst is busy.")
        try:
            pipe = self._pipe()
            while self._owed:
                self._receive(pipe, give_up, lambda *_: None)
            pipe.send((job, arguments))
            self._owed = 1
            answer = self._receive(pipe, give_up, on_progress)
        except (EOFError, OSError):
            raise AnalystError(f"The analyst died with status {self._end()}.") from None
        finally:
            self._used_at = time.monotonic()
            self._lock.release()
        if isinstance(answer, UnoArenaError | AnalystError):
            raise answer
        return answer

    def close(self) -> None:
        with self._lock:
            self._end()

    def _receive(
        self, pipe: Connection, give_up: Callable[[], bool], on_progress: Callable[..., object]
    ) -> object:
        while True:
            if pipe.poll(_LOOK_EVERY):
                final, message = pipe.recv()
                if final:
                    self._owed -= 1
                    return message
                on_progress(*message)
            if give_up():
                raise GaveUpError("The analyst is not done yet.")

    def _pipe(self) -> Connection:
        self._used_at = time.monotonic()
        if self._child and self._child[0].poll() is not None:
            self._end()
        if self._child is None:
            ours, theirs = socket.socketpair()
            module = f"{__package__}.jobs"
            command = [
                sys.executable,
                "-P",
                "-m",
                module,
                f"{theirs.fileno()}",
                f"{self._niceness}",
            ]
            with theirs:
                # A group of its own keeps Ctrl-C from it. It ends when its input closes.
                process = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    env=self._environment(),
                    pass_fds=[theirs.fileno()],
                    process_group=0,
                )
            # Its first answer says that it is ready.
            self._child, self._owed = (process, Connection(ours.detach())), 1
            threading.Thread(target=self._end_when_idle, args=(process,), daemon=True).start()
        return self._child[1]

    def _environment(self) -> dict[str, str]:
        variables = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        if self._settings.data_dir and not any(map(variables.get, _CACHES)):
            # A service's home folder is often read-only.
            variables["UNOARENA_CACHE_DIR"] = str(Path(self._settings.data_dir) / "cache")
        return variables

    def _end_when_idle(self, process: "subprocess.Popen[bytes]") -> None:
        while process.poll() is None:
            time.sleep(self._idle_seconds / 4)
            with self._lock:
                if self._child is None or self._child[0] is not process:
                    return
                # One that is still compiling would have to start all over again.
                working = self._owed and not self._child[1].poll()
                if time.monotonic() - self._used_at > self._idle_seconds and not working:
                    self._end()

    def _end(self) -> int | None:
        if self._child is None:
            return None
        (process, pipe), self._child = self._child, None
        pipe.close()
        process.kill()
        process.communicate()
        return process.returncode
