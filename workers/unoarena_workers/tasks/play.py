"""The play task: one worker plays matches, many at a time, until the queue is empty."""

import contextlib
import threading
import time
from collections.abc import Callable

from unoarena.errors import UnavailableError
from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.runtime.stopping import DRAIN_SECONDS
from unoarena_server.store.database import Database
from unoarena_workers.matches.arbiters import Arbiters
from unoarena_workers.matches.dispatch import Dispatcher
from unoarena_workers.matches.hosting import Hosting
from unoarena_workers.matches.leased import LeasedMatches
from unoarena_workers.matches.reports import ReportHandler

_RENEW_EVERY = 1.0
_LINGER_SECONDS = 2.0
_RETRY_EVERY = 1.0


class PlayLoop:
    def __init__(
        self,
        database: Database,
        hosting: Hosting,
        metrics: WorkerMetrics,
        token: OwnToken,
        *,
        on_lull: Callable[[], None],
        on_outage: Callable[[UnavailableError], None],
    ) -> None:
        """`on_lull` is called when a tournament's last match at this worker has ended."""
        self._hosting = hosting
        self._on_lull = on_lull
        self._on_outage = on_outage
        self._arbiters = Arbiters(token, hosting.busy)
        self._leased = LeasedMatches(database, self._arbiters, hosting, metrics)
        parts = (database, self._arbiters, self._leased, hosting)
        self._dispatcher = Dispatcher(*parts)
        self._reports = ReportHandler(*parts)
        self._renewed_at = 0.0

    def run(self, stopping: threading.Event) -> None:
        try:
            self._work(stopping)
            self._wind_down()
        finally:
            self._call_off()
            with contextlib.suppress(UnavailableError):
                self._hosting.tend(now=True)

    def _work(self, stopping: threading.Event) -> None:
        needed_at = time.monotonic()
        while not stopping.is_set() and time.monotonic() - needed_at < _LINGER_SECONDS:
            try:
                self._leased.settle()
                self._dispatcher.look()
                self._step()
                if not stopping.is_set():
                    self._reports.watch_sandboxes()
                if not (self._leased or self._dispatcher.queued):
                    continue
            except UnavailableError as error:
                # Games that cannot be stored are not worth playing, and no bot's clock must run.
                self._call_off()
                self._on_outage(error)
                stopping.wait(_RETRY_EVERY)
            needed_at = time.monotonic()

    def _wind_down(self) -> None:
        """A sandbox that dies now is not blamed: whatever stops the worker may have stopped it."""
        self._leased.drain(self._leased)
        deadline = time.monotonic() + DRAIN_SECONDS
        while self._leased and time.monotonic() < deadline:
            self._step()
        self._leased.give_back(self._leased)

    def _step(self) -> None:
        before = list(self._leased)
        self._reports.gather()
        if self._leased and time.monotonic() - self._renewed_at >= _RENEW_EVERY:
            self._renewed_at = time.monotonic()
            self._leased.renew()
        self._hosting.tend()
        if ended := {held.lease.tournament for held in before if held not in self._leased}:
            self._dispatcher.hurry()
            if ended - {held.lease.tournament for held in self._leased}:
                self._on_lull()

    def _call_off(self) -> None:
        self._arbiters.close()
        self._leased.suspend()
        self._hosting.stop_all()
