"""Reading stored games."""

import re
from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.store import former_names
from unoarena_server.store.models import Bot, Game, Match, Player, Version


def find(session: Session, game_id: str) -> records.StoredGame:
    parts = re.fullmatch("([0-9]{1,18})-([0-9]{1,18})", game_id.strip())
    if parts is None:
        raise InvalidInputError(f"{game_id[:80]!r} is not a game's id, which looks like 17-203.")
    match, number = session.get(Match, int(parts[1])), int(parts[2])
    if match is None or not 1 <= number <= match.played:
        raise NotFoundError(f"There is no finished game {game_id}. `export games` gives the ids.")
    return next(of_match(session, match, number - 1, 1))


def of_match(
    session: Session, match: Match, after: int, limit: int
) -> Iterator[records.StoredGame]:
    """Games in the order dealt, from the one that follows number `after`."""
    players = select(Bot.name, Version.number).select_from(Player).join(Version).join(Bot)
    players = players.where(Player.match_id == match.id).order_by(Player.position)
    names = [f"{bot}@{number}" for bot, number in session.execute(players)]
    renamed = former_names.changes(session, match.id)
    query = select(Game.number, Game.winner, Game.log).where(Game.match_id == match.id)
    query = query.where(Game.number > after).order_by(Game.number).limit(limit)
    for number, winner, log in session.connection().execute(query).all():
        yield records.StoredGame(
            id=f"{match.id}-{number}",
            log=former_names.corrected(log or b"", renamed),
            winner=names[winner] if 0 <= winner < len(names) else "nobody",
            counted=match.counted,
        )
