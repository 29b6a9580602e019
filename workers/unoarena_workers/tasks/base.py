"""What every task has in common: its retries, its metrics, and what its failure leads to."""

import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

import celery
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from unoarena._core.states import TournamentState
from unoarena.errors import UnavailableError
from unoarena_server.runtime.settings import Queue
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.models import Tournament
from unoarena_server.store.reasons import Stop, StopReason
from unoarena_server.tournaments.lifecycle import control
from unoarena_workers.broker import BrokerError, Task
from unoarena_workers.tasks import holds
from unoarena_workers.worker import Worker

log = logging.getLogger(__name__)

MOST_FAILURES = 5
"""Tries of a task, after which its tournament is paused, or the task rests."""

if TYPE_CHECKING:
    _CeleryTask = celery.Task[Any, Any]
else:
    _CeleryTask = celery.Task


class ArenaTask(_CeleryTask):
    """A bug is retried by Celery. An outage is not: `reconcile` sends the task again after it."""

    worker: ClassVar[Worker]
    """Set when the process starts."""

    autoretry_for = (Exception,)
    dont_autoretry_for = (UnavailableError,)
    max_retries = MOST_FAILURES - 1
    default_retry_delay = TIMES.retry  # type: ignore[assignment]

    rest: float | None = None
    """For a task that `reconcile` sends, the least seconds from its end to the next of its kind."""
    share = 0.03
    """However large its subject grows, repeating it takes this share of a core at most."""
    pauses = False
    """Whether its tournament cannot go on without it."""

    def tournament(self, arguments: tuple[Any, ...]) -> int | None:
        return arguments[0] if arguments else None

    def before_start(self, task_id: str, args: Any, kwargs: Any) -> None:
        self.request.began = time.monotonic(), time.thread_time()  # type: ignore[attr-defined]

    def on_success(self, retval: Any, task_id: str, args: Any, kwargs: Any) -> None:
        cost = self._count("succeeded")
        if self.rest is not None:
            self._hold(args, max(self.rest, cost / self.share))

    def on_retry(self, exc: Exception, task_id: str, args: Any, kwargs: Any, einfo: Any) -> None:
        self._count("retried")
        self._log_bug(exc, args, "and is tried again")
        self._hold(args, TIMES.retry + holds.patience(Task(self.name)))

    def on_failure(self, exc: Exception, task_id: str, args: Any, kwargs: Any, einfo: Any) -> None:
        self._count("failed")
        if isinstance(exc, BrokerError):
            log.warning("%s", exc)
        elif isinstance(exc, UnavailableError):
            self.worker.heartbeat.report_outage(exc)
        else:
            self._log_bug(exc, args, "and is given up")
            self._hold(args, 0 if self.pauses and self._pause(args) else holds.AFTER_FAILING)

    def _count(self, outcome: str) -> float:
        """Return the processor's seconds that it took."""
        began, began_running = self.request.began  # type: ignore[attr-defined]
        queue = str((self.request.delivery_info or {}).get("routing_key")).partition(".")[0]
        queue = queue if queue in tuple(Queue) else Task(self.name).queue
        self.worker.metrics.tasks.labels(queue, outcome).inc()
        self.worker.metrics.task_seconds.labels(queue).observe(time.monotonic() - began)
        return float(time.thread_time() - began_running)

    def _hold(self, arguments: tuple[Any, ...], seconds: float) -> None:
        if self.rest is not None:
            with suppress(UnavailableError), self.worker.database.write(shared=True) as session:
                holds.hold(session, Task(self.name), arguments[0] if arguments else 0, seconds)

    def _log_bug(self, error: Exception, arguments: tuple[Any, ...], outcome: str) -> None:
        name = None
        with suppress(UnavailableError, SQLAlchemyError), self.worker.database.read() as session:
            name = session.scalar(select(Tournament.name).filter_by(id=self.tournament(arguments)))
        about = {"tournament": name} if name else {}
        # For an error that cannot be pickled, Celery gives a copy that has no traceback.
        trace = error if error.__traceback__ else True
        log.error("The task %s failed, %s.", self.name, outcome, exc_info=trace, extra=about)

    def _pause(self, arguments: tuple[Any, ...]) -> bool:
        """False if that stops nothing, or if the same bug prevents it."""
        try:
            key = self.tournament(arguments)
            with self.worker.database.write() as session:
                tournament = session.get_one(Tournament, key)
                if tournament.state in (TournamentState.SCHEDULED, TournamentState.RUNNING):
                    stop = Stop(StopReason.UPKEEP_KEEPS_FAILING, failures=MOST_FAILURES)
                    control.pause_on_failure(tournament, stop)
        except (UnavailableError, SQLAlchemyError):
            return False
        return tournament.state == TournamentState.PAUSED
