"""Divides a sandbox's time into running, sleeping and waiting for a core. No I/O."""

from collections.abc import Mapping
from typing import NamedTuple

from unoarena_workers.sandbox.procfs import Process, Thread

_NEW_THREAD = Thread(0.0, 0.0, runnable=False, niceness=0)
_NEW_PROCESS = Process(0, 0.0, 0.0)
# Counters that are read one after another disagree by about this much.
_SKEW = 0.004


class Usage(NamedTuple):
    """Seconds since a sandbox started. What it neither ran nor slept, it waited for a core."""

    elapsed: float = 0.0
    """Its pauses are left out."""
    ran: float = 0.0
    """All its threads together."""
    beside: float = 0.0
    """The part of `ran` that was not its busiest thread's, and so may have been in parallel."""
    slept: float = 0.0


class ProcessorTime:
    """Adds up the processor time of a group whose processes come and go."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._before: Mapping[int, Process] = {}

    def add(self, processes: Mapping[int, Process]) -> None:
        reaped = 0.0
        for pid, process in processes.items():
            before = self._before.get(pid, _NEW_PROCESS)
            self.seconds += max(0.0, process.ran - before.ran)
            reaped += process.children_ran - before.children_ran
        # A child's whole time goes to its parent when it ends, and some is counted already.
        counted = sum(p.ran + p.children_ran for i, p in self._before.items() if i not in processes)
        self.seconds += max(0.0, reaped - counted)
        self._before = processes


class Meter:
    """Where the counters leave a doubt, the time counts as waiting."""

    def __init__(self, niceness: int) -> None:
        """A thread that is nicer than `niceness` has brought its waits on itself."""
        self.usage = Usage()
        self._niceness = niceness
        self._threads: Mapping[int, Thread] = {}
        self._waiting_since: dict[int, float] = {}
        self._unexplained = 0.0
        self._read_until = 0.0

    def add(
        self,
        elapsed: float,
        ran: float,
        threads: Mapping[int, Thread],
        relays: Mapping[int, Thread],
        reading: float = 0.0,
    ) -> None:
        """Take in counters that were read from `elapsed` on, in `reading` seconds.

        `relays` are the worker's threads that carry its messages. Their waits are its too.
        """
        before, everyone = self.usage, {**threads, **relays}
        running = max(0.0, ran - before.ran)
        runs, waiting, waiting_since = [0.0], 0.0, {}
        for tid, thread in everyone.items():
            earlier = self._threads.get(tid, _NEW_THREAD)
            if tid in threads:
                runs.append(max(0.0, thread.ran - earlier.ran))
            if thread.niceness > self._niceness:
                continue
            # They are added, since threads that hand work to one another wait one after another.
            waiting += max(0.0, thread.waited - earlier.waited)
            if thread.runnable:
                stuck = thread.ran == earlier.ran and tid in self._waiting_since
                waiting_since[tid] = self._waiting_since[tid] if stuck else before.elapsed
        if 0 < sum(runs) < running - _SKEW:
            # A thread takes its counters with it when it ends. It is taken to have fared alike.
            waiting *= running / sum(runs)

        unexplained = max(0.0, self._unexplained + elapsed - self._read_until - running - waiting)
        # A wait that is still going on is in no counter yet, so this much is decided later.
        self._unexplained = min(unexplained, elapsed - min(waiting_since.values(), default=elapsed))
        self._threads, self._waiting_since = everyone, waiting_since
        self._read_until = elapsed + reading
        self.usage = Usage(
            elapsed,
            before.ran + running,
            before.beside + max(0.0, running - max(runs)),
            before.slept + unexplained - self._unexplained,
        )
