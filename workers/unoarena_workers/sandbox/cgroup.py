"""Limits that the kernel itself keeps, where the worker has been given a cgroup to divide."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from unoarena_workers.sandbox.limits import Limits


@cache
def delegated() -> Path | None:
    """The cgroup above the worker's own, if systemd has marked it as the service's to manage."""
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            if line.startswith("0::/") and (own := line.removeprefix("0::/")):
                return claim(Path("/sys/fs/cgroup", own).parent)
    return None


def claim(parent: Path) -> Path | None:
    """Turn on the controllers in `parent`, provided that it is delegated and offers memory."""
    with suppress(OSError):
        offered = set((parent / "cgroup.controllers").read_text().split())
        if os.getxattr(parent, "user.delegate") == b"1" and "memory" in offered:
            wanted = sorted(offered & {"cpu", "memory"})
            (parent / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in wanted))
            return parent
    return None


def create(path: Path, limits: Limits) -> None:
    path.mkdir()
    (path / "memory.max").write_text(str(limits.memory))
    (path / "memory.oom.group").write_text("1")
    if (swap := path / "memory.swap.max").exists():
        swap.write_text("0")


def ran_out_of_memory(path: Path) -> bool:
    with suppress(OSError):
        events = dict(line.split() for line in (path / "memory.events").read_text().splitlines())
        return events.get("oom_kill", "0") != "0"
    return False


def remove(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()
