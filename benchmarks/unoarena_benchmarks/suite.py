"""The benchmarks. Each figure and its baseline are measured in turn, and medians are given."""

import contextlib
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean, median
from types import ModuleType

from unoarena._core.extras import MissingExtraError
from unoarena_benchmarks import arena as arenas
from unoarena_benchmarks import classroom, duel, engine, programs, strength
from unoarena_benchmarks.arena import DECISIONS_A_ROUND, Timing
from unoarena_benchmarks.distance import delayed
from unoarena_benchmarks.stream import bare_decisions_per_second
from unoarena_server.launcher.local_arena import LocalArena

_WARM_UP_GAMES = 1000
_TURNS = 10
_BARE_STREAM = "a bare stream of one decision a message"


class UnmeasurableError(Exception):
    """Why this machine cannot run a benchmark."""


@dataclass(frozen=True)
class Figure:
    name: str
    what: str
    value: float
    unit: str
    baseline: float | None = None
    against: str = ""
    ratio: float | None = None
    cpu: dict[str, float] = field(default_factory=dict)
    """Microseconds of CPU time for each decision, by role."""
    interval: tuple[float, float] | None = None
    """Of a win rate, at 95%."""


class Suite:
    def __init__(self, repeats: int, seconds: float, cleanup: contextlib.ExitStack) -> None:
        """Each tournament is sized to last about `seconds`."""
        self._repeats = repeats
        self._seconds = seconds
        self._cleanup = cleanup
        self._main: tuple[LocalArena, list[str], int] | None = None

    def engine(self) -> Iterator[Figure]:
        ours, theirs = engine.engine_rounds_per_second, engine.rlcard_rounds_per_second
        yield self._versus_rlcard("engine", "The engine", ours, theirs, "RLCard's UnoGame")

    def duel(self) -> Iterator[Figure]:
        ours, theirs = duel.duel_rounds_per_second, duel.rlcard_env_rounds_per_second
        yield self._versus_rlcard("duel", "duel on one core", ours, theirs, "RLCard's env.run")

    def sim(self) -> Iterator[Figure]:
        ours, theirs = _simulator().playouts_per_second, engine.rlcard_rounds_per_second
        yield self._versus_rlcard("sim", "sim.win_chances", ours, theirs, "RLCard's UnoGame")
        script = "from unoarena import Game, sim; sim.win_chances(Game())"
        seconds = self._timed(
            lambda: subprocess.run([sys.executable, "-P", "-c", script], check=True)
        )
        yield Figure("sim-start", "A new process's first win_chances", seconds, "s")

    def vector_env(self) -> Iterator[Figure]:
        if find_spec("pettingzoo") is None:
            raise UnmeasurableError("In a clone of the project, run: pip install '.[rl]'")
        ours, theirs = _simulator().vector_steps_per_second, _simulator().env_steps_per_second
        pairs = [_in_turn(ours, theirs, self._seconds / 4) for _ in range(self._repeats)]
        rate, base = median(a for a, _ in pairs), median(b for _, b in pairs)
        yield Figure("vector-env", "rl.vector_env", rate, "steps/s", base, "rl.env", rate / base)

    def champion(self, trials: Sequence[strength.Trial] = strength.TRIALS) -> Iterator[Figure]:
        for trial in trials:
            rate, low, high = (100 * each for each in strength.win_rate(trial))
            what = (
                f"champion against {trial.opponent}, {trial.rounds:,} rounds of {trial.variant} "
                f"at {trial.seats} seats"
            )
            name, even = (
                f"champion-{trial.opponent}-{trial.variant}-{trial.seats}",
                100 / trial.seats,
            )
            yield Figure(
                name, what, rate, "% won", even, "an even share", rate / even, interval=(low, high)
            )

    def tournament(self) -> Iterator[Figure]:
        what = "A tournament of two bots"
        yield self._compare("tournament", what, self._two_bots, self._bare_stream, _BARE_STREAM)

    def classroom(self, uploads: int = 20, games: int = 100) -> Iterator[Figure]:
        from unoarena_workers.sandbox import probe

        if problem := probe():
            raise UnmeasurableError(problem)
        folder = self._new_folder()
        bots = classroom.submit_bots(folder, uploads)
        yield self._compare(
            "classroom",
            f"A class of {uploads} uploads in matches of {games} games",
            lambda: classroom.time_round_robin(folder, bots, games),
            self._bare_stream,
            _BARE_STREAM,
        )

    def programs(self) -> Iterator[Figure]:
        from unoarena_workers.sandbox import probe

        if problem := probe() or (not shutil.which("gcc") and "gcc is not installed."):
            raise UnmeasurableError(problem)
        folder = self._new_folder()
        bots = [programs.write_starter(folder, language) for language in ("c", "python")]
        # This also builds the program, which is not timed.
        rate = min(programs.duel_games_per_second(bot, _WARM_UP_GAMES) for bot in bots * 2)
        games = max(100, int(4 * rate * self._seconds))
        yield self._versus_python(
            "program-duel", "in duel", lambda i: programs.duel_games_per_second(bots[i], games)
        )
        with self._new_arena() as arena:
            pairs = [programs.submit_twice(arena, bot) for bot in bots]
            rate = arenas.time_tournament(arena, pairs[1], _WARM_UP_GAMES).rate
            games = max(100, int(2 * rate * self._seconds / DECISIONS_A_ROUND))
            yield self._versus_python(
                "program-hosted",
                "as two uploads",
                lambda i: games / arenas.time_tournament(arena, pairs[i], games).seconds,
            )

    def distance(self) -> Iterator[Figure]:
        arena, near, games = self._arena()
        # The longest game takes over ten seconds at this distance, however fast the arena is.
        # In a short tournament that tail would be all that is measured.
        games *= 4
        with delayed(arena.endpoints["grpc"], 0.05) as far:
            bots = arenas.connect_bots(arena, 2, far)
            yield self._compare(
                "distance",
                "With 50 ms of round trip",
                lambda: arenas.time_tournament(arena, bots, games),
                lambda: arenas.time_tournament(arena, near, games).rate,
                "the same tournament without it",
            )

    def crowd(self) -> Iterator[Figure]:
        with self._new_arena() as arena:
            bots = arenas.connect_bots(arena, 50)
            yield self._versus_two_bots("crowd", "50 bots in matches of 20 games", arena, bots, 20)

    def history(self) -> Iterator[Figure]:
        from unoarena_benchmarks.history import fill
        from unoarena_server.runtime.settings import embedded_database
        from unoarena_server.store.database import Database

        games = self._arena()[2]
        with self._new_arena() as empty:
            folder = empty.data_dir
        database = Database(embedded_database(folder))
        fill(database, bots=200, games=1_000_000)
        database.engine.dispose()
        with LocalArena(folder) as arena:
            bots = arenas.connect_bots(arena, 2)
            arenas.time_tournament(arena, bots, _WARM_UP_GAMES)
            yield self._versus_two_bots(
                "history", "With a million games stored", arena, bots, games
            )

    def slow_bot(self) -> Iterator[Figure]:
        arena, bots, games = self._arena()
        slow = arenas.connect_slow_bot(arena)

        def beside_it() -> Timing:
            running = [arenas.create(arena, [bot, slow], 1000) for bot in bots]
            timing = arenas.time_tournament(arena, bots, games)
            for name in running:
                arena.client.cancel_tournament(name)
            return timing

        what = "While both also play a bot that uses all its time"
        yield self._compare(
            "slow-bot", what, beside_it, lambda: self._two_bots().rate, "without it"
        )

    def rating_fit(self) -> Iterator[Figure]:
        from unoarena_server.ratings.fit import fit

        lot = random.Random(0)
        pairs = [(a, b) for a in range(1000) for b in range(a)]
        results = [(pair, (wins := lot.randrange(5, 16), 20 - wins)) for pair in pairs]
        seconds = self._timed(lambda: fit(results, 0))
        yield Figure("rating-fit", "A fit of 1,000 versions that have all met", seconds, "s")

    def idle(self) -> Iterator[Figure]:
        with self._new_arena() as arena:
            # After a tournament, so that every process has loaded all that it needs.
            arenas.time_tournament(arena, ["random", "greedy"], 100)
            time.sleep(self._seconds)
            share, memory = arenas.idle_use(arena, 3 * self._seconds)
        yield Figure("idle-cpu", "An idle arena", 100 * share, "% of a core")
        yield Figure("idle-memory", "An idle arena", memory, "MiB resident")

    def start_up(self) -> Iterator[Figure]:
        command = [sys.executable, "-P", "-m", "unoarena", "--help"]
        seconds = self._timed(lambda: subprocess.run(command, capture_output=True, check=True))
        yield Figure("start-up", "unoarena --help", seconds, "s")

    def _timed(self, work: Callable[[], object]) -> float:
        times = []
        for _ in range(self._repeats):
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
        return median(times)

    def _bare_stream(self) -> float:
        return bare_decisions_per_second(self._seconds / 3)

    def _new_folder(self) -> Path:
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="unoarena-bench-"))
        return Path(folder)

    def _new_arena(self) -> LocalArena:
        return LocalArena(self._new_folder())

    def _arena(self) -> tuple[LocalArena, list[str], int]:
        """The arena that baselines run on, its two bots, and the games that fill the time."""
        if self._main is None:
            arena = self._cleanup.enter_context(self._new_arena())
            bots = arenas.connect_bots(arena, 2)
            arenas.time_tournament(arena, bots, _WARM_UP_GAMES)
            rate = arenas.time_tournament(arena, bots, 2 * _WARM_UP_GAMES).rate
            self._main = arena, bots, max(100, int(rate * self._seconds / DECISIONS_A_ROUND))
        return self._main

    def _two_bots(self) -> Timing:
        return arenas.time_tournament(*self._arena())

    def _versus_two_bots(
        self, name: str, what: str, arena: LocalArena, bots: list[str], games: int
    ) -> Figure:
        def ours() -> Timing:
            return arenas.time_tournament(arena, bots, games)

        return self._compare(
            name, what, ours, lambda: self._two_bots().rate, "the two-bot tournament"
        )

    def _compare(
        self,
        name: str,
        what: str,
        ours: Callable[[], Timing],
        base: Callable[[], float],
        against: str,
    ) -> Figure:
        pairs = [(ours(), base()) for _ in range(self._repeats)]
        rate, baseline = median(t.rate for t, _ in pairs), median(b for _, b in pairs)
        cpu = {
            role: median(1e6 * t.cpu[role] / t.decisions for t, _ in pairs)
            for role in pairs[0][0].cpu
        }
        return Figure(name, what, rate, "decisions/s", baseline, against, rate / baseline, cpu)

    def _versus_python(self, name: str, where: str, measure: Callable[[int], float]) -> Figure:
        """`measure` takes 0 for the starter in C, and 1 for that in Python."""
        pairs = [(measure(0), measure(1)) for _ in range(self._repeats)]
        rate, baseline = median(a for a, _ in pairs), median(b for _, b in pairs)
        what, against = f"The C starter {where}", "the same policy in Python"
        return Figure(name, what, rate, "games/s", baseline, against, rate / baseline)

    def _versus_rlcard(
        self,
        name: str,
        what: str,
        ours: Callable[[float], float],
        theirs: Callable[[float], float],
        against: str,
    ) -> Figure:
        seconds, repeats = self._seconds / 4, range(self._repeats)
        if find_spec("rlcard") is None:
            rate = median(ours(seconds) for _ in repeats)
            return Figure(name, what, rate, "rounds/s", against="nothing: pip install rlcard")
        pairs = [_in_turn(ours, theirs, seconds) for _ in repeats]
        rate, baseline = median(a for a, _ in pairs), median(b for _, b in pairs)
        return Figure(name, what, rate, "rounds/s", baseline, against, rate / baseline)


def _simulator() -> ModuleType:
    try:
        return import_module("unoarena_benchmarks.simulator")
    except MissingExtraError as error:
        raise UnmeasurableError(str(error)) from None


def _in_turn(
    ours: Callable[[float], float], theirs: Callable[[float], float], seconds: float
) -> tuple[float, float]:
    """Two rates, from short turns, so that a change in the machine's speed falls on both."""
    turns = [(ours(seconds / _TURNS), theirs(seconds / _TURNS)) for _ in range(_TURNS)]
    return fmean(a for a, _ in turns), fmean(b for _, b in turns)
