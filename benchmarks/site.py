"""How long each page of the site takes, with a short past and with a ten times longer one.

python benchmarks/site.py [--bots 200] [--games 100000 1000000]

Two arenas serve side by side and are asked in turn, so that other load on the machine falls on
both alike. Each request has a new address, so that no answer is one that the site has kept.
"""

import argparse
import http.client
import json
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from unoarena import Client
from unoarena_benchmarks.history import fill
from unoarena_server.runtime.settings import embedded_database
from unoarena_server.store import schema
from unoarena_server.store.database import Database

LIMIT_SECONDS = 0.2
LIMIT_RATIO = 2.0
PAGES = (
    "/",
    "/tournaments",
    "/tournaments/past-league",
    "/tournaments/past-league/head-to-head",
    "/tournaments/past-league/head-to-head.png",
    "/tournaments/past-league/matches",
    "/tournaments/past-league/matches?bot=past-1/bot&opponent=past-2/bot",
    "/tournaments/past-league/standings.csv",
    "/tournaments/past-week-1?variant=zelda",
    "/tournaments/past-week-1?groups=1",
    "/tournaments/past-cup/bracket",
    "/tournaments/past-cup/bracket?from=1",
    "/leaderboards",
    "/bots",
    "/bots/past-1/bot",
    "/matches?bot=past-1/bot",
    "/matches/1",
    "/games/1-1",
    "/games/1-1/steps.json",
    "/variants",
    "/variants/mario-kart",
    "/join",
)
# As the author of one of the bots, who is also an organiser.
OWN_PAGES = (
    "/me",
    "/me/bots/past-1/bot",
    "/console",
    "/console/people",
    "/console/tournaments/past-league",
    "/console/tournaments/next",
)
_NEXT = """
name = "next"
variants = "zelda"
entrants = "all"
games = 9
starts_at = "2199-01-01 00:00Z"
"""


def prepare(folder: Path, bots: int, games: int, earlier: Path | None) -> None:
    print(f"Storing {games:,} games of {bots} bots…", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    if earlier and not (folder / "arena.db").exists():
        with (
            closing(sqlite3.connect(earlier / "arena.db")) as source,
            closing(sqlite3.connect(folder / "arena.db")) as copy,
        ):
            source.backup(copy)
    database = Database(embedded_database(folder))
    schema.upgrade(database)
    fill(database, bots, games)
    database.engine.dispose()


@contextmanager
def serving(folder: Path) -> Iterator[tuple[str, str]]:
    """Yields the site's host and port, and a token."""
    endpoints = folder / "endpoints.json"
    endpoints.unlink(missing_ok=True)
    command = [sys.executable, "-m", "unoarena", "serve", "--data-dir", str(folder)]
    command += ["--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    log = folder / "serve.log"
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as arena:
        try:
            while not endpoints.exists():
                if arena.poll() is not None:
                    sys.exit(f"The arena did not start:\n{log.read_text()}")
                time.sleep(0.1)
            found = json.loads(endpoints.read_text())
            with Client(found["server"], (folder / "admin.token").read_text()) as admin:
                if all(each.name != "next" for each in admin.list_tournaments()):
                    (folder / "next.toml").write_text(_NEXT)
                    admin.create_tournament(folder / "next.toml")
                token = admin.renew_token(admin.update_user("past-1", role="organiser").name).token
            yield found["http"].removeprefix("http://"), token
        finally:
            arena.terminate()


def seconds(site: str, token: str, page: str, attempt: int) -> float:
    headers = {"Accept-Encoding": "gzip"}
    if page in OWN_PAGES:
        headers["Authorization"] = f"Bearer {token}"
    started = time.perf_counter()
    with closing(http.client.HTTPConnection(site)) as connection:
        address = f"{page}{'&' if '?' in page else '?'}attempt={attempt}"
        connection.request("GET", address, headers=headers)
        response = connection.getresponse()
        response.read()
    if response.status != 200:
        sys.exit(f"{page} answered {response.status}.")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--bots", type=int, default=200)
    parser.add_argument("--games", type=int, nargs=2, default=(100_000, 1_000_000))
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--keep", type=Path, help="a folder to keep the databases in, for reuse")
    options = parser.parse_args()
    few, many = options.games
    with ExitStack() as cleanup:
        root = options.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        small, large = (root / f"{options.bots}-{games}" for games in options.games)
        prepare(small, options.bots, few, None)
        prepare(large, options.bots, many, small)
        sites = [cleanup.enter_context(serving(folder)) for folder in (small, large)]
        print(f"| page | {few:,} games | {many:,} games | ratio |\n|---|--:|--:|--:|")
        missed = []
        for page in (*PAGES, *OWN_PAGES):
            times = [[seconds(*site, page, n) for site in sites] for n in range(options.repeats)]
            before, after = map(statistics.median, zip(*times, strict=True))
            ratio = after / before
            print(f"| `{page}` | {before * 1000:.0f} ms | {after * 1000:.0f} ms | {ratio:.2f} |")
            if after > LIMIT_SECONDS or ratio > LIMIT_RATIO:
                missed.append(page)
    if missed:
        sys.exit(f"Over {LIMIT_SECONDS * 1000:.0f} ms or {LIMIT_RATIO:g}×: {', '.join(missed)}")


if __name__ == "__main__":
    main()
