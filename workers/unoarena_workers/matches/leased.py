"""The matches that one worker holds, and every way of keeping them or letting them go."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from unoarena._core.states import TournamentState
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.store.database import Database
from unoarena_server.store.models import Tournament
from unoarena_workers.matches import commits, leases
from unoarena_workers.matches.arbiters import Arbiters
from unoarena_workers.matches.hosting import Hosting
from unoarena_workers.matches.leases import Contender, Lease

log = logging.getLogger(__name__)


@dataclass(eq=False)
class LeasedMatch:
    lease: Lease
    started_at: float
    hosted: list[int] = field(default_factory=list)
    """The versions whose sandboxes it has acquired."""
    gathered: bool = False
    missing: list[Contender] = field(default_factory=list)
    """Those that had no stream at its arbiter, by the latest report."""


class LeasedMatches:
    def __init__(
        self, database: Database, arbiters: Arbiters, hosting: Hosting, metrics: WorkerMetrics
    ) -> None:
        self.by_match: dict[int, LeasedMatch] = {}
        self._database = database
        self._arbiters = arbiters
        self._hosting = hosting
        self._metrics = metrics
        self._owed: list[Lease] = []

    def __iter__(self) -> Iterator[LeasedMatch]:
        return iter(list(self.by_match.values()))

    def __len__(self) -> int:
        return len(self.by_match)

    def __contains__(self, held: LeasedMatch) -> bool:
        return self.by_match.get(held.lease.match) is held

    def add(self, lease: Lease, now: float) -> LeasedMatch:
        self._metrics.queue_wait.observe(lease.waited)
        held = self.by_match[lease.match] = LeasedMatch(lease, now)
        return held

    def commit(self, reports: Sequence[tuple[LeasedMatch, pb.Report]]) -> None:
        """Store results, and abandon the matches whose leases turn out to be lost."""
        if not reports:
            return
        with self._metrics.commit.time(), self._database.write(shared=True) as session:
            lost = commits.commit(session, [(held.lease, report) for held, report in reports])
        for held, report in reports:
            lease = held.lease
            if lease.match not in lost:
                commits.count(self._metrics, lease, report)
                for position in report.missing if report.ending == pb.ENDING_FINISHED else ():
                    about = {**lease.about, "bot": lease.players[position].name}
                    log.info("The bot is absent, and the other games are walkovers.", extra=about)
        self.abandon(held for held in self if held.lease.match in lost)

    def renew(self) -> None:
        """This is also how a worker learns that a tournament was paused or cancelled."""
        with self._database.write(shared=True) as session:
            kept = leases.renew(session, [held.lease for held in self])
            paused = set(
                session.scalars(select(Tournament.id).filter_by(state=TournamentState.PAUSED))
            )
        self.abandon(held for held in self if held.lease.match not in kept)
        self.drain(held for held in self if held.lease.tournament in paused)

    def drain(self, matches: Iterable[LeasedMatch]) -> None:
        """Have their games in flight finished, and no more dealt."""
        self._tell("drain", matches)

    def give_back(self, matches: Iterable[LeasedMatch], *, failed: bool = False) -> None:
        """Call them off and queue them again. If SQL is down, `settle` queues them later."""
        matches = list(matches)
        self.abandon(matches)
        self._owed += [held.lease for held in matches]
        self.settle(failed=failed)

    def settle(self, *, failed: bool = False) -> None:
        if self._owed:
            with self._database.write() as session:
                leases.give_back(session, self._owed, failed=failed)
            self._owed = []

    def suspend(self) -> None:
        """Call everything off without a word to SQL, which is down. `settle` tells it."""
        self._owed += [held.lease for held in self]
        self.abandon(self)

    def abandon(self, matches: Iterable[LeasedMatch]) -> None:
        """Call off matches that are no longer this worker's."""
        matches = list(matches)
        self._tell("cancel", matches)
        for held in matches:
            self.forget(held)

    def forget(self, held: LeasedMatch) -> None:
        if held in self:
            del self.by_match[held.lease.match]
            for version in held.hosted:
                self._hosting.release(version)

    def _tell(self, order: str, matches: Iterable[LeasedMatch]) -> None:
        by_arbiter = defaultdict(list)
        for held in matches:
            by_arbiter[held.lease.arbiter].append(held.lease.match)
        for arbiter, ids in by_arbiter.items():
            self._arbiters.tell(arbiter, **{order: ids})
