"""Telling the ladders that something has changed."""

from sqlalchemy import update
from sqlalchemy.orm import Session

from unoarena._core.states import TournamentState
from unoarena_server.store.clock import database_time
from unoarena_server.store.models import Tournament, TournamentKind

_WAKE = (
    update(Tournament)
    .filter_by(kind=TournamentKind.LADDER, state=TournamentState.RUNNING)
    .values(due_at=database_time(), played_out_at=None)
)


def wake_ladders(session: Session) -> None:
    """Have them look at their entrants now. Otherwise a resting one does so twice a minute."""
    session.flush()
    session.connection().execute(_WAKE)
