"""The time and memory that a large pool's ratings take, from reading tallies to storing ratings.

python benchmarks/large_pool.py [SHAPE ...] [--versions 10000] [--exact] [--database URL]

Each refit runs in a new process, on one thread as in a worker, and loading SciPy is counted. The
time is that process's processor time, so it leaves out a PostgreSQL server's own. `--exact` also
compares the results with the exact ones, which takes about 20 s and 1 GiB more for each shape.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sqlalchemy import insert, select

from unoarena.rules import get_variant
from unoarena_server.launcher.prepare import prepare
from unoarena_server.ratings import pools, refit
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database
from unoarena_server.store.models import Bot, Rating, Version
from unoarena_server.store.variants import store_variant

LIMIT_SECONDS = 10
LIMIT_MIB = 1024
LIMIT_ERROR = 0.02
FIRST_ID = 1000


def add_versions(database: Database, count: int) -> None:
    with database.write() as session:
        store_variant(session, get_variant("wilderness"))
        bot = Bot(name="many")
        session.add(bot)
        session.flush()
        same = {"bot_id": bot.id, "fingerprint": "", "state": "ready"}
        rows = [{"id": FIRST_ID + at, "number": at + 1, **same} for at in range(count)]
        session.execute(insert(Version), rows)


def add_pool(database: Database, shape: str, count: int, target: int) -> int:
    from unoarena_benchmarks.pools import play

    tables, wins = play(shape, count)
    with database.write() as session:
        pool = pools.pool_id(session, "wilderness", tables.shape[1], "standard", target)
        played = zip((tables + FIRST_ID).tolist(), wins.tolist(), strict=True)
        pools.add_wins(session, ((pool, versions, won) for versions, won in played))
    return pool


def measure(url: str, pool: int) -> tuple[float, float]:
    """Seconds, and the most MiB that the whole process has held."""
    database = Database(url)
    began = time.process_time()
    refit.refit(database, [pool], settled=True)
    seconds = time.process_time() - began
    # getrusage would count what the parent held before this process was started.
    status = Path("/proc/self/status").read_text()
    return seconds, int(status.partition("VmHWM:")[2].split()[0]) / 1024


def errors(database: Database, pool: int, shape: str, count: int) -> tuple[float, float]:
    from unoarena_benchmarks.pools import errors, play

    query = select(Rating.version_id - FIRST_ID, Rating.elo, Rating.high - Rating.elo)
    with database.read() as session:
        rows = session.execute(query.where(Rating.pool_id == pool)).all()
    return errors(*play(shape, count), {version: (elo, margin) for version, elo, margin in rows})


def main() -> int:
    from unoarena_benchmarks.pools import SHAPES

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--versions", type=int, default=10_000)
    parser.add_argument("--exact", action="store_true")
    parser.add_argument("--database", metavar="URL", help="an empty one; a SQLite file by default")
    options = parser.parse_args()
    if unknown := set(options.shapes) - set(SHAPES):
        parser.error(f"There is no shape {min(unknown)}. The shapes are {', '.join(SHAPES)}.")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    within = True
    with tempfile.TemporaryDirectory() as folder:
        url = options.database or f"sqlite:///{folder}/arena.db"
        prepare(Settings(url, "redis://"))
        database = Database(url)
        add_versions(database, options.versions)
        for target, shape in enumerate(options.shapes or SHAPES, 1):
            pool = add_pool(database, shape, options.versions, target)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, memory = process.submit(measure, url, pool).result()
            line = f"{shape:14} {seconds:5.1f} s {memory:5.0f} MiB"
            within &= seconds <= LIMIT_SECONDS and memory <= LIMIT_MIB
            if options.exact:
                points, share = errors(database, pool, shape, options.versions)
                line += f"   ratings within {points:.4f} points, intervals within {share:.2%}"
                within &= share <= LIMIT_ERROR
            print(line, flush=True)
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
