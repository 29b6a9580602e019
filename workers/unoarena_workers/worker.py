"""What a Celery worker's tasks share: one play loop and one round of upkeep at a time."""

import logging
import threading
import time
from collections.abc import Callable

from unoarena.errors import UnavailableError
from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.runtime.settings import Settings
from unoarena_server.runtime.stopping import end_in_time
from unoarena_server.store.database import Database
from unoarena_server.tournaments.lifecycle.due import has_queued_matches
from unoarena_workers import broker
from unoarena_workers.matches.hosting import Hosting
from unoarena_workers.tasks.failures import Failures
from unoarena_workers.tasks.play import PlayLoop
from unoarena_workers.tasks.upkeep import Upkeep

log = logging.getLogger(__name__)

_PROBE_SECONDS = 3.0
# A task that lasted this long got work done, so its failure is not one more in a row.
_HEALTHY_SECONDS = 5.0


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._stopping = threading.Event()
        self._database = Database(settings.database_url)
        broker.prepare(settings.broker_url, self._database)
        self._heartbeat = Heartbeat(self._database, settings, "worker")
        self._metrics = WorkerMetrics(self._heartbeat.registry)
        self._hosting = Hosting(self._database, settings, self._metrics)
        self._token = OwnToken(self._database)
        self._upkeep = Upkeep(self._database, self._metrics)
        self._playing = threading.Lock()
        self._ticking = threading.Lock()
        self._tick_wanted = threading.Event()
        self._failures = Failures()
        self._hosting.find_out(self._cannot_host)

    def announce(self) -> None:
        # Where a sandbox cannot work that shows at once, and the first upload is then refused too.
        self._hosting.wait_to_know(_PROBE_SECONDS)
        self._heartbeat.start()

    def begin_stopping(self) -> None:
        if not self._stopping.is_set():
            self._stopping.set()
            end_in_time()

    def stop(self) -> None:
        self.begin_stopping()
        self._playing.acquire()
        self._heartbeat.stop()

    def tick(self) -> None:
        self._tick_wanted.set()
        while self._tick_wanted.is_set() and self._alone(self._ticking, self._tick):
            pass

    def play(self) -> None:
        self._alone(self._playing, self._play)

    def _cannot_host(self, problem: str) -> None:
        log.warning("Uploads cannot run on this worker. %s", problem)
        self._heartbeat.sandbox_problem = problem

    def _tick(self) -> None:
        self._tick_wanted.clear()
        if self._upkeep.tick():
            self._tick_wanted.set()
        if not self._playing.locked():
            with self._database.read() as session:
                # Starting here saves new matches the wait for the next wake-up.
                if has_queued_matches(session):
                    _in_background(self.play)

    def _play(self) -> None:
        loop = PlayLoop(
            self._database,
            self._hosting,
            self._metrics,
            self._token,
            on_lull=lambda: _in_background(self.tick),
            on_outage=self._heartbeat.report_outage,
        )
        loop.run(self._stopping)

    def _alone(self, lock: threading.Lock, work: Callable[[], None]) -> bool:
        """Do the work unless it is already being done; return whether it went well."""
        resting = self._failures.is_resting(work)
        if resting or self._stopping.is_set() or not lock.acquire(blocking=False):
            return False
        began = time.monotonic()
        try:
            work()
        except UnavailableError as error:
            self._heartbeat.report_outage(error)
            return False
        except Exception:
            # Celery would keep the traceback, with all that it refers to.
            log.exception("The worker failed, and tries again later.")
            if time.monotonic() - began > _HEALTHY_SECONDS:
                self._failures.forget(work)
            self._failures.add(work)
            return False
        finally:
            lock.release()
        self._failures.forget(work)
        return True


def _in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name=work.__name__, daemon=True).start()
