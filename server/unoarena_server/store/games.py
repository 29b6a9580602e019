"""Reading stored games."""

import re
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.luck import MILLION
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.store import former_names
from unoarena_server.store.models import Bot, Game, Luck, Match, Player, Version


def find(session: Session, game_id: str) -> records.StoredGame:
    parts = re.fullmatch("([0-9]{1,18})-([0-9]{1,18})", game_id.strip())
    if parts is None:
        raise InvalidInputError(f"{game_id[:80]!r} is not a game's id, which looks like 17-203.")
    match, number = session.get(Match, int(parts[1])), int(parts[2])
    if match is None or not 1 <= number <= match.played:
        raise NotFoundError(f"There is no finished game {game_id}. `export games` gives the ids.")
    return next(of_match(session, match, number - 1, 1))


def players(session: Session, match: int) -> list[str]:
    """Their versions' names, by position."""
    query = select(Bot.name, Version.number).select_from(Player).join(Version).join(Bot)
    query = query.where(Player.match_id == match).order_by(Player.position)
    return [f"{bot}@{number}" for bot, number in session.execute(query)]


def of_match(
    session: Session, match: Match, after: int, limit: int
) -> Iterator[records.StoredGame]:
    """Games in the order dealt, from the one that follows number `after`."""
    names, renamed = players(session, match.id), former_names.changes(session, match.id)
    query = select(Game.number, Game.winner, Game.log, Luck.seats, Luck.method)
    query = query.outerjoin(Luck, (Luck.match_id == Game.match_id) & (Luck.number == Game.number))
    query = query.where(Game.match_id == match.id, Game.number > after).order_by(Game.number)
    for number, winner, log, luck, method in session.connection().execute(query.limit(limit)).all():
        yield records.StoredGame(
            id=f"{match.id}-{number}",
            log=former_names.corrected(log or b"", renamed),
            winner=names[winner] if 0 <= winner < len(names) else "nobody",
            counted=match.counted,
            luck=tuple(each / MILLION for each in luck or ()),
            luck_method=method or 0,
        )
