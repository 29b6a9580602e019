"""How many cores this process can keep busy."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def allowed_cores() -> list[int]:
    """The numbers of those that it may run on."""
    affinity = getattr(os, "sched_getaffinity", None)
    return sorted(affinity(0) if affinity else range(os.cpu_count() or 1))


def usable_cores(root: Path = Path("/")) -> int:
    """A container often sees all its host's cores, and has a quota for the time of a few."""
    return max(1, int(min([len(allowed_cores()), *_quotas(root)])))


def _quotas(root: Path) -> Iterator[float]:
    """In cores: that of its own cgroup, and of each above it."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except (OSError, ValueError):
        return
    for line in lines:
        controllers, _, own = line.partition(":")[2].partition(":/")
        if not controllers:
            top, names = "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, names = "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        for folder in (Path(own), *Path(own).parents):
            # No quota reads "max" in cgroup v2, and -1 in v1.
            with suppress(OSError, ValueError):
                text = " ".join((root / top / folder / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield quota / period
