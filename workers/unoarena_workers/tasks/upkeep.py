"""The tick task: one pass over everything that time or results may have made due."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, exists, select
from sqlalchemy.exc import SQLAlchemyError

from unoarena._core.states import TournamentState
from unoarena.errors import UnavailableError
from unoarena_server.accounts import tokens
from unoarena_server.ratings import refit
from unoarena_server.runtime import processes
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import Standings, Tournament
from unoarena_server.store.reasons import Stop, StopReason
from unoarena_server.tournaments.lifecycle import control, legs, no_shows, standings, starts
from unoarena_server.tournaments.lifecycle.due import is_due
from unoarena_workers.matches import leases
from unoarena_workers.tasks.failures import MOST_FAILURES, Failures

log = logging.getLogger(__name__)

# However large the results grow, keeping them current takes this share of a worker at most.
_SHARE_OF_TIME = 0.03


class _Job(NamedTuple):
    name: str
    tournament: int = 0


class Upkeep:
    def __init__(self, database: Database, metrics: WorkerMetrics) -> None:
        self._database = database
        self._metrics = metrics
        self._not_before: dict[_Job, float] = {}
        self._failures = Failures()

    def tick(self) -> bool:
        """Return whether there is more to do at once."""
        now = time.monotonic()
        self._not_before = {job: time for job, time in self._not_before.items() if time > now}
        self._do(_Job("leases"), self._requeue, every=1.0)
        for due in self._tournaments(is_due()):
            self._do(_Job("start", due), partial(self._start, due))
        more = False
        for running in self._tournaments(Tournament.state == TournamentState.RUNNING):
            if self._do(_Job("advance", running), partial(legs.advance, self._database, running)):
                more = True
            elif self._do(_Job("no-shows", running), partial(self._attend, running), every=0.9):
                del self._not_before[_Job("no-shows", running)]
                more = True
        for stale in self._tournaments(self._has_stale_standings()):
            refresh = partial(standings.refresh, self._database, stale)
            self._do(_Job("standings", stale), refresh, every=1.0)
        self._do(_Job("ratings"), self._refit, every=2.0)
        self._do(_Job("tidy"), self._tidy, every=20.0)
        return more

    def _tournaments(self, condition: ColumnElement[bool]) -> list[int]:
        with self._database.read() as session:
            return list(session.scalars(select(Tournament.id).where(condition).order_by("id")))

    def _do(self, job: _Job, work: Callable[[], bool | None], every: float = 0.0) -> bool:
        """Return what the work does, if it is time for it. A bug in it holds up no other job."""
        if job in self._not_before or self._failures.is_resting(job):
            return False
        began = time.thread_time()
        try:
            result = work()
        except UnavailableError:
            raise
        except Exception:
            self._fail(job)
            return False
        self._failures.forget(job)
        if every:
            cost = time.thread_time() - began
            self._not_before[job] = time.monotonic() + max(every, cost / _SHARE_OF_TIME)
        return bool(result)

    def _fail(self, job: _Job) -> None:
        failures = self._failures.add(job)
        with self._database.read() as session:
            name = session.scalar(select(Tournament.name).filter_by(id=job.tournament))
        log.exception("Upkeep failed: %s", job.name, extra={"tournament": name} if name else {})
        if failures >= MOST_FAILURES and name and self._pause(job.tournament, failures):
            self._failures.forget(job)

    def _pause(self, key: int, failures: int) -> bool:
        """False if that stops nothing, or if the same bug prevents it."""
        try:
            with self._database.write() as session:
                tournament = session.get_one(Tournament, key)
                active = tournament.state in (TournamentState.SCHEDULED, TournamentState.RUNNING)
                if active:
                    stop = Stop(StopReason.UPKEEP_KEEPS_FAILING, failures=failures)
                    control.pause_on_failure(tournament, stop)
        except SQLAlchemyError:
            return False
        return active

    def _start(self, tournament: int) -> None:
        with self._database.write() as session:
            starts.start_if_due(session, tournament, utc_now())

    def _attend(self, tournament: int) -> bool:
        games, more = no_shows.settle(self._database, tournament)
        self._metrics.walkovers.inc(games)
        return more

    def _requeue(self) -> None:
        with self._database.write() as session:
            count = leases.requeue_expired(session)
        if count:
            log.warning("%d leases ran out. Their matches are queued again.", count)

    def _has_stale_standings(self) -> ColumnElement[bool]:
        behind = Standings.tournament_id == Tournament.id, Standings.revision < Tournament.revision
        return and_(Tournament.state != TournamentState.FINISHED, exists().where(*behind))

    def _refit(self) -> None:
        with self._database.read() as session:
            stale = refit.stale_pools(session)
        refit.refit(self._database, stale, settled=False)

    def _tidy(self) -> None:
        with self._database.write() as session:
            processes.forget_old(session)
            tokens.forget_expired(session)
