"""A sandbox's processes, seen from the host: one process group, which none of them can leave."""

import os
from collections.abc import Iterator
from contextlib import suppress

import psutil

from unoarena_workers.sandbox.limits import Limits

_GONE = (OSError, psutil.Error)
# More threads than this that want the core at once are not gRPC's.
_MAX_RUNNING = 6
_SAMPLES_BEFORE_DEMOTION = 5


class ProcessGroup:
    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._greedy_samples = 0

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._leader, number)

    def members(self) -> list[psutil.Process]:
        """Those that have not ended."""
        found: list[psutil.Process] = []
        for pid in psutil.pids():
            with suppress(*_GONE):
                if os.getpgid(pid) == self._leader:
                    process = psutil.Process(pid)
                    if process.status() == psutil.STATUS_ZOMBIE:
                        # Its first thread has ended, and only another can show its memory.
                        others = sorted(set(_threads([process])) - {pid})
                        found += map(psutil.Process, others[:1])
                    else:
                        found.append(process)
        return found

    def seconds_starved(self) -> float:
        """The longest that any of its processes has been ready to run, and kept waiting."""
        return max(map(_starved, self.members()), default=0.0)

    def police(self, limits: Limits) -> str | None:
        """Take one sample, and name the limit that the group is past, if any."""
        members = self.members()
        self._demote_if_greedy(members)
        # The resident size is quick to read, but counts a shared page once for each process.
        if all(
            sum(size(member) for member in members) > limits.memory
            for size in (_resident, _proportional)
        ):
            return out_of_memory(limits)
        if any(_files_made(member) > limits.files for member in members):
            return f"made more than {limits.files:,} files"
        return None

    def _demote_if_greedy(self, members: list[psutil.Process]) -> None:
        """Each running thread gets a share of the core, so a crowd of them gets the least."""
        threads = list(_threads(members))
        greedy = len(threads) > _MAX_RUNNING and sum(map(_running, threads)) > _MAX_RUNNING
        self._greedy_samples = self._greedy_samples + 1 if greedy else 0
        if self._greedy_samples >= _SAMPLES_BEFORE_DEMOTION:
            for thread in threads:
                with suppress(OSError):
                    os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))


def out_of_memory(limits: Limits) -> str:
    return f"ran out of memory (the limit is {limits.memory >> 20:,} MiB)"


def _threads(members: list[psutil.Process]) -> Iterator[int]:
    for member in members:
        with suppress(OSError):
            yield from map(int, os.listdir(f"/proc/{member.pid}/task"))


def _running(thread: int) -> bool:
    with suppress(OSError), open(f"/proc/{thread}/task/{thread}/stat", "rb") as file:
        return file.read().rpartition(b") ")[2].startswith(b"R")
    return False


def _starved(process: psutil.Process) -> float:
    with suppress(OSError), open(f"/proc/{process.pid}/schedstat", "rb") as file:
        return int(file.read().split()[1]) / 1e9
    return 0.0


def _resident(process: psutil.Process) -> int:
    with suppress(*_GONE):
        return process.memory_info().rss
    return 0


def _proportional(process: psutil.Process) -> int:
    with suppress(*_GONE):
        return process.memory_full_info().pss
    return _resident(process)


def _files_made(process: psutil.Process) -> int:
    with suppress(OSError):
        inside = f"/proc/{process.pid}/root/tmp"
        # The launcher and bubblewrap itself still see the host's /tmp.
        if os.stat(inside).st_dev != os.stat("/tmp").st_dev:
            usage = os.statvfs(inside)
            return usage.f_files - usage.f_ffree
    return 0
