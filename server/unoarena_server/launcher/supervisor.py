"""Keeps child processes running, and leaves none behind."""

import contextlib
import logging
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from unoarena.errors import UnavailableError
from unoarena_server.launcher.roles import COMPLAINT, FAILED, HELD_BACK, READY, READY_FD
from unoarena_server.runtime import stopping
from unoarena_server.runtime.settings import Settings
from unoarena_server.runtime.times import TIMES

log = logging.getLogger(__name__)

STOP_SECONDS = stopping.STOP_SECONDS + 2
"""What a child gets between SIGTERM and SIGKILL."""

_STEADY_SECONDS = 10.0
_LONGEST_PAUSE = 5.0


@dataclass
class Child:
    role: str
    settings: Settings
    arguments: Sequence[str] = ()
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _pipe: int = field(default=-1, init=False)
    _complaint: str = field(default="", init=False)
    _started_at: float = field(default=0.0, init=False)
    _pause: float = field(default=0.0, init=False)

    def start(self, *, held_back: bool = False) -> None:
        self._pipe, ready = os.pipe()
        environment = {"GRPC_VERBOSITY": "NONE", "OPENBLAS_NUM_THREADS": "1", **os.environ}
        environment[HELD_BACK] = "yes" if held_back else ""
        # A session of its own keeps Ctrl-C from the child, so that children stop in order.
        try:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-m",
                    "unoarena_server.launcher.roles",
                    self.role,
                    *self.arguments,
                ],
                env={**environment, **self.settings.to_environment(), READY_FD: str(ready)},
                stdin=subprocess.PIPE,
                stdout=sys.stderr.fileno(),
                pass_fds=[ready],
                start_new_session=True,
            )
        except OSError:
            os.close(self._pipe)
            raise
        finally:
            os.close(ready)
        self._started_at = time.monotonic()

    def let_go(self) -> None:
        assert self._process
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), b"\n")
        self._started_at = time.monotonic()

    def wait_until_ready(self, stop: threading.Event) -> str:
        """Return what the child had to say."""
        while (said := self.readiness(0.1)) is None and not stop.is_set():
            pass
        return said or ""

    def readiness(self, seconds: float) -> str | None:
        """What it said once it was ready, or None if it is not yet. Raises if it has failed."""
        said = self._hear(seconds)
        if said is None:
            return None
        if said.startswith(READY):
            return said.removeprefix(READY)
        if said:
            raise UnavailableError(said.removeprefix(FAILED))
        assert self._process
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
        raise self.failure(f"{_ending(self._process.returncode or 0)} as it started")

    def failure(self, what: str) -> UnavailableError:
        why = f"It said: {self._complaint}" if self._complaint else "It gave no reason of its own."
        return UnavailableError(f"The {self.role} process {what}. {why}")

    def _hear(self, seconds: float = 0) -> str | None:
        """Its verdict on its start: None while there is none, and empty if it ended without."""
        while self._has_spoken(seconds):
            said = os.read(self._pipe, 8192).decode(errors="replace")
            if not said.startswith(COMPLAINT):
                return said
            self._complaint, _, said = said.removeprefix(COMPLAINT).partition("\n")
            if said:
                return said
        return None

    def _has_spoken(self, seconds: float) -> bool:
        # Not `select.select`, which fails on a descriptor past 1023.
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        return bool(poll.poll(1000 * seconds))

    def revive(self) -> None:
        """Start it again if it has died: at once, and with growing pauses if it keeps dying."""
        if self._process and self._process.poll() is not None:
            code, lasted = self._process.returncode, time.monotonic() - self._started_at
            said = (self._hear() or "").removeprefix(READY).removeprefix(FAILED)
            news = f"The {self.role} process {_ending(code)}, and is started again. {said}"
            log.warning("%s", news.strip())
            self.reap(0)
            quick = lasted < _STEADY_SECONDS and code > 0
            self._pause = min(_LONGEST_PAUSE, 2 * self._pause + 0.25) if quick else 0.0
            self._started_at = time.monotonic()
        if self._process is None and time.monotonic() - self._started_at >= self._pause:
            try:
                self.start()
            except OSError as error:
                log.error("The %s cannot be started: %s.", self.role, error.strerror)
                self._started_at, self._pause = time.monotonic(), _LONGEST_PAUSE

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGTERM)
            self._process.send_signal(signal.SIGCONT)

    def reap(self, seconds: float) -> None:
        if self._process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(seconds)
            self._process.kill()
            self._process.communicate()
            os.close(self._pipe)
            self._process = None


def _ending(code: int) -> str:
    return f"ended with code {code}" if code >= 0 else f"was killed by signal {-code}"


class Supervisor:
    def __init__(self, children: Sequence[Child], stop: threading.Event) -> None:
        self._children = children
        self._stop = stop

    def load(self) -> None:
        """Have the children import their code, and wait for `start`."""
        for child in self._children:
            child.start(held_back=True)

    def start(self) -> None:
        for child in self._children:
            child.let_go()
        installs = any(child.settings.sandbox_requirements for child in self._children)
        seconds = TIMES.role_start + TIMES.install * installs
        deadline, starting = time.monotonic() + seconds, self._children
        # All at once, so that one which waits does not hide the failure of another.
        while starting := [child for child in starting if child.readiness(0) is None]:
            if self._stop.wait(0.02):
                return
            if time.monotonic() > deadline:
                raise starting[0].failure(f"did not start within {seconds:.0f} s")

    def watch(self) -> None:
        """Until the stop is set."""
        while not self._stop.wait(0.5):
            for child in self._children:
                child.revive()

    def stop(self) -> None:
        # Workers go first, so that they can still commit the games that are in flight.
        first = [child for child in self._children if child.role in ("worker", "scheduler", "web")]
        for group in (first, [child for child in self._children if child not in first]):
            for child in group:
                child.ask_to_stop()
            deadline = time.monotonic() + STOP_SECONDS
            for child in group:
                child.reap(max(0.0, deadline - time.monotonic()))
