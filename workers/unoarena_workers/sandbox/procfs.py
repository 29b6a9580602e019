"""What Linux tells of a process or a thread. Each reader gives None for one that has gone."""

import os
import time
from typing import NamedTuple

_TICKS_A_SECOND = 100


class Process(NamedTuple):
    group: int
    ran: float
    """Seconds of processor for all its threads, those that have ended too."""
    children_ran: float
    """The same for the children that it has waited for."""


class Thread(NamedTuple):
    ran: float
    waited: float
    """Seconds waiting for a core. A wait is added only when the thread next runs."""
    runnable: bool
    niceness: int
    """20 for a thread that runs only on an idle core."""


def process(pid: int) -> Process | None:
    try:
        fields = _stat(f"/proc/{pid}/stat")
        # The id that clock_getcpuclockid(3) gives. The times in `stat` are in whole ticks.
        ran = time.clock_gettime(~pid << 3 | 2)
        return Process(int(fields[2]), ran, (int(fields[13]) + int(fields[14])) / _TICKS_A_SECOND)
    except (OSError, IndexError):
        return None


def thread(tid: int) -> Thread | None:
    folder = f"/proc/{tid}/task/{tid}"
    try:
        # In this order, a wait that ends between the two reads is seen in both, not in neither.
        fields = _stat(f"{folder}/stat")
        ran, waited, _ = _read(f"{folder}/schedstat").split()
        niceness = 20 if int(fields[38]) == os.SCHED_IDLE else int(fields[16])
        return Thread(int(ran) / 1e9, int(waited) / 1e9, fields[0] == b"R", niceness)
    except (OSError, IndexError, ValueError):
        return None


def threads_of(pid: int) -> list[int]:
    return ids_in(f"/proc/{pid}/task")


def ids_in(folder: str) -> list[int]:
    try:
        return [int(name) for name in os.listdir(folder) if name.isdigit()]
    except OSError:
        return []


def _stat(path: str) -> list[bytes]:
    """The fields that follow the name, which may hold anything."""
    return _read(path).rpartition(b") ")[2].split()


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)
