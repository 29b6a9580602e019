"""The tick task: one pass over everything that time or results may have made due."""

import logging
import time
from collections.abc import Callable, Hashable

from sqlalchemy import ColumnElement, and_, exists, select

from unoarena.errors import UnavailableError
from unoarena_server.accounts import tokens
from unoarena_server.ratings import refit
from unoarena_server.runtime import processes
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import Standings, Tournament
from unoarena_server.tournaments.lifecycle import legs, no_shows, standings, starts
from unoarena_server.tournaments.lifecycle.due import is_due
from unoarena_workers.matches import leases

log = logging.getLogger(__name__)

# However large the results grow, keeping them current takes this share of a worker at most.
_SHARE_OF_TIME = 0.03


class Upkeep:
    def __init__(self, database: Database, metrics: WorkerMetrics) -> None:
        self._database = database
        self._metrics = metrics
        self._not_before: dict[Hashable, float] = {}

    def tick(self) -> bool:
        """Return whether there is more to do at once."""
        now = time.monotonic()
        self._not_before = {job: time for job, time in self._not_before.items() if time > now}
        self._now_and_then("leases", 1.0, self._requeue)
        for due in self._tournaments(is_due()):
            self._guarded(due, self._start)
        more = False
        for running in self._tournaments(Tournament.state == "running"):
            more |= bool(self._guarded(running, self._move_on))
        for stale in self._tournaments(self._has_stale_standings()):
            self._now_and_then(("standings", stale), 1.0, standings.refresh, self._database, stale)
        self._now_and_then("ratings", 2.0, self._refit)
        self._now_and_then("tidy", 20.0, self._tidy)
        return more

    def _tournaments(self, condition: ColumnElement[bool]) -> list[int]:
        with self._database.read() as session:
            return list(session.scalars(select(Tournament.id).where(condition).order_by("id")))

    def _guarded(self, tournament: int, work: Callable[[int], bool | None]) -> bool | None:
        """One tournament's fault must not hold up the others."""
        try:
            return work(tournament)
        except UnavailableError:
            raise
        except Exception:
            with self._database.read() as session:
                name = session.scalar(select(Tournament.name).filter_by(id=tournament))
            log.exception("Upkeep failed", extra={"tournament": name})
            return False

    def _now_and_then(
        self, job: Hashable, pause: float, work: Callable[..., object], *args: object
    ) -> None:
        if job not in self._not_before:
            began = time.thread_time()
            work(*args)
            cost = time.thread_time() - began
            self._not_before[job] = time.monotonic() + max(pause, cost / _SHARE_OF_TIME)

    def _start(self, tournament: int) -> None:
        with self._database.write() as session:
            starts.start_if_due(session, tournament, utc_now())

    def _move_on(self, tournament: int) -> bool:
        if legs.advance(self._database, tournament):
            return True
        self._now_and_then(("attendance", tournament), 0.9, self._attend, tournament)
        return False

    def _attend(self, tournament: int) -> None:
        with self._database.write() as session:
            games = no_shows.check(session, tournament, utc_now())
        self._metrics.walkovers.inc(games)

    def _requeue(self) -> None:
        with self._database.write() as session:
            count = leases.requeue_expired(session)
        if count:
            log.warning("%d leases ran out. Their matches are queued again.", count)

    def _has_stale_standings(self) -> ColumnElement[bool]:
        behind = Standings.tournament_id == Tournament.id, Standings.revision < Tournament.revision
        return and_(Tournament.state != "finished", exists().where(*behind))

    def _refit(self) -> None:
        with self._database.read() as session:
            stale = refit.stale_pools(session)
        refit.refit(self._database, stale, settled=False)

    def _tidy(self) -> None:
        with self._database.write() as session:
            processes.forget_old(session)
            tokens.forget_expired(session)
