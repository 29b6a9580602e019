"""Play tournaments for a long time, and see whether anything grows.

Usage, from the repository's root: python -m benchmarks.soak [--minutes 20] [--postgresql]
"""

import argparse
import contextlib
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import psutil
import redis

from tests.support.arena import USUAL, Arena
from tests.support.services import Postgres, Redis
from unoarena.rules import VARIANTS
from unoarena_workers.sandbox import probe

EVERY_SECONDS = 10
MIB = 1 << 20
# From the second quarter's median to the last one's. The first quarter fills caches.
MOST_GROWTH = {"process": 4 * MIB, "broker": MIB // 4}


def broker_bytes(arena: Arena) -> int:
    if url := arena.environment.get("UNOARENA_BROKER_URL"):
        with redis.Redis.from_url(url) as client:
            return sum(client.memory_usage(key) or 0 for key in client.scan_iter())
    return sum(file.stat().st_size for file in arena.data_dir.glob("broker.db*"))


def soak(arena: Arena, minutes: float) -> dict[str, list[list[int]]]:
    """Sizes in bytes after each tournament, by quarter."""
    bots = [arena.connect("greedy"), arena.connect("tactician")]
    entrants = ["random", "greedy", *(bot.bot for bot in bots)]
    if not probe():
        author = arena.author()
        arena.run("submit", arena.write_bot(), "--name", "hosted", token=author.token)
        entrants.append(f"{author.account.name}/hosted")
    serve = psutil.Process(arena.process.pid)
    watched = {"serve": serve, "a connected bot": psutil.Process(bots[0].pid)}
    for number, child in enumerate(serve.children(), 1):
        watched[f"{number}. {' '.join(child.cmdline()[4:6])}"] = child
    sizes = defaultdict(lambda: [[], [], [], []])
    games, began = 0, time.monotonic()
    while (now := time.monotonic()) < began + 60 * minutes:
        # The first minutes are busier, to fill the engine's bounded caches.
        games_a_match = 200 if now < began + 60 * minutes / 6 else 10
        done = arena.play(entrants, variants=list(VARIANTS), games=games_a_match)
        for row in done.standings:
            if row.strikes or row.walkovers:
                print(f"{done.name}: {row.bot}, {row.strikes} strikes, {row.walkovers} walkovers")
        games += done.games
        time.sleep(max(0, now + EVERY_SECONDS - time.monotonic()))
        quarter = int(4 * (now - began) / (60 * minutes))
        for name, process in watched.items():
            sizes[name][quarter].append(process.memory_info().rss)
        sizes["broker"][quarter].append(broker_bytes(arena))
        print(f"{(now - began) / 60:5.1f} min: {games:,} games", end="\r", file=sys.stderr)
    print(f"{games:,} games in {minutes:g} minutes")
    return sizes


def report(sizes: dict[str, list[list[int]]]) -> bool:
    print(f"{'Median MiB, by quarter':24}" + "".join(f"{n:>9}" for n in range(1, 5)))
    flat = True
    for name, series in sizes.items():
        quarters = [median(part) for part in series]
        grows = quarters[3] - quarters[1] > MOST_GROWTH.get(name, MOST_GROWTH["process"])
        flat &= not grows
        print(f"{name:24}" + "".join(f"{size / MIB:9.2f}" for size in quarters) + "  grows" * grows)
    return flat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--postgresql", action="store_true", help="with PostgreSQL and Redis")
    options = parser.parse_args()
    if options.minutes < 5:
        parser.error("--minutes must be at least 5")
    with contextlib.ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        urls = {}
        if options.postgresql:
            for variable, kind in (("DATABASE", Postgres), ("BROKER", Redis)):
                service = cleanup.enter_context(contextlib.closing(kind()))
                urls[f"UNOARENA_{variable}_URL"] = service.new_database()
        arena = cleanup.enter_context(contextlib.closing(Arena(folder, urls=urls, times=USUAL)))
        sys.exit(not report(soak(arena, options.minutes)))


if __name__ == "__main__":
    main()
