"""Cheap questions about what there is to do."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Select, and_, exists, func, or_, select, true
from sqlalchemy.orm import Session

from unoarena._core.states import OPEN_MATCHES, MatchState, TournamentState
from unoarena_server.store.clock import database_time
from unoarena_server.store.models import (
    UNMEASURED,
    FormerName,
    Match,
    Pool,
    Standings,
    Strike,
    Tournament,
    TournamentKind,
)

LADDER_REST = timedelta(seconds=30)
"""How often a ladder with nothing to play looks at its entrants, if nothing wakes it."""

UNSENT = and_(Match.state == MatchState.QUEUED, Match.sent_at.is_(None))
"""A match that is yet to be sent to a worker."""
HAS_UNSENT = exists().where(UNSENT, Match.tournament_id == Tournament.id).correlate(Tournament)

_LULL = timedelta(seconds=3)
_IS_DUE = and_(Tournament.state == TournamentState.SCHEDULED, Tournament.due_at <= database_time())
_IS_LADDER = Tournament.kind == TournamentKind.LADDER
_IS_SITTING = Tournament.kind == TournamentKind.SITTING
# One that is due too far ahead went to rest before the clock stepped back.
_RESTS = and_(
    _IS_LADDER,
    Tournament.played_out_at.is_not(None),
    Tournament.due_at.between(database_time(), database_time(2 * LADDER_REST)),
)
_IS_RUNNING = and_(Tournament.state == TournamentState.RUNNING, ~_RESTS)
_HAS_OPEN = exists().where(Match.state.in_(OPEN_MATCHES), Match.tournament_id == Tournament.id)
_LOGS_TO_REWRITE = exists().select_from(FormerName)
# The moment between two legs counts too, but not a wait for bots that are away.
_OTHERS_PLAY = exists().where(
    Tournament.state == TournamentState.RUNNING,
    Tournament.kind == TournamentKind.TOURNAMENT,
    or_(
        exists().where(Match.state == MatchState.RUNNING, Match.tournament_id == Tournament.id),
        Tournament.progressed_at.between(database_time(-_LULL), database_time(_LULL)),
    ),
)
_PERSON_WAITS = and_(Tournament.state == TournamentState.RUNNING, _IS_SITTING, HAS_UNSENT)
_WORK = select(
    select(func.max(Tournament.id)).where(or_(_IS_DUE, _PERSON_WAITS)).scalar_subquery(),
    or_(
        exists().where(_IS_RUNNING),
        exists().where(Match.state == MatchState.RUNNING),
        exists().where(Pool.revision != Pool.fitted_revision),
        exists().where(Standings.new_luck > 0),
        _LOGS_TO_REWRITE,
    ),
)


def _tournaments(*conditions: ColumnElement[bool]) -> Select[int]:
    return select(Tournament.id).where(*conditions).order_by(Tournament.id)


_TO_START = _tournaments(_IS_DUE)
_MAY_HAVE_FAILED = and_(
    Tournament.kind == TournamentKind.TRIAL,
    exists().where(Match.tournament_id == Tournament.id, Strike.match_id == Match.id),
)
_TO_ADVANCE = _tournaments(_IS_RUNNING, or_(_IS_LADDER, ~_HAS_OPEN, HAS_UNSENT, _MAY_HAVE_FAILED))
# A class may have dozens of trials at once, and none of them waits for a bot to dial in.
_TO_ATTEND = _tournaments(
    _IS_RUNNING,
    ~_IS_LADDER,
    ~_IS_SITTING,
    or_(Tournament.kind != TournamentKind.TRIAL, HAS_UNSENT, Tournament.wait.is_not(None)),
)
_STALE_STANDINGS = _tournaments(
    Tournament.state.in_(set(TournamentState) - {TournamentState.FINISHED}),
    exists().where(
        Standings.tournament_id == Tournament.id, Standings.revision < Tournament.revision
    ),
)
# Measuring an old arena's games outdates thousands.
_WITH_NEW_LUCK = (
    select(Standings.tournament_id)
    .where(Standings.new_luck > 0)
    .order_by(Standings.new_luck.desc())
    .limit(20)
)


def is_due() -> ColumnElement[bool]:
    return _IS_DUE


def find_work(session: Session) -> tuple[int | None, bool]:
    """The newest tournament that is due to start, and whether anything else needs upkeep."""
    due, busy = session.connection().execute(_WORK).one()
    return due, bool(busy)


def to_start(session: Session) -> list[int]:
    return list(session.connection().scalars(_TO_START))


def to_advance(session: Session) -> list[int]:
    """Those whose leg is over or that have matches to send, and trials with strikes."""
    return list(session.connection().scalars(_TO_ADVANCE))


def to_attend(session: Session) -> list[int]:
    """Those that may be waiting for a bot to connect."""
    return list(session.connection().scalars(_TO_ATTEND))


def with_stale_standings(session: Session) -> list[int]:
    connection = session.connection()
    return sorted({*connection.scalars(_STALE_STANDINGS), *connection.scalars(_WITH_NEW_LUCK)})


def has_logs_to_rewrite(session: Session) -> bool:
    return bool(session.connection().scalar(select(_LOGS_TO_REWRITE)))


def has_open_matches(session: Session, tournament: int) -> bool:
    still_open = Match.tournament_id == tournament, Match.state.in_(OPEN_MATCHES)
    return bool(session.scalar(select(exists().where(*still_open))))


def awaits_luck(session: Session, tournament: int) -> bool:
    waited_for = Match.needs_luck == true(), Match.tournament_id + 0 == tournament
    return bool(session.connection().scalar(select(exists().where(UNMEASURED, *waited_for))))


def must_yield(session: Session, tournament: Tournament) -> bool:
    """A ladder deals no games while a scheduled tournament is playing."""
    is_ladder = tournament.kind == TournamentKind.LADDER
    return is_ladder and bool(session.connection().scalar(select(_OTHERS_PLAY)))


def is_at_ease(session: Session, tournament: Tournament) -> bool:
    """Whether it is a person's game, or a ladder that has nothing to play or that yields."""
    if tournament.kind == TournamentKind.SITTING:
        return True
    is_ladder = tournament.kind == TournamentKind.LADDER
    return is_ladder and bool(tournament.played_out_at or must_yield(session, tournament))
