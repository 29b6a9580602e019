"""What an embedded arena costs while it has nothing to do, and how soon it stirs when it has.

Usage, from the repository's root: python -m benchmarks.idle
"""

import contextlib
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from tests.support.arena import Arena

SECONDS = 30


def cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def time_a_tournament(arena: Arena) -> tuple[float, float]:
    """Seconds from `create` to its games being stored, and from then to `finished`."""
    began = time.monotonic()
    name = arena.create(["random", "greedy"], games=2)
    while not (now := arena.admin.get_tournament(name)).games:
        time.sleep(0.02)
    played = time.monotonic()
    while not now.over:
        time.sleep(0.02)
        now = arena.admin.get_tournament(name)
    return played - began, time.monotonic() - played


def main() -> None:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Arena(Path(folder))) as arena:
        serve = psutil.Process(arena.process.pid)
        processes = [serve, *serve.children()]
        spent = sum(map(cpu, processes)) + sum(serve.cpu_times()[2:4])
        print(f"Ready after {time.monotonic() - began:.1f} s, and {spent:.1f} s of processor time")
        times = []
        for _ in range(5):
            times.append(time_a_tournament(arena))
            time.sleep(3)
        first, last = map(median, zip(*times, strict=True))
        print(f"From create to the first game {first:.2f} s; from the last to the end {last:.2f} s")
        before = list(map(cpu, processes))
        time.sleep(SECONDS)
        rows = [
            (" ".join(p.cmdline()[4:6]), (cpu(p) - then) / SECONDS, p.memory_info().rss)
            for p, then in zip(processes, before, strict=True)
        ]
        rows[0] = ("serve", *rows[0][1:])
        rows.append(("in all", sum(row[1] for row in rows), sum(row[2] for row in rows)))
        for name, share, resident in rows:
            print(f"{name:20} {share:6.2%} of a core {resident >> 20:5} MiB")


if __name__ == "__main__":
    main()
