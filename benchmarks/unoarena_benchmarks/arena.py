"""Timing tournaments on a real arena, with `random` bots in processes of their own."""

import contextlib
import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import psutil

from unoarena import Client
from unoarena._core.states import VersionState
from unoarena.errors import UnoArenaError
from unoarena.records import Tournament
from unoarena_server.launcher.local_arena import LocalArena

DECISIONS_A_ROUND = 45

_numbers = itertools.count(1)

_SLOW_BOT = """\
import time
from unoarena import Bot

class Slow(Bot):
    def decide(self, view):
        time.sleep(0.9 * view.time_allowed)
        return super().decide(view)
"""


@dataclass(frozen=True)
class Timing:
    decisions: int
    seconds: float
    cpu: dict[str, float]
    """Seconds, by role."""

    @property
    def rate(self) -> float:
        return self.decisions / self.seconds


def connect_bots(arena: LocalArena, count: int, server: str = "", bot: str = "random") -> list[str]:
    names = []
    for _ in range(count):
        author = f"author{next(_numbers)}"
        arena.connect(arena.enrol(author).token, bot, "bot", server)
        names.append(f"{author}/bot")
    arena.wait_until_online(names)
    return names


def connect_slow_bot(arena: LocalArena) -> str:
    file = arena.data_dir / "slow.py"
    file.write_text(_SLOW_BOT)
    return connect_bots(arena, 1, bot=str(file))[0]


def await_trial(client: Client, version: str) -> str:
    """The bot's name, once this version of it has passed."""
    tried = client.wait_for_trial(version)
    if tried.state != VersionState.READY:
        raise UnoArenaError(f"{version} failed its trial. {tried.verdict}")
    return version.partition("@")[0]


def create(arena: LocalArena, entrants: Sequence[str], games: int) -> str:
    name = f"bench-{next(_numbers)}"
    file = arena.data_dir / "bench.toml"
    file.write_text(
        f'name = "{name}"\nvariants = ["wilderness"]\n'
        f"entrants = {list(entrants)}\ngames = {games}\n"
    )
    return arena.client.create_tournament(file).name


def time_tournament(
    arena: LocalArena,
    entrants: Sequence[str],
    games: int,
    wait: Callable[[Client, str], Tournament] = Client.wait_for_tournament,
) -> Timing:
    """From `create` until the client sees `finished`: every log committed, and Elo fitted."""
    before, began = _cpu(arena), time.perf_counter()
    done = wait(arena.client, create(arena, entrants, games))
    seconds = time.perf_counter() - began
    strikes = sum(row.strikes for row in done.standings)
    if strikes or done.walkovers or done.games != done.planned_games:
        raise UnoArenaError(
            f"The run does not count: {done.games:,} of {done.planned_games:,} games were played, "
            f"with {strikes:,} strikes and {done.walkovers:,} walkovers."
        )
    return Timing(done.decisions, seconds, _cpu_since(arena, before))


def _processes(arena: LocalArena) -> list[psutil.Process]:
    serve = psutil.Process(arena.serve.pid)
    return [serve, *serve.children(recursive=True)]


def _cpu(arena: LocalArena) -> dict[str, float]:
    """Uploads are left out, because a sandbox that ends takes the count of its time with it."""
    seconds = dict.fromkeys(("arbiter", "worker", "bots", "others"), 0.0)
    for process in _processes(arena):
        with contextlib.suppress(psutil.NoSuchProcess):
            if all(each.name() != "bwrap" for each in (process, *process.parents())):
                role = next((r for r in ("arbiter", "worker") if r in process.cmdline()), "others")
                seconds[role] += sum(process.cpu_times()[:2])
    seconds["bots"] = sum(sum(psutil.Process(bot.pid).cpu_times()[:2]) for bot in arena.bots)
    if not arena.bots:
        del seconds["bots"]
    return seconds


def _cpu_since(arena: LocalArena, before: dict[str, float]) -> dict[str, float]:
    return {role: seconds - before[role] for role, seconds in _cpu(arena).items()}


def idle_use(arena: LocalArena, seconds: float) -> tuple[float, float]:
    """The share of a core, and the resident MiB of all its processes together."""
    before = _cpu(arena)
    time.sleep(seconds)
    used = sum(_cpu_since(arena, before).values())
    return used / seconds, sum(each.memory_info().rss for each in _processes(arena)) / 2**20
