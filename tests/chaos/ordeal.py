"""One tournament under a seeded series of faults, and what must be true after it."""

import contextlib
import math
import time
from collections import Counter, defaultdict
from random import Random

from sqlalchemy import select

from tests.support.arena import USUAL
from tests.support.waiting import wait_for
from tests.support.watching import (
    Brake,
    assert_unharmed,
    family,
    look,
    still_running,
    wait_for_games,
)
from unoarena import GameLog
from unoarena.rules import VARIANTS
from unoarena_server.ratings.fit import fit
from unoarena_server.store.database import Database
from unoarena_server.store.models import Game
from unoarena_workers.sandbox import probe

_CONNECTED_BOTS = 4
_VICTIMS = 2
# The second is for a machine so slow at the faults that the games get ahead of them.
_THINKING_SECONDS = (0.01, 0.06)
_GAMES_A_FAULT = 4


def run(kind, folder, seed, count=None, say=print, times=USUAL):
    """Raises AssertionError if any promise is broken."""
    rng = Random(seed)
    with contextlib.ExitStack() as cleanup:
        stage = kind(folder, cleanup, times)
        arena, brake = stage.arena, Brake(stage.arena, _THINKING_SECONDS[0])
        bots = [stage.connect(brake.bot, victim=at < _VICTIMS) for at in range(_CONNECTED_BOTS)]
        entrants = ["random", "greedy", *(bot.bot for bot in bots), *_upload(arena, say)]
        # A bot that is cut off may be late through no fault of the arena's. The others may not.
        victims = bots[:_VICTIMS]
        planned = stage.series(rng, count)
        games = _GAMES_A_FAULT * len(planned)
        name = arena.create(entrants, variants=list(VARIANTS), games=games)
        total = math.comb(len(entrants), 2) * len(VARIANTS) * games
        seen, began = set(), time.monotonic()
        for number, (fault, inflict) in enumerate(planned, 1):
            wait_for_games(arena.admin, name)
            seen |= family(*stage.roots())
            done = look(arena.admin, name).games
            brake.press(_THINKING_SECONDS[done / total > 0.2 + 0.5 * number / len(planned)])
            say(f"{time.monotonic() - began:4.0f} s {done:6} of {total} games  {number:3}. {fault}")
            inflict(stage, Random(rng.random()), victims)
        wait_for_games(arena.admin, name)
        brake.release()
        done = assert_unharmed(arena.admin, name, total, [bot.bot for bot in victims])
        assert all(bot.poll() is None for bot in bots), "A bot gave up."
        _assert_ratings_follow_from_logs(arena)
        seen |= family(*stage.roots())
    with contextlib.suppress(AssertionError):
        wait_for(lambda: not still_running(seen), seconds=15)
    assert not still_running(seen), f"Processes are left: {still_running(seen)}"
    for log in folder.glob("*.log"):
        assert "Traceback" not in log.read_text(), f"{log} has a traceback."
    strikes = sum(row.strikes for row in done.standings)
    say(
        f"Passed: {len(planned)} faults, and {total:,} games, each stored once and verified. "
        f"The ratings equal a refit from the logs. No forfeit, walkover or stand-in; {strikes} "
        f"strikes, all of bots whose own network was harmed. None of {len(seen)} processes is left."
    )


def _upload(arena, say):
    if problem := probe():
        say(f"No uploaded bot takes part. {problem}")
        return []
    author = arena.author()
    arena.run("submit", arena.write_bot(), "--name", "hosted", token=author.token)
    return [f"{author.account.name}/hosted"]


def _assert_ratings_follow_from_logs(arena):
    database = Database(arena.database_url)
    with database.read() as session:
        logs = [GameLog.from_bytes(log) for log in session.scalars(select(Game.log))]
    database.engine.dispose()
    assert not [log.id for log in logs if log.stand_ins]
    assert len({log.seed for log in logs}) == len(logs)
    names = sorted({name for log in logs for name in log.bots})
    wins = defaultdict(lambda: defaultdict(Counter))
    for log in logs:
        table = tuple(sorted(map(names.index, log.bots)))
        wins[log.variant.name][table][names.index(log.bots[log.winner])] += 1
    for variant, tables in wins.items():
        results = [(table, tuple(won[bot] for bot in table)) for table, won in tables.items()]
        refit = {names[bot]: r for bot, r in fit(results, names.index("random@1")).items()}
        stored = {f"{row.bot}@{row.version}": row for row in arena.admin.leaderboard(variant)}
        assert stored.keys() == refit.keys()
        for name, row in stored.items():
            assert row.games == refit[name].games, (row, refit[name])
            assert abs(row.elo - refit[name].elo) < 0.01, (row, refit[name])
