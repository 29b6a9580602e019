"""The matches that one bundle holds, and every way of keeping them or letting them go."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from unoarena._core.states import TournamentState
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.store.database import Database
from unoarena_server.store.models import Tournament
from unoarena_server.tournaments.lifecycle.due import must_yield
from unoarena_workers.matches import commits, leases, picking
from unoarena_workers.matches.connections import Connections
from unoarena_workers.matches.hosting import Hosting, SandboxKey
from unoarena_workers.matches.leases import Contender, Lease

log = logging.getLogger(__name__)


@dataclass(eq=False)
class LeasedMatch:
    lease: Lease
    hosted: dict[Contender, SandboxKey] = field(default_factory=dict)
    """The sandboxes that it has acquired."""
    gathered: bool = False
    draining: bool = False
    missing: list[Contender] = field(default_factory=list)
    """Those that had no stream at its arbiter, by the latest report."""
    away: Sequence[float] = ()
    """The grace that each player has used, by the latest report."""
    stored_away: Sequence[float] = ()


class LeasedMatches:
    def __init__(
        self, database: Database, connections: Connections, hosting: Hosting, metrics: WorkerMetrics
    ) -> None:
        self.by_match: dict[int, LeasedMatch] = {}
        self.games = self.finished = 0
        """How many games it has committed, and how many matches it has ended."""
        self._database = database
        self._connections = connections
        self._hosting = hosting
        self._metrics = metrics
        self._owed: list[Lease] = []

    def __iter__(self) -> Iterator[LeasedMatch]:
        return iter(list(self.by_match.values()))

    def __len__(self) -> int:
        return len(self.by_match)

    def __contains__(self, held: LeasedMatch) -> bool:
        return self.by_match.get(held.lease.match) is held

    @property
    def owes(self) -> bool:
        """Whether it has called off matches that SQL is yet to hear of."""
        return bool(self._owed)

    def add(self, lease: Lease) -> LeasedMatch:
        self._metrics.queue_wait.observe(lease.waited)
        held = self.by_match[lease.match] = LeasedMatch(lease)
        if any(away := [player.away for player in lease.players]):
            held.away = held.stored_away = away
        return held

    def commit(self, reports: Sequence[tuple[LeasedMatch, pb.Report]]) -> None:
        """Store results, and abandon the matches whose leases turn out to be lost."""
        if not reports:
            return
        by_lease = [(held.lease, report) for held, report in reports]
        shared = not commits.needs_a_turn(by_lease)
        with self._metrics.commit.time(), self._database.write(shared=shared) as session:
            lost = commits.commit(session, by_lease)
        for held, report in reports:
            lease = held.lease
            if lease.match not in lost:
                commits.count(self._metrics, lease, report)
                self.games += len(report.logs)
                self.finished += report.ending == pb.ENDING_FINISHED
                for position in report.missing if report.ending == pb.ENDING_FINISHED else ():
                    about = {**lease.about, "bot": lease.players[position].name}
                    cost = (
                        "so the match ends" if lease.spec.is_ladder else "and loses its other games"
                    )
                    log.info("The bot is absent, %s.", cost, extra=about)
        self.abandon(held for held in self if held.lease.match in lost)

    def store_grace(self) -> None:
        """Games are stored as they end, but a bot that is away ends none."""
        changed = [held for held in self if held.away != held.stored_away]
        if not changed:
            return
        with self._database.write(shared=True) as session:
            for held in sorted(changed, key=lambda each: each.lease.match):
                commits.store_grace(session, held.lease, held.away)
        for held in changed:
            held.stored_away = held.away

    def renew(self) -> None:
        """This is also how a worker learns of a pause, a cancellation or another's claim."""
        ours = [held.lease for held in self]
        with self._database.write(shared=True) as session:
            kept = leases.renew(session, ours)
            tournament = session.get_one(Tournament, ours[0].tournament)
            dial_in = any(player.dials_in for lease in ours for player in lease.players)
            claimed = picking.claimed_bots(session, tournament) if dial_in else set()
            halted = tournament.state == TournamentState.PAUSED or must_yield(session, tournament)
        self.abandon(held for held in self if held.lease.match not in kept)
        self.drain(
            held
            for held in self
            if halted
            or (held.gathered and any(player.version in claimed for player in held.lease.players))
        )

    def drain(self, matches: Iterable[LeasedMatch]) -> None:
        """Have their games in flight finished, and no more dealt."""
        matches = [held for held in matches if not held.draining]
        self._tell("drain", matches)
        for held in matches:
            held.draining = True

    def give_back(self, matches: Iterable[LeasedMatch], *, failed: bool = False) -> None:
        """Call them off and queue them again. If SQL is down, `settle` queues them later."""
        matches = list(matches)
        self.abandon(matches)
        self._owed += [held.lease for held in matches]
        self.settle(failed=failed)

    def settle(self, *, failed: bool = False) -> None:
        if self._owed:
            with self._database.write(shared=not failed) as session:
                leases.give_back(session, self._owed, failed=failed)
            self._owed = []

    def suspend(self) -> None:
        """Call everything off without a word to SQL, which is down. `settle` tells it."""
        self._owed += [held.lease for held in self]
        self.abandon(self)

    def write_off(self) -> None:
        """Call everything off, and leave the leases to run out."""
        self.abandon(self)
        self._owed = []

    def abandon(self, matches: Iterable[LeasedMatch]) -> None:
        """Call off matches that are no longer this worker's."""
        matches = list(matches)
        self._tell("cancel", matches)
        for held in matches:
            self.forget(held)

    def forget(self, held: LeasedMatch) -> None:
        if held in self:
            del self.by_match[held.lease.match]
            for key in held.hosted.values():
                self._hosting.release(key, sitting=held.lease.is_sitting)

    def _tell(self, order: str, matches: Iterable[LeasedMatch]) -> None:
        by_arbiter = defaultdict(list)
        for held in matches:
            by_arbiter[held.lease.arbiter].append(held.lease.match)
        for arbiter, ids in by_arbiter.items():
            self._connections.tell(arbiter, **{order: ids})
