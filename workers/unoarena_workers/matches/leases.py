"""Leases on matches. Whoever holds the latest one may commit; every change checks it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, select, tuple_, update
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import (
    Bot,
    Match,
    Player,
    Pool,
    StoredVariant,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.store.reasons import Stop, StopReason
from unoarena_server.tournaments.lifecycle import control
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.spec import TournamentSpec

LEASE = timedelta(seconds=TIMES.lease)
MAX_FAILURES = 20


@dataclass(frozen=True)
class Contender:
    """A version in a match."""

    version: int
    name: str
    house: bool
    hosted: bool

    @property
    def dials_in(self) -> bool:
        return not (self.house or self.hosted)


@dataclass
class Lease:
    match: int
    number: int
    arbiter: str
    tournament: int
    tournament_name: str
    is_trial: bool
    spec: TournamentSpec
    pool: int
    variant_key: str
    definition: str
    rated: bool
    played: int
    planned: int
    players: list[Contender]
    waited: float
    """Seconds that the match was queued for."""

    @property
    def about(self) -> dict[str, object]:
        """For log lines."""
        return {"tournament": self.tournament_name, "match": self.match}


def held(leases: Collection[Lease]) -> ColumnElement[bool]:
    pairs = tuple_(Match.id, Match.lease).in_([(lease.match, lease.number) for lease in leases])
    return and_(
        Match.id.in_([lease.match for lease in leases]), pairs, Match.state == MatchState.RUNNING
    )


def take(session: Session, arbiters: Mapping[int, str]) -> list[Lease]:
    """Lease those of some matches that are still queued, each for its arbiter."""
    now = utc_now()
    taken: list[int] = []
    for arbiter in set(arbiters.values()):
        wanted = [match for match, place in arbiters.items() if place == arbiter]
        claim = update(Match).where(Match.id.in_(wanted), Match.state == MatchState.QUEUED)
        claim = claim.values(
            state=MatchState.RUNNING,
            lease=Match.lease + 1,
            leased_until=now + LEASE,
            arbiter=arbiter,
        )
        taken += session.connection().scalars(claim.returning(Match.id))

    players = defaultdict(list)
    seated = select(
        Player.match_id, Version.id, Bot.name, Version.number, Bot.owner_id, Version.hosted
    )
    seated = seated.select_from(Player).join(Version).join(Bot).where(Player.match_id.in_(taken))
    for match, version, bot, number, owner, hosted in session.execute(
        seated.order_by(Player.position)
    ):
        players[match].append(Contender(version, f"{bot}@{number}", owner is None, hosted))
    query = select(Match, Tournament, StoredVariant).select_from(Match).join(Tournament)
    query = query.join(Pool).join(StoredVariant).where(Match.id.in_(taken)).order_by(Match.id)
    return [
        Lease(
            match=row.id,
            number=row.lease,
            arbiter=arbiters[row.id],
            tournament=tournament.id,
            tournament_name=tournament.name,
            is_trial=tournament.kind == TournamentKind.TRIAL,
            spec=spec_of(tournament),
            pool=row.pool_id,
            variant_key=variant.key,
            definition=variant.definition,
            rated=row.rated,
            played=row.played,
            planned=row.planned,
            players=players[row.id],
            waited=(now - row.queued_at).total_seconds(),
        )
        for row, tournament, variant in session.execute(query)
    ]


def renew(session: Session, leases: Collection[Lease]) -> set[int]:
    """Return the matches that are still held."""
    renewal = update(Match).where(held(leases)).values(leased_until=utc_now() + LEASE)
    return set(session.connection().scalars(renewal.returning(Match.id)))


def give_back(session: Session, leases: Collection[Lease], *, failed: bool = False) -> None:
    if leases:
        _requeue(session, held(leases), failed)


def requeue_expired(session: Session) -> int:
    return _requeue(
        session, and_(Match.state == MatchState.RUNNING, Match.leased_until < utc_now()), True
    )


def _requeue(session: Session, which: ColumnElement[bool], failed: bool) -> int:
    requeue = update(Match).where(which)
    requeue = requeue.values(
        state=MatchState.QUEUED, queued_at=utc_now(), failures=Match.failures + int(failed)
    )
    rows = session.connection().execute(
        requeue.returning(Match.id, Match.tournament_id, Match.failures)
    )
    requeued = rows.all()
    # A match that brings down whatever runs it would otherwise come back for ever.
    for match, tournament_id, failures in requeued:
        if failed and failures % MAX_FAILURES == 0:
            stop = Stop(StopReason.MATCH_KEEPS_FAILING, match, failures)
            control.pause_on_failure(session.get_one(Tournament, tournament_id), stop)
    return len(requeued)
