"""The scheduler wakes workers when SQL shows work. Any number may run: it decides nothing."""

import logging
import time
from collections.abc import Iterable

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from unoarena._core.states import MatchState, TournamentState
from unoarena.errors import UnavailableError
from unoarena_server.runtime import processes
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.launch import ROLES, Launch
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import Match, Process, Tournament
from unoarena_server.store.reasons import WaitReason
from unoarena_server.tournaments.lifecycle import due
from unoarena_workers import broker

log = logging.getLogger(__name__)

_LOOK_EVERY = 0.25
_LOOK_IDLY = 0.6
_IDLE_AFTER = 5.0
_BUSY_TICK = 1.0
_IDLE_TICK = 30.0


def run(launch: Launch) -> None:
    settings, stop = launch.settings, launch.stop
    database = Database(settings.database_url)
    heartbeat = Heartbeat(database, settings, "scheduler")
    heartbeat.registry.register(_ArenaGauges(database))
    waker = _Waker(database, settings.broker_url)
    heartbeat.start()
    launch.on_ready()
    while not stop.wait(_LOOK_IDLY if waker.is_idle else _LOOK_EVERY):
        try:
            waker.look()
        except UnavailableError as error:
            heartbeat.report_outage(error)
            stop.wait(1)
    heartbeat.stop()


class _Waker:
    def __init__(self, database: Database, broker_url: str) -> None:
        self._database = database
        self._url = broker_url
        broker.prepare(broker_url, database)
        self._app = broker.make_app(broker_url)
        self._due: int | None = None
        self._woke_at = self._pruned_at = self._busy_at = time.monotonic()
        self._broker_down = False

    @property
    def is_idle(self) -> bool:
        return time.monotonic() - self._busy_at > _IDLE_AFTER

    def look(self) -> None:
        with self._database.read() as session:
            newest, busy = due.find_work(session)
            fresh, self._due = newest and newest != self._due, newest
            if busy or newest:
                self._busy_at = time.monotonic()
            pause = _BUSY_TICK if busy or newest else _IDLE_TICK
            if not fresh and time.monotonic() - self._woke_at < pause:
                return
            workers = len(processes.alive(session, "worker"))
            tasks = [broker.TICK] + [broker.PLAY] * workers * due.has_queued_matches(session)
        self._woke_at = time.monotonic()
        if workers:
            self._send(tasks)

    def _send(self, tasks: list[str]) -> None:
        try:
            broker.send(self._app, tasks)
            if self._woke_at - self._pruned_at > 10:
                self._pruned_at = self._woke_at
                broker.prune(self._url)
        except Exception as error:  # Each transport raises its own kinds.
            if not self._broker_down:
                cause = str(error).partition("\n")[0]
                log.error("The broker cannot be reached, so no new work starts: %s", cause)
            self._broker_down = True
        else:
            if self._broker_down:
                log.info("The broker can be reached again.")
            self._broker_down = False


class _ArenaGauges(Collector):
    """The state of the whole arena, read from SQL at each scrape."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterable[Metric]:
        try:
            return self._read()
        except UnavailableError:
            return []

    def _read(self) -> list[Metric]:
        now = utc_now()
        with self._database.read() as session:
            states = select(Match.state, func.count()).group_by(Match.state)
            matches = dict(session.execute(states).all())
            roles = select(Process.role, func.count()).where(processes.is_alive())
            alive = dict(session.execute(roles.group_by(Process.role)).all())
            running = list(
                session.scalars(select(Tournament).filter_by(state=TournamentState.RUNNING))
            )
            late = list(session.scalars(select(Tournament).where(due.is_due())))
        # Waiting for an absent bot, a trial or an earlier run is no fault of the arena's.
        stalled = [
            t.progressed_at
            for t in running
            if not (t.wait and t.wait.reason is WaitReason.ABSENT_BOTS)
        ]
        missed = [t.due_at for t in late if t.wait is None]
        by_state = GaugeMetricFamily("unoarena_matches", "Matches by state.", labels=["state"])
        for state in MatchState:
            by_state.add_metric([state], matches.get(state, 0))
        by_role = GaugeMetricFamily("unoarena_processes", "Live processes.", labels=["kind"])
        for role in ROLES:
            by_role.add_metric([role], alive.get(role, 0))
        return [
            by_state,
            by_role,
            GaugeMetricFamily("unoarena_tournaments_running", "Trials included.", len(running)),
            GaugeMetricFamily(
                "unoarena_tournament_stall_seconds",
                "The longest that a running tournament has gone without a result.",
                max(((now - t).total_seconds() for t in stalled if t), default=0),
            ),
            GaugeMetricFamily(
                "unoarena_schedule_delay_seconds",
                "The longest that a due tournament has waited to be started.",
                max(((now - t).total_seconds() for t in missed if t), default=0),
            ),
        ]
