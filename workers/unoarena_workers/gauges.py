"""The scheduler's metrics: the state of the whole arena, read at each scrape."""

from collections.abc import Iterable
from contextlib import suppress

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from unoarena._core.states import MatchState, TournamentState
from unoarena.errors import UnavailableError
from unoarena_server.analysis import measuring
from unoarena_server.runtime import processes, queues
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.runtime.launch import ROLES
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.clock import database_now
from unoarena_server.store.database import Database
from unoarena_server.store.models import Match, Process, Tournament
from unoarena_server.store.reasons import WaitReason
from unoarena_server.tournaments.lifecycle import due
from unoarena_workers.broker import Broker


class QueueGauges(Collector):
    def __init__(self, database: Database, broker: Broker) -> None:
        self._database = database
        self._broker = broker

    def collect(self) -> Iterable[Metric]:
        backlog = GaugeMetricFamily(
            "unoarena_queue_backlog", "Tasks that wait for a worker.", labels=["queue"]
        )
        workers = GaugeMetricFamily(
            "unoarena_queue_workers", "Live workers that take the queue.", labels=["queue"]
        )
        own_queues: set[str] = set()
        with suppress(UnavailableError), self._database.read() as session:
            own_queues = Fleet.live(session).own_queues
        with suppress(UnavailableError):
            for queue in Queue:
                names = [queue, *own_queues] if queue is Queue.HOSTED else [queue]
                backlog.add_metric([queue], sum(map(self._broker.backlog, names)))
        with suppress(UnavailableError), self._database.read() as session:
            counts = queues.workers(session)
            for queue in Queue:
                workers.add_metric([queue], counts[queue])
        return [backlog, workers]


class ArenaGauges(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterable[Metric]:
        try:
            return self._read()
        except UnavailableError:
            return []

    def _read(self) -> list[Metric]:
        with self._database.read() as session:
            now = database_now(session)
            states = select(Match.state, func.count()).group_by(Match.state)
            matches = dict(session.execute(states).all())
            roles = select(Process.role, func.count()).where(processes.is_alive())
            alive = dict(session.execute(roles.group_by(Process.role)).all())
            running = list(
                session.scalars(select(Tournament).filter_by(state=TournamentState.RUNNING))
            )
            at_ease = {t.id for t in running if due.is_at_ease(session, t)}
            unmeasured = measuring.count_unmeasured(session)
            late = list(session.scalars(select(Tournament).where(due.is_due())))
        # Waiting for an absent bot, a trial or an earlier run is no fault of the arena's.
        stalled = [
            t.progressed_at
            for t in running
            if t.id not in at_ease and not (t.wait and t.wait.reason is WaitReason.ABSENT_BOTS)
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
                "unoarena_unmeasured_games", "Games whose luck is yet to be measured.", unmeasured
            ),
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
