"""What the tasks of one worker process share."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.analysis.analyst import BACKGROUND, SPARE, Analyst
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.runtime.queues import TRYING_SANDBOX
from unoarena_server.runtime.settings import Queue, Settings
from unoarena_server.runtime.stopping import DRAIN_SECONDS, end_in_time
from unoarena_server.store.database import Database
from unoarena_server.store.offers import Offer
from unoarena_workers import embedded_transport
from unoarena_workers.broker import Broker
from unoarena_workers.matches.arbiters import Arbiters
from unoarena_workers.matches.hosting import Hosting
from unoarena_workers.matches.overtime import Overtime
from unoarena_workers.slots import Slots

log = logging.getLogger(__name__)

_PROBE_SECONDS = 3.0
_SLOTS_A_FIT = 8


class Analysts(NamedTuple):
    spare: Analyst
    needed: Analyst
    """These two measure luck."""
    reports: Analyst


class Worker:
    def __init__(
        self, settings: Settings, broker: Broker, slots: Slots, python: Path | None = None
    ) -> None:
        """`python` is the interpreter of the operator's environment for uploads."""
        self.settings = settings
        self.broker = broker
        self.slots = slots
        self.stopping = threading.Event()
        self._drain_until = 0.0
        self.database = Database(settings.database_url)
        embedded_transport.prepare(settings.broker_url, self.database)
        self.heartbeat = Heartbeat(self.database, settings, "worker")
        self.metrics = WorkerMetrics(self.heartbeat.registry)
        self.hosting = Hosting(self.database, python, self.metrics)
        self.arbiters = Arbiters(OwnToken(self.database), settings)
        self.overtime = Overtime(self.hosting, self.stopping, self.heartbeat.report_outage)
        self.analysts = Analysts(*(Analyst(settings, x) for x in (SPARE, BACKGROUND, BACKGROUND)))
        self.fitting = threading.BoundedSemaphore(max(1, slots.count // _SLOTS_A_FIT))
        """A large fit needs much memory and cannot make way, so few slots may hold one."""

    def announce(
        self,
        queues: Callable[[], Collection[str]],
        join: Callable[[str], None],
        leave: Callable[[Queue], None],
    ) -> None:
        """`queues` gives those that Celery is taking tasks from, and the others change that."""

        def served() -> list[str]:
            names = list(queues())
            if Queue.HOSTED in names and not self.hosting.works:
                names.remove(Queue.HOSTED)
                if not self.heartbeat.sandbox_problem:
                    names.append(TRYING_SANDBOX)
            return names

        def cannot_host(problem: str) -> None:
            self.heartbeat.sandbox_problem = problem
            if Queue.HOSTED in queues():
                log.warning("Uploads cannot run on this worker. %s Then start it again.", problem)
                leave(Queue.HOSTED)

        def note_trouble(problem: str) -> None:
            self.heartbeat.sandbox_problem = problem

        def offer() -> Offer | None:
            taken = queues()
            found = self.hosting.offer() if Queue.HOSTED in taken else None
            if found and found.queue not in taken:
                join(found.queue)
            return found

        self.hosting.on_trouble = note_trouble
        self.hosting.on_offer, self.heartbeat.offer = self.heartbeat.beat_now, offer
        self.overtime.start()
        # Where a sandbox cannot work that shows at once, and the first upload is then refused too.
        self.hosting.find_out(cannot_host, wait=_PROBE_SECONDS)
        self.heartbeat.start(queues=served)

    def begin_stopping(self) -> None:
        if not self.stopping.is_set():
            self._drain_until = time.monotonic() + DRAIN_SECONDS
            self.stopping.set()
            end_in_time()

    def stop(self) -> None:
        """Call once the tasks have ended."""
        self.begin_stopping()
        self.overtime.close(self._drain_until)
        for analyst in self.analysts:
            analyst.close()
        self.heartbeat.stop()
