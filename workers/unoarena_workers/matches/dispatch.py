"""Sending matches to workers: bundles, and SQL's record of which are on their way."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, exists, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState
from unoarena_server.runtime import queues
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.clock import database_time
from unoarena_server.store.database import Database
from unoarena_server.store.lists import among
from unoarena_server.store.models import Match, Tournament
from unoarena_server.store.uptime import AHEAD
from unoarena_server.tournaments.lifecycle.due import UNSENT
from unoarena_workers.matches import picking
from unoarena_workers.matches.arbiters import Arbiters
from unoarena_workers.matches.leases import unlocked
from unoarena_workers.matches.placement import Lineup

MATCHES_A_BUNDLE = 128

_QUEUED = Match.state == MatchState.QUEUED


def _sent_over(seconds: float) -> ColumnElement[bool]:
    """One that was sent in the future was sent before the clock stepped back."""
    recent = database_time(timedelta(seconds=-seconds)), database_time(AHEAD)
    return and_(_QUEUED, Match.sent_at.is_not(None), ~Match.sent_at.between(*recent))


_UNHEARD_OF = _sent_over(3)
_LONG_UNHEARD_OF = _sent_over(60)
_ANY_UNHEARD_OF = select(exists().where(_UNHEARD_OF))


def make_bundles(
    database: Database, arbiters: Arbiters, tournament: int
) -> list[tuple[str, list[int]]]:
    """Mark the tournament's matches that can start now as sent. The caller must send them."""
    with database.read() as session:
        workers, fleet = queues.workers(session), Fleet.live(session)
        picked = picking.pick(session, tournament, arbiters.usable(session), workers, fleet)
    if not picked.matches and picked.claim == picked.claim_before:
        return []
    groups: dict[tuple[str, str, int], list[Lineup]] = defaultdict(list)
    with database.write(shared=True) as session:
        marked = mark_sent(session, {each.match: at for each, at in picked.matches.items()})
        if picked.claim != picked.claim_before:
            claim = update(Tournament).filter_by(id=tournament).values(claim=picked.claim)
            session.connection().execute(claim)
    for lineup, arbiter in picked.matches.items():
        if lineup.match in marked:
            routes = Counter({Queue.PLAY.value: workers[Queue.PLAY]})
            if lineup.hosted:
                routes = fleet.routes(lineup.needs, lineup.hosted)
            # Each kind of worker that can run it gets a share by its numbers.
            queue = sorted(routes.elements())[lineup.match % routes.total()]
            groups[arbiter, queue, routes[queue]].append(lineup)
    bundles = []
    for (_, queue, takers), lineups in groups.items():
        # In this order, neighbours share bots, and so sandboxes.
        matches = [each.match for each in sorted(lineups, key=lambda each: sorted(each.versions))]
        count = max(takers, math.ceil(len(matches) / MATCHES_A_BUNDLE))
        size = math.ceil(len(matches) / count)
        bundles += [(queue, sorted(matches[at : at + size])) for at in range(0, len(matches), size)]
    return bundles


def mark_sent(session: Session, arbiters: Mapping[int, str]) -> set[int]:
    """Give each match its arbiter, unless another task has sent it. Return those marked."""
    marked: set[int] = set()
    for arbiter in set(arbiters.values()):
        wanted = among(Match.id, [match for match, at in arbiters.items() if at == arbiter])
        marking = update(Match).where(unlocked(wanted, UNSENT))
        marking = marking.values(sent_at=database_time(), arbiter=arbiter)
        marked.update(session.connection().scalars(marking.returning(Match.id)))
    return marked


def placements(session: Session, matches: Collection[int]) -> list[tuple[Lineup, str]]:
    """Those of a bundle's matches that are still queued, each with its arbiter."""
    waiting = select(Match.id).where(among(Match.id, matches), _QUEUED)
    lineups = picking.lineups(session, waiting)
    placed = session.connection().execute(waiting.add_columns(Match.arbiter).order_by(Match.id))
    return [(lineups[match], arbiter) for match, arbiter in placed if arbiter]


def unsend(session: Session, matches: Collection[int]) -> None:
    """Have matches that a worker cannot play sent again."""
    if matches:
        _unsend(session, and_(among(Match.id, matches), _QUEUED))


def any_unheard_of(session: Session) -> bool:
    return bool(session.connection().scalar(_ANY_UNHEARD_OF))


def forget_lost(session: Session, *, queues_are_behind: bool) -> None:
    """A bundle that is neither leased nor in a queue is lost. A backlog may hide that for long."""
    _unsend(session, _LONG_UNHEARD_OF if queues_are_behind else _UNHEARD_OF)


def _unsend(session: Session, which: ColumnElement[bool]) -> None:
    session.connection().execute(update(Match).where(unlocked(which)).values(sent_at=None))
