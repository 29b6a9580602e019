"""One run of a program, and its three pipes.

Each pipe has a thread, because Windows cannot poll one, and so no program can block the SDK.
"""

import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from unoarena._core.programs.lines import MAX_ANSWER_BYTES
from unoarena._core.text import printable

_GUARD = Path(__file__).with_name("guard.py")
_NEW_PROCESS_GROUP = 0x200 if sys.platform == "win32" else 0
# Waits are short, since on Windows Ctrl-C does not end one.
_POLL_SECONDS = 0.2
_MOST_CHUNKS_UNREAD = 500
# Waking for each answer would cost more than a quick program takes for it.
_FEW_LINES, _GATHER_SECONDS = 24, 0.0001
_KEPT_OF_LOG = 2000
# Windows has only the first, and macOS and Debian only the second.
_TWINS = {"python": "python3", "python3": "python"}
# The JVM says so whenever it finds the options that hold it to a sandbox's memory.
_NOISE = b"Picked up JAVA_TOOL_OPTIONS:"


def locate(word: str, folder: Path, path: str | None = None) -> str | None:
    """The file that a command's first word stands for, on `path` or this process's own."""
    if "/" not in word and os.sep not in word:
        return shutil.which(word, path=path) or shutil.which(_TWINS.get(word, word), path=path)
    names = (f"{word}.exe", word) if os.name == "nt" else (word,)
    return next((str(folder / name) for name in names if (folder / name).is_file()), None)


def describe_exit(status: int) -> str:
    """In words that follow "it"."""
    if status < 0 and -status in set(signal.Signals):
        return f"was killed by {signal.Signals(-status).name}"
    return f"exited with code {status}"


def without_noise(log: bytes) -> bytes:
    return log.partition(b"\n")[2] if log.startswith(_NOISE) else log


class Process:
    def __init__(self, command: Sequence[str], folder: Path, *, confined: bool) -> None:
        """One that is `confined` to a sandbox ends with it, and needs no guard."""
        self._process = process = subprocess.Popen(
            command,
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name != "UNOARENA_TOKEN"},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=not confined,
            creationflags=_NEW_PROCESS_GROUP,
        )
        self._guard = None if confined else _start_guard(process.pid)
        self._to_send = queue.SimpleQueue[bytes]()
        self._received = queue.SimpleQueue[bytes]()
        self._sent = 0
        self._log = b""
        self._stopped = False
        self.unfinished = b""
        """What it has printed since its last newline."""
        _start(self._write, process.stdin)
        _start(self._read, process.stdout)
        self._logger = _start(self._pass_on_log, process.stderr)

    def send(self, lines: Sequence[str]) -> None:
        self._sent += len(lines)
        self._to_send.put("".join(lines).encode())
        # The writer needs the interpreter for a moment.
        time.sleep(0)

    def close_input(self) -> None:
        self._to_send.put(b"")

    @property
    def has_output(self) -> bool:
        """Whether `receive` has something to go on with."""
        return not self._received.empty()

    def receive(self, seconds: float) -> list[bytes] | None:
        """The next lines that are not blank. Empty if none came in time; None if none can come."""
        while True:
            began = time.monotonic()
            try:
                chunk = self._received.get(timeout=min(seconds, _POLL_SECONDS))
            except queue.Empty:
                # A child of its own may keep the pipe open after it has gone.
                if self._process.poll() is not None and not self._logger_ends_in(_POLL_SECONDS):
                    return None
            else:
                if not chunk:
                    self._received.put(b"")
                    return None
                *lines, self.unfinished = (self.unfinished + chunk).replace(b"\r", b"").split(b"\n")
                if len(self.unfinished) > MAX_ANSWER_BYTES:
                    lines.append(self.unfinished)
                    self.unfinished = b""
                if lines := [line for line in lines if line]:
                    return lines
            # Time in which this process itself stood still, as after Ctrl-Z, does not count.
            seconds -= min(time.monotonic() - began, 2 * _POLL_SECONDS)
            if seconds <= 0:
                return []

    def _logger_ends_in(self, seconds: float) -> bool:
        self._logger.join(seconds)
        return not self._logger.is_alive()

    def stop(self, patience: float = 0.0) -> int | None:
        """End it, and return its status if it ended by itself within `patience` seconds."""
        self.close_input()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        status = self._process.poll()
        if self._guard and not self._stopped:
            self._guard.communicate(b"now")
        self._stopped = True
        self._process.kill()
        self._process.wait()
        self._logger.join(_POLL_SECONDS)
        return status

    def last_words(self) -> str:
        """The end of its standard error."""
        lines = self._log.decode(errors="replace").strip().splitlines()
        return printable("\n".join(lines[len(self._log) == _KEPT_OF_LOG :][-20:]))

    def _write(self, pipe: IO[bytes]) -> None:
        while data := self._to_send.get():
            left = memoryview(data)
            while left:
                left = left[pipe.write(left) :]

    def _read(self, pipe: IO[bytes]) -> None:
        answers = 0
        try:
            while (chunk := pipe.read(1 << 14)) and not self._stopped:
                self._received.put(chunk)
                answers += chunk.count(b"\n")
                if self._sent - answers > _FEW_LINES:
                    time.sleep(_GATHER_SECONDS)
                while self._received.qsize() > _MOST_CHUNKS_UNREAD and not self._stopped:
                    time.sleep(0.01)
        finally:
            self._received.put(b"")

    def _pass_on_log(self, pipe: IO[bytes]) -> None:
        while chunk := pipe.read(1 << 14):
            chunk = without_noise(chunk)
            self._log = (self._log + chunk)[-_KEPT_OF_LOG:]
            with suppress(OSError):
                os.write(2, chunk)
        if self._log[-1:].strip():
            os.write(2, b"\n")


def _start(work: Callable[[IO[bytes]], None], pipe: IO[bytes] | None) -> threading.Thread:
    def run() -> None:
        assert pipe
        with suppress(OSError), pipe:
            work(pipe)

    thread = threading.Thread(target=run, name="program", daemon=True)
    thread.start()
    return thread


def _start_guard(program: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-S", str(_GUARD), str(program)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_NEW_PROCESS_GROUP,
    )
