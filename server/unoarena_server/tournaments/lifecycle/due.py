"""Cheap questions about whether there is anything to do."""

from sqlalchemy import ColumnElement, and_, bindparam, exists, func, or_, select
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState, TournamentState
from unoarena_server.store.columns import UtcTime
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Match, Pool, Tournament

_NOW = bindparam("now", type_=UtcTime, callable_=utc_now)
_IS_DUE = and_(Tournament.state == TournamentState.SCHEDULED, Tournament.due_at <= _NOW)
_QUEUED = exists().where(Match.state == MatchState.QUEUED, Match.tournament_id == Tournament.id)
_HAS_QUEUED = select(exists().where(Tournament.state == TournamentState.RUNNING, _QUEUED))
_WORK = select(
    select(func.max(Tournament.id)).where(_IS_DUE).scalar_subquery(),
    or_(
        exists().where(Tournament.state == TournamentState.RUNNING),
        exists().where(Match.state == MatchState.RUNNING),
        exists().where(Pool.revision != Pool.fitted_revision),
    ),
)


def is_due() -> ColumnElement[bool]:
    return _IS_DUE


def has_queued_matches(session: Session) -> bool:
    return bool(session.scalar(_HAS_QUEUED))


def find_work(session: Session) -> tuple[int | None, bool]:
    """The newest tournament that is due to start, and whether anything else needs upkeep."""
    due, busy = session.connection().execute(_WORK).one()
    return due, bool(busy)
