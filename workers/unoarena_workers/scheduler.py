"""The scheduler is Celery beat, sending `reconcile`. Any number may run: it decides nothing."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from celery import beat
from celery.schedules import BaseSchedule, schedstate

from unoarena.errors import UnavailableError
from unoarena_server.runtime import queues
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.launch import Launch
from unoarena_server.runtime.settings import Queue, Settings
from unoarena_server.similarity import examinations
from unoarena_server.store.database import Database
from unoarena_server.tournaments.lifecycle import due
from unoarena_workers import embedded_transport
from unoarena_workers.broker import Broker, BrokerError, Task, make_app
from unoarena_workers.gauges import ArenaGauges, QueueGauges
from unoarena_workers.tasks import backlog

log = logging.getLogger(__name__)

BUSY_EVERY = 1.0
IDLE_EVERY = 30.0

_LOOK_EVERY = 0.25
_LOOK_IDLY = 0.75
_IDLE_AFTER = 5.0
# A queue that is behind needs no second `reconcile` in it, but may never be seen empty.
_BEHIND_EVERY = 10.0


def run(launch: Launch) -> None:
    settings = launch.settings
    database = Database(settings.database_url)
    app = make_app(settings.broker_url)
    embedded_transport.prepare(settings.broker_url, database)
    heartbeat = Heartbeat(database, settings, "scheduler")
    heartbeat.registry.register(ArenaGauges(database))
    heartbeat.registry.register(QueueGauges(database, Broker(app)))
    schedule = _WhileThereIsWork(database, settings, Broker(app), heartbeat.report_outage)
    app.conf.beat_schedule = {"reconcile": {"task": Task.RECONCILE, "schedule": schedule}}
    service = beat.Service(app, scheduler_cls=_Scheduler)

    def stop_when_told() -> None:
        launch.stop.wait()
        service.stop()

    threading.Thread(target=stop_when_told, name="stopper", daemon=True).start()
    heartbeat.start()
    launch.on_ready()
    service.start()
    heartbeat.stop()


class _WhileThereIsWork(BaseSchedule):
    """Due at once for a new tournament, often while any is under way, and seldom otherwise."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        broker: Broker,
        on_outage: Callable[[UnavailableError], None],
    ) -> None:
        # Beat would sleep through a backward step of the real clock.
        super().__init__(nowfun=lambda: datetime.fromtimestamp(time.monotonic(), UTC))
        self._database = database
        self._settings = settings
        self._broker = broker
        self._on_outage = on_outage
        self._newest: int | None = None
        self._busy_at = time.monotonic()
        self._broker_down = False

    def is_due(self, last_run_at: datetime) -> schedstate:
        try:
            wanted = self._is_wanted((self.now() - last_run_at).total_seconds())
        except BrokerError as error:
            if not self._broker_down:
                log.error("%s", error)
            self._broker_down = True
            return schedstate(False, BUSY_EVERY)
        except UnavailableError as error:
            self._on_outage(error)
            return schedstate(False, BUSY_EVERY)
        idle = time.monotonic() - self._busy_at > _IDLE_AFTER
        return schedstate(wanted, _LOOK_IDLY if idle else _LOOK_EVERY)

    def _is_wanted(self, since: float) -> bool:
        with self._database.read() as session:
            newest, busy = due.find_work(session)
            busy = busy or examinations.any_open(session)
            busy = busy or bool(backlog.jobs(session, self._settings, workers=1))
            if newest or busy:
                self._busy_at = time.monotonic()
            every = BUSY_EVERY if newest or busy else IDLE_EVERY
            if since < every - _LOOK_EVERY / 2 and newest in (None, self._newest):
                return False
            has_worker = queues.workers(session)[Queue.UPKEEP] > 0
        behind = self._broker.backlog(Queue.UPKEEP) > 0
        if self._broker_down:
            log.info("The broker can be reached again.")
        self._broker_down = False
        if not has_worker or (behind and since < _BEHIND_EVERY):
            return False
        self._newest = newest
        return True


class _Scheduler(beat.Scheduler):
    """Beat's own sending waits for a broker for ever, and logs its absence as a bug."""

    producer: Any = None

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        try:
            Broker(self.app).send(Task(str(entry.task)))
        except BrokerError as error:
            log.error("%s", error)
