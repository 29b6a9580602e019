"""Leases on matches. Whoever holds the latest one may commit; every change checks it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, exists, func, or_, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState, TournamentState
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    PERSON,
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
from unoarena_server.store.uptime import has_run_for
from unoarena_server.tournaments.lifecycle import control
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.spec import TournamentSpec

LEASE = timedelta(seconds=TIMES.lease)
MAX_FAILURES = 20

_RUNNING = Match.state == MatchState.RUNNING
# One that ends too far ahead was written before the clock stepped back.
_EXPIRED = and_(_RUNNING, ~Match.leased_until.between(database_time(), database_time(2 * LEASE)))
# After a step of the clock or an outage, live workers first get a moment to renew theirs.
_ANY_EXPIRED = select(and_(exists().where(_EXPIRED), has_run_for(timedelta(seconds=2))))


@dataclass(frozen=True)
class Contender:
    """A version in a match."""

    version: int
    name: str
    house: bool
    person: bool
    hosted: bool
    decisions: int = field(compare=False)
    seconds: float = field(compare=False)
    """What it took for those decisions, under earlier leases."""
    away: float = field(compare=False)
    """The grace that it used under them."""

    @property
    def dials_in(self) -> bool:
        return not (self.house or self.person or self.hosted)


@dataclass
class Lease:
    match: int
    number: int
    arbiter: str
    tournament: int
    tournament_name: str
    is_trial: bool
    is_sitting: bool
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
    by_number = defaultdict(list)
    for lease in leases:
        by_number[lease.number].append(lease.match)
    latest = (and_(Match.lease == n, among(Match.id, ids)) for n, ids in by_number.items())
    return and_(among(Match.id, [lease.match for lease in leases]), or_(*latest), _RUNNING)


def unlocked(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """The matches that meet these, but for any that another writer is changing.

    A writer that updates only these waits for no other, and so needs no turn of its own.
    """
    free = select(Match.id).where(*conditions).correlate(None).with_for_update(skip_locked=True)
    return Match.id.in_(free)


def take(session: Session, matches: Collection[int]) -> list[Lease]:
    """Lease those of some matches that are still queued, in a tournament that is running."""
    now = database_now(session)
    running = select(Tournament.id).filter_by(state=TournamentState.RUNNING)
    wanted = among(Match.id, matches), Match.state == MatchState.QUEUED
    claim = update(Match).where(unlocked(*wanted, (Match.tournament_id + 0).in_(running)))
    claim = claim.values(
        state=MatchState.RUNNING,
        lease=Match.lease + 1,
        leased_until=database_time(LEASE),
        sent_at=func.coalesce(Match.sent_at, database_time()),
    )
    taken = list(session.connection().scalars(claim.returning(Match.id)))

    players = defaultdict(list)
    seated = select(
        Player.match_id, Version.id, Bot.name, Version.number, Bot.owner_id, Version.hosted
    )
    seated = seated.add_columns(Player.decisions, Player.seconds, Player.away)
    seated = seated.select_from(Player).join(Version).join(Bot)
    seated = seated.where(among(Player.match_id, taken))
    for match, version, bot, number, owner, *rest in session.execute(
        seated.order_by(Player.position)
    ):
        house, person = owner is None and bot != PERSON, bot == PERSON
        players[match].append(Contender(version, f"{bot}@{number}", house, person, *rest))
    query = select(Match, StoredVariant).select_from(Match)
    query = query.join(Pool).join(StoredVariant).where(among(Match.id, taken)).order_by(Match.id)
    rows = session.execute(query).all()
    # Read apart, since a join would bring a tournament's whole file with each match.
    owners = {key: session.get_one(Tournament, key) for key in {m.tournament_id for m, _ in rows}}
    return [
        Lease(
            match=row.id,
            number=row.lease,
            arbiter=row.arbiter or "",
            tournament=row.tournament_id,
            tournament_name=owners[row.tournament_id].name,
            is_trial=owners[row.tournament_id].kind == TournamentKind.TRIAL,
            is_sitting=owners[row.tournament_id].kind == TournamentKind.SITTING,
            spec=spec_of(owners[row.tournament_id]),
            pool=row.pool_id,
            variant_key=variant.key,
            definition=variant.definition,
            rated=row.rated,
            played=row.played,
            planned=row.planned,
            players=players[row.id],
            waited=max(0.0, (now - row.queued_at).total_seconds()),
        )
        for row, variant in rows
    ]


def renew(session: Session, leases: Collection[Lease]) -> set[int]:
    """Return the matches that are still held."""
    renewal = update(Match).where(held(leases)).values(leased_until=database_time(LEASE))
    return set(session.connection().scalars(renewal.returning(Match.id)))


def give_back(session: Session, leases: Collection[Lease], *, failed: bool = False) -> None:
    """A failure may pause a tournament, and so needs a writer's turn."""
    if leases:
        _requeue(session, held(leases), failed)


def any_expired(session: Session) -> bool:
    return bool(session.connection().scalar(_ANY_EXPIRED))


def requeue_expired(session: Session) -> int:
    return _requeue(session, _EXPIRED, True)


def _requeue(session: Session, which: ColumnElement[bool], failed: bool) -> int:
    requeue = update(Match).where(which)
    requeue = requeue.values(
        state=MatchState.QUEUED,
        queued_at=database_time(),
        sent_at=None,
        failures=Match.failures + int(failed),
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
