"""One sandbox, from its start to the removal of its last file."""

import marshal
import os
import platform
import re
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from unoarena.errors import UnavailableError
from unoarena_workers.sandbox import bubblewrap, cgroup, procfs, seccomp, workspace
from unoarena_workers.sandbox.environment import environment
from unoarena_workers.sandbox.group import ProcessGroup, out_of_memory
from unoarena_workers.sandbox.limits import Limits
from unoarena_workers.sandbox.meter import Meter, Usage
from unoarena_workers.sandbox.output import Output
from unoarena_workers.sandbox.relay import Relay
from unoarena_workers.sandbox.toolchains import with_toolchains

# Whom a worker that is root runs bots as. No account has this id, so no service shares it.
_UNPRIVILEGED = 65530
# Half the share of other work, so that the arena stays quick beside its bots.
_NICENESS = 3
_LAUNCHER = Path(__file__).with_name("launcher.py")
# Kills a process group once its input closes, as it does however the worker ends. bubblewrap's
# --die-with-parent alone leaves a process behind if the worker dies while the sandbox starts.
_GUARD = ("/bin/sh", "-c", 'read -r _; kill -s KILL -- "-$0" 2>/dev/null')
_POLICE_INTERVAL = 0.2
_PAUSED_INTERVAL = 2.0
# Between reads, so that a flood of output costs the worker little.
_READ_INTERVAL = 0.002
_DEATH_TIMEOUT = 10.0
_MEMORY_ERROR = re.compile(rb"MemoryError\b[^\n]*\s*\Z")


