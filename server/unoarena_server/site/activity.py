"""How fast games are being played, sampled from the tournaments' totals."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import bindparam, func, or_, select

from unoarena._core.states import UNFINISHED
from unoarena.errors import UnavailableError
from unoarena_server.store.database import Database
from unoarena_server.store.lists import among
from unoarena_server.store.models import Tournament

WINDOW_SECONDS = 180
_STEP_SECONDS = 2
# Games are committed in batches, so one step alone gives a ragged line.
_SMOOTHED_STEPS = 3
_PACE_STEPS = 15
_NEWEST = select(func.max(Tournament.id))
_MOVING = select(Tournament.id, Tournament.state, Tournament.games, Tournament.decisions).where(
    or_(
        Tournament.state.in_(UNFINISHED),
        among(Tournament.id, parameter="counted"),
        Tournament.id > bindparam("newest"),
    )
)


@dataclass(frozen=True)
class _Step:
    start: float
    end: float
    games: Mapping[int, int]
    """By tournament."""
    decisions: int


@dataclass(frozen=True)
class Rate:
    age: float
    """Seconds before the latest sample."""
    games: float
    decisions: float


class Activity:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Replaced whole, so that pages can read it without a lock.
        self._steps: tuple[_Step, ...] = ()
        self._totals: dict[int, tuple[int, int]] = {}
        self._newest = 0
        self._sampled_at: float | None = None
        self._stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._keep_sampling, name="activity", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _keep_sampling(self) -> None:
        while True:
            try:
                self.sample(time.monotonic())
            except UnavailableError:
                self._steps, self._sampled_at = (), None
            if self._stopped.wait(_STEP_SECONDS):
                return

    def sample(self, now: float) -> None:
        """Only tournaments that can have moved are read, however long the arena's past."""
        with self._database.read() as session:
            newest = session.connection().scalar(_NEWEST) or 0
            if self._sampled_at is None:
                self._newest = newest
            known = {"counted": list(self._totals), "newest": self._newest}
            rows = session.connection().execute(_MOVING, known).all()
        games, decisions = {}, 0
        for key, _, played, made in rows:
            # A finished tournament that is opened again brings its old totals with it.
            before = self._totals.get(key, (0, 0) if key > self._newest else (played, made))
            if played > before[0]:
                games[key] = played - before[0]
                decisions += max(0, made - before[1])
        if self._sampled_at is not None:
            kept = (step for step in self._steps if step.end >= now - WINDOW_SECONDS)
            self._steps = (*kept, _Step(self._sampled_at, now, games, decisions))
        self._totals = {key: (g, d) for key, state, g, d in rows if state in UNFINISHED}
        self._newest, self._sampled_at = newest, now

    def rates(self) -> list[Rate]:
        """Games and decisions a second, oldest first."""
        steps, found = self._steps, []
        for index, step in enumerate(steps, 1):
            recent = steps[max(0, index - _SMOOTHED_STEPS) : index]
            seconds = step.end - recent[0].start
            games = sum(sum(each.games.values()) for each in recent)
            decisions = sum(each.decisions for each in recent)
            found.append(Rate(steps[-1].end - step.end, games / seconds, decisions / seconds))
        return found

    def pace(self, tournament: int) -> float:
        """A tournament's games a second of late; 0 if it has played none."""
        recent = self._steps[-_PACE_STEPS:]
        busy = [step for step in recent if tournament in step.games]
        if not busy:
            return 0.0
        return sum(step.games[tournament] for step in busy) / (recent[-1].end - busy[0].start)
