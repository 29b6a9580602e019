"""Dropping the logs of old tournaments. Results, strikes and ratings stay."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Select, and_, bindparam, func, select, update

from unoarena._core.states import TournamentState
from unoarena_server.store.database import Database
from unoarena_server.store.models import AuditEntry, Game, Match, Tournament

_GAMES_AT_ONCE = 2000
# No account can have this name.
_WHO = "(operator)"

_DROP = (
    update(Game)
    .where(Game.match_id == bindparam("match"))
    .where(Game.number.between(bindparam("first"), bindparam("last")))
    .values(log=None)
)


@dataclass(frozen=True)
class OldLogs:
    """The logs that one ended tournament still has."""

    tournament_id: int
    tournament: str
    ended_at: datetime
    games: int
    size: int
    """In bytes."""


def find_old(database: Database, before: datetime) -> list[OldLogs]:
    """For the tournaments that ended before a time, oldest first."""
    about = (Tournament.id, Tournament.name, Tournament.finished_at)
    query = select(*about, func.count(), func.sum(func.length(Game.log)))
    query = query.select_from(Tournament).join(Match).join(Game)
    query = query.where(_ended(before), Game.log.is_not(None)).group_by(*about)
    with database.read() as session:
        rows = session.execute(query.order_by(Tournament.finished_at)).all()
    return [OldLogs(key, name, end, games, size) for key, name, end, games, size in rows if end]


def prune(database: Database, found: Sequence[OldLogs], on_progress: Callable[[int], None]) -> int:
    """Drop the logs in short transactions, beside running games. Return how many went."""
    dropped = 0
    for old in found:
        ended_at = select(Tournament.finished_at).where(Tournament.id == old.tournament_id)
        for number, spans in enumerate(_batches(database, old.tournament_id)):
            began = time.monotonic()
            with database.write() as session:
                # An organiser may have reopened it since, to have a match played again.
                if session.scalar(ended_at) != old.ended_at:
                    break
                if number == 0:
                    session.add(
                        AuditEntry(account=_WHO, action="prune-logs", subject=old.tournament)
                    )
                session.connection().execute(_DROP, spans)
            dropped += sum(span["last"] - span["first"] + 1 for span in spans)
            on_progress(dropped)
            # SQLite keeps no queue of writers, so the arena gets its turn only in a pause.
            time.sleep(time.monotonic() - began)
    return dropped


def _ended(before: datetime) -> ColumnElement[bool]:
    return and_(
        Tournament.state.in_((TournamentState.FINISHED, TournamentState.CANCELLED)),
        Tournament.finished_at < before,
    )


def _logged_spans(tournament: int) -> Select[int, int, int]:
    query = select(Game.match_id, func.min(Game.number), func.max(Game.number)).join(Match)
    query = query.where(Match.tournament_id == tournament, Game.log.is_not(None))
    return query.group_by(Game.match_id).order_by(Game.match_id)


def _batches(database: Database, tournament: int) -> Iterator[list[dict[str, int]]]:
    """Large matches are split, and small ones share a transaction."""
    with database.read() as session:
        matches = session.execute(_logged_spans(tournament)).all()
    batch: list[dict[str, int]] = []
    room = _GAMES_AT_ONCE
    for match, first, last in matches:
        while first <= last:
            taken = min(room, last - first + 1)
            batch.append({"match": match, "first": first, "last": first + taken - 1})
            first, room = first + taken, room - taken
            if not room:
                yield batch
                batch, room = [], _GAMES_AT_ONCE
    if batch:
        yield batch
