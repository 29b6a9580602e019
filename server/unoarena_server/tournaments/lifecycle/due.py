"""Cheap questions about what there is to do."""

from sqlalchemy import ColumnElement, Select, and_, exists, func, or_, select
from sqlalchemy.orm import Session

from unoarena._core.states import OPEN_MATCHES, MatchState, TournamentState
from unoarena_server.store.clock import database_time
from unoarena_server.store.models import Match, Pool, Standings, Strike, Tournament, TournamentKind

UNSENT = and_(Match.state == MatchState.QUEUED, Match.sent_at.is_(None))
"""A match that is yet to be sent to a worker."""
HAS_UNSENT = exists().where(UNSENT, Match.tournament_id == Tournament.id).correlate(Tournament)

_IS_DUE = and_(Tournament.state == TournamentState.SCHEDULED, Tournament.due_at <= database_time())
_IS_RUNNING = Tournament.state == TournamentState.RUNNING
_HAS_OPEN = exists().where(Match.state.in_(OPEN_MATCHES), Match.tournament_id == Tournament.id)
_WORK = select(
    select(func.max(Tournament.id)).where(_IS_DUE).scalar_subquery(),
    or_(
        exists().where(_IS_RUNNING),
        exists().where(Match.state == MatchState.RUNNING),
        exists().where(Pool.revision != Pool.fitted_revision),
    ),
)


def _tournaments(*conditions: ColumnElement[bool]) -> Select[int]:
    return select(Tournament.id).where(*conditions).order_by(Tournament.id)


_TO_START = _tournaments(_IS_DUE)
_MAY_HAVE_FAILED = and_(
    Tournament.kind == TournamentKind.TRIAL,
    exists().where(Match.tournament_id == Tournament.id, Strike.match_id == Match.id),
)
_TO_ADVANCE = _tournaments(_IS_RUNNING, or_(~_HAS_OPEN, HAS_UNSENT, _MAY_HAVE_FAILED))
# A class may have dozens of trials at once, and none of them waits for a bot to dial in.
_TO_ATTEND = _tournaments(
    _IS_RUNNING,
    or_(Tournament.kind != TournamentKind.TRIAL, HAS_UNSENT, Tournament.wait.is_not(None)),
)
_STALE_STANDINGS = _tournaments(
    Tournament.state.in_(set(TournamentState) - {TournamentState.FINISHED}),
    exists().where(
        Standings.tournament_id == Tournament.id, Standings.revision < Tournament.revision
    ),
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
    return list(session.connection().scalars(_STALE_STANDINGS))