class Sandbox:
    """Starts `python *argv` at once, confined, in the unpacked `archive`.

    `python` names another environment than the default. With `toolchains`, it also has the
    system's commands and compilers, and may run its own files. Without an `arbiter`, it has no way
    out but the `pipes`, which it inherits. `simulator` is a zip of the compiled simulator.
    Whoever starts a sandbox calls `stop`, even after it has ended. Any thread may call any method.
    """

    def __init__(
        self,
        archive: bytes,
        argv: Sequence[str],
        *,
        arbiter: str | None,
        env: Mapping[str, str],
        python: Path | None = None,
        limits: Limits = Limits(),  # noqa: B008 (it is frozen)
        toolchains: bool = False,
        pipes: Sequence[int] = (),
        simulator: bytes | None = None,
    ) -> None:
        bwrap, interpreter = bubblewrap.locate(), environment(python)
        if toolchains:
            interpreter = with_toolchains(interpreter)
            env = {**bubblewrap.toolchain_variables(limits), **env}
        user = _UNPRIVILEGED if os.geteuid() == 0 else None
        self.run = time.monotonic_ns()
        """Tells this start from any other."""
        self._started_at = time.monotonic()
        """It moves on by the length of each pause."""
        own = procfs.thread(threading.get_native_id())
        self._meter = Meter(own.niceness + _NICENESS if own else _NICENESS)
        self._meter_lock = threading.Lock()
        self._limits = limits
        self._output = Output(limits, time.monotonic())
        self._lock = threading.Lock()
        self._stop_lock = threading.Lock()
        self._paused_at: float | None = None
        self._killed_because: str | None = None
        self._reason: str | None = None
        self.exit_code: int | None = None
        """Set once it has ended by itself, not by a signal or a limit."""
        self._ending = False
        try:
            with ExitStack() as cleanup:
                folder = self._prepare(cleanup)
                folder.fill(archive, limits.upload, executable=toolchains)
                if simulator:
                    folder.add_simulator(simulator)
                    binds = interpreter.binds | {bubblewrap.SIMULATOR_CACHE: str(folder.simulator)}
                    interpreter = replace(interpreter, binds=binds)
                    env = {"UNOARENA_CACHE_DIR": bubblewrap.SIMULATOR_CACHE, **env}
                if user:
                    folder.admit(user)
                self._relay: Relay | None = None
                if arbiter is not None:
                    self._relay = Relay(folder.socket, arbiter, limits.connections)
                    cleanup.callback(self._relay.close)
                self._resumed = os.eventfd(0)
                cleanup.callback(os.close, self._resumed)
                plan = {
                    "bwrap": bwrap,
                    "options": bubblewrap.options(
                        interpreter,
                        folder.upload,
                        folder.socket if self._relay else None,
                        env,
                        limits,
                    ),
                    "command": bubblewrap.command(interpreter, argv, limits),
                    "seccomp": seccomp.program(platform.machine()).hex(),
                    "cgroup": self._cgroup and str(self._cgroup),
                    "niceness": _NICENESS,
                    "user": user,
                    "pipes": list(pipes),
                }
                # The kernel kills a sandbox when the thread that started it ends, so each has one.
                started: Future[None] = Future()
                self._supervisor = threading.Thread(
                    target=self._supervise, args=(plan, started), name="sandbox", daemon=True
                )
                self._supervisor.start()
                started.result()
                self._cleanup = cleanup.pop_all()
        except OSError as error:
            raise UnavailableError(
                f"Cannot start a sandbox: {error}. Check the worker's free disk and memory."
            ) from None

    @property
    def alive(self) -> bool:
        """False once every process has ended and all the output can be drained."""
        return self._reason is None

    def exit_reason(self) -> str | None:
        """Why it ended, in words that follow "The bot", or None while it is alive."""
        return self._reason

    def wait(self, timeout: float) -> bool:
        """Wait for it to end, and say whether it has."""
        self._supervisor.join(timeout)
        return not self.alive

    def ends_within(self, seconds: float) -> bool:
        """Wait for it to end, for this much of its own time, however busy the machine is."""
        while not self.wait(0.5):
            if self.own_seconds() > seconds and self.alive:
                return False
        return True

    def usage(self) -> Usage:
        """How it has spent its time until now."""
        with self._meter_lock:
            elapsed = self._elapsed()
            ran, threads = self._group.seconds_run(), self._group.threads()
            carriers = self._relay.threads() if self._relay else ()
            relays = {tid: each for tid in carriers if (each := procfs.thread(tid))}
            self._meter.add(elapsed, ran, threads, relays, self._elapsed() - elapsed)
            return self._meter.usage

    def own_seconds(self) -> float:
        """How long it has run or slept, which leaves out its waits for a core."""
        usage = self.usage()
        return usage.ran + usage.slept

    def drain_output(self) -> str:
        """What it wrote to standard output and standard error since the last call."""
        return self._output.drain()

    def pause(self) -> None:
        with self._lock:
            self._paused_at = self._paused_at or time.monotonic()
            self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        with self._lock:
            if self._paused_at and not self._ending:
                self._started_at += time.monotonic() - self._paused_at
                os.eventfd_write(self._resumed, 1)
            self._paused_at = None
            self._signal(signal.SIGCONT)

    def stop(self, reason: str = "was stopped by the arena") -> None:
        """End all its processes and remove its files. Its output can still be drained."""
        with self._stop_lock:
            self._kill(reason)
            self._supervisor.join()
            self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _elapsed(self) -> float:
        with self._lock:
            return (self._paused_at or time.monotonic()) - self._started_at

    def _prepare(self, cleanup: ExitStack) -> workspace.Workspace:
        stale = workspace.sweep()
        folder = workspace.Workspace()
        cleanup.callback(folder.remove)
        self._cgroup: Path | None = None
        if parent := cgroup.delegated():
            for name in stale:
                cgroup.remove(parent / name)
            self._cgroup = parent / folder.name
            cleanup.callback(cgroup.remove, self._cgroup)
            cgroup.create(self._cgroup, self._limits)
        return folder

    def _signal(self, number: int) -> None:
        # Once the leader is reaped, its id may be given to a stranger.
        if not self._ending:
            self._group.signal(number)

    def _kill(self, reason: str) -> None:
        with self._lock:
            self._killed_because = self._killed_because or reason
            self._signal(signal.SIGKILL)

    def _supervise(self, plan: dict[str, Any], started: Future[None]) -> None:
        try:
            process, guard = _launch(plan)
        except Exception as error:
            started.set_exception(error)
            return
        self._group = ProcessGroup(process.pid)
        started.set_result(None)
        assert process.stdout
        with process:
            try:
                self._watch(process.pid, process.stdout.fileno())
            finally:
                with self._lock:
                    self._signal(signal.SIGKILL)
                    self._ending = True
                guard.communicate()
                deadline = time.monotonic() + _DEATH_TIMEOUT
                while not self._group.has_ended() and time.monotonic() < deadline:
                    time.sleep(0.005)
                self._read(process.stdout.fileno(), 0)
                self._reason = self._explain(process.wait())

    def _watch(self, leader: int, pipe: int) -> None:
        policed = time.monotonic()
        while not os.waitid(os.P_PID, leader, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if self._read(pipe, _PAUSED_INTERVAL if self._paused_at else _POLICE_INTERVAL):
                time.sleep(_READ_INTERVAL)
            with self._lock:
                if self._paused_at:  # It may have arranged to be woken.
                    self._signal(signal.SIGSTOP)
            if time.monotonic() - policed >= _POLICE_INTERVAL:
                if breach := self._group.police(self._limits):
                    self._kill(breach)
                policed = time.monotonic()

    def _read(self, pipe: int, timeout: float) -> bool:
        """Wait for output or for `resume`, and say whether the pipe was read."""
        poll = select.poll()
        poll.register(pipe, select.POLLIN)
        poll.register(self._resumed, select.POLLIN)
        ready = dict(poll.poll(timeout * 1000))
        if self._resumed in ready:
            os.eventfd_read(self._resumed)
        if pipe in ready:
            self._output.feed(os.read(pipe, 1 << 20), time.monotonic())
        return pipe in ready

    def _explain(self, status: int) -> str:
        if self._killed_because and status == -signal.SIGKILL:
            return self._killed_because
        if (self._cgroup and cgroup.ran_out_of_memory(self._cgroup)) or (
            status and _MEMORY_ERROR.search(self._output.tail)
        ):
            return out_of_memory(self._limits)
        # bubblewrap reports a signal as a shell does.
        number = -status if status < 0 else status - 128
        if number in set(signal.Signals):
            return f"was killed by {signal.Signals(number).name}"
        self.exit_code = status
        return f"exited with code {status}"


def _launch(plan: dict[str, Any]) -> tuple[subprocess.Popen[bytes], subprocess.Popen[bytes]]:
    """Start the launcher, which waits for its plan until its guard is in place."""
    process = subprocess.Popen(
        [sys.executable, "-I", "-S", _LAUNCHER],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd="/",
        pass_fds=plan["pipes"],
        start_new_session=True,
    )
    assert process.stdin
    try:
        guard = subprocess.Popen(
            [*_GUARD, str(process.pid)], stdin=subprocess.PIPE, env={}, start_new_session=True
        )
    except OSError:
        process.kill()
        process.communicate()
        raise
    # A launcher that has failed already says why in its output.
    with suppress(BrokenPipeError), process.stdin:
        process.stdin.write(marshal.dumps(plan))
    return process, guard
