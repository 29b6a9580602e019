"""A sandbox's processes, seen from the host: one process group, which none of them can leave."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress

import psutil

from unoarena_workers.sandbox import procfs
from unoarena_workers.sandbox.limits import Limits
from unoarena_workers.sandbox.meter import ProcessorTime

_GONE = (OSError, psutil.Error)
# More threads than this that want a core at once are not gRPC's.
_MAX_RUNNING = 6
_COUNTS_BEFORE_DEMOTION = 3
# In seconds of the group's processor time, without which it can take nothing. So the work of
# policing grows with the machine's cores, and not with the number of sandboxes.
_WEIGH_EVERY = 0.005
_COUNT_EVERY = 0.1


class ProcessGroup:
    """Any thread may call any method, but only one calls `police`."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._lock = threading.Lock()
        self._pids = [leader]
        self._inside: list[int] = []
        self._time = ProcessorTime()
        self._weighed_at = self._counted_at = 0.0
        self._crowded_counts = 0

    def signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._leader, number)

    def has_ended(self) -> bool:
        return not _living(self._scan())

    def seconds_run(self) -> float:
        """Processor time, of all its threads together."""
        with self._lock:
            # The sandbox's own /proc is short, and shows when the machine's needs searching.
            inside = self._list_inside()
            processes = self._read()
            if not inside or inside != self._inside or len(processes) < len(self._pids):
                self._pids, self._inside = self._scan(), inside
                processes = self._read()
            self._time.add(processes)
            return self._time.seconds

    def threads(self) -> dict[int, procfs.Thread]:
        """Those of the processes that `seconds_run` last found."""
        ids = [tid for pid in self._pids for tid in procfs.threads_of(pid)]
        return {tid: thread for tid in ids if (thread := procfs.thread(tid))}

    def police(self, limits: Limits) -> str | None:
        """Take one sample, and name the limit that the group is past, if any."""
        ran = self.seconds_run()
        if ran - self._counted_at >= _COUNT_EVERY:
            self._counted_at = ran
            self._demote_if_crowded()
        if ran - self._weighed_at < _WEIGH_EVERY:
            return None
        self._weighed_at = ran
        members = _living(self._pids)
        # The resident size is quick to read, but counts a shared page once for each process.
        if all(
            sum(size(member) for member in members) > limits.memory
            for size in (_resident, _proportional)
        ):
            return out_of_memory(limits)
        if any(_files_made(member) > limits.files for member in members):
            return f"made more than {limits.files:,} files"
        return None

    def _read(self) -> dict[int, procfs.Process]:
        found = ((pid, procfs.process(pid)) for pid in self._pids)
        return {pid: each for pid, each in found if each and each.group == self._leader}

    def _scan(self) -> list[int]:
        found = []
        for pid in procfs.ids_in("/proc"):
            with suppress(OSError):
                if os.getpgid(pid) == self._leader:
                    found.append(pid)
        return found

    def _list_inside(self) -> list[int]:
        """Its processes by their ids in the sandbox, or nothing until that is built."""
        for pid in self._pids:
            with suppress(OSError):
                folder = f"/proc/{pid}/root/proc"
                if pid != self._leader and os.stat(folder).st_dev != os.stat("/proc").st_dev:
                    return procfs.ids_in(folder)
        return []

    def _demote_if_crowded(self) -> None:
        """Each running thread gets a share of the cores, so a crowd of them gets the least."""
        threads = self.threads()
        crowded = sum(thread.runnable for thread in threads.values()) > _MAX_RUNNING
        self._crowded_counts = self._crowded_counts + 1 if crowded else 0
        if self._crowded_counts >= _COUNTS_BEFORE_DEMOTION:
            for tid in threads:
                with suppress(OSError):
                    os.sched_setscheduler(tid, os.SCHED_IDLE, os.sched_param(0))


def out_of_memory(limits: Limits) -> str:
    return f"ran out of memory (the limit is {limits.memory >> 20:,} MiB)"


def _living(pids: Iterable[int]) -> list[psutil.Process]:
    found: list[psutil.Process] = []
    for pid in pids:
        with suppress(*_GONE):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                # Its first thread has ended, and only another can show its memory.
                others = sorted(set(procfs.threads_of(pid)) - {pid})
                found += map(psutil.Process, others[:1])
            else:
                found.append(process)
    return found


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
