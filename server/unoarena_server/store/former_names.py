"""A log names its bots, so a new name has to reach the logs that were written before it.

A task rewrites them a few at a time. Until it is done, they are corrected as they are read.
"""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import bindparam, delete, select, tuple_, update
from sqlalchemy.orm import Session

from unoarena._core.game_log import GameLog
from unoarena.errors import LogError
from unoarena_server.store.database import Database
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, FormerName, Game, Player, Version

_GAMES_AT_ONCE = 1000
_MATCHES_AT_ONCE = 50
_TASK_SECONDS = 2.0

_CHANGES = (
    select(FormerName.name, Bot.name, Version.number)
    .select_from(Player)
    .join(Version)
    .join(Bot)
    .join(FormerName)
    .where(Player.match_id == bindparam("match"), FormerName.last_match >= bindparam("match"))
)
# Since it was read, a log may have been pruned, or rewritten for another bot.
_REWRITE = (
    update(Game)
    .where(Game.match_id == bindparam("match"), Game.number == bindparam("game"))
    .where(Game.log == bindparam("old"))
    .values(log=bindparam("new"))
)


def changes(session: Session, match: int) -> dict[str, str]:
    """The present name for each that a match's logs may still hold."""
    rows = session.connection().execute(_CHANGES, {"match": match})
    return {f"{old}@{number}": f"{new}@{number}" for old, new, number in rows}


def corrected(log: bytes, names: Mapping[str, str]) -> bytes:
    if names and log:
        # A damaged log stays as it is, for `verify` to find.
        with suppress(LogError):
            game = GameLog.from_bytes(log)
            if not names.keys().isdisjoint(game.bots):
                return replace(game, bots=tuple(names.get(b, b) for b in game.bots)).to_bytes()
    return log


def rewrite_logs(database: Database) -> bool:
    """Work for a moment, and say whether more is left."""
    until = time.monotonic() + _TASK_SECONDS
    while (began := time.monotonic()) < until:
        if not _rewrite_some(database):
            return False
        # SQLite keeps no queue of writers, so the games get their turn only in a pause.
        time.sleep((time.monotonic() - began) / 2)
    return True


def _rewrite_some(database: Database) -> bool:
    with database.read() as session:
        former = session.scalar(select(FormerName).order_by(FormerName.id).limit(1))
        if former is None:
            return False
        own = select(Player.match_id).join(Version).where(Version.bot_id == former.bot_id)
        own = own.where(Player.match_id.between(former.next_match, former.last_match))
        matches = session.scalars(own.order_by(Player.match_id).limit(_MATCHES_AT_ONCE)).all()
        games = select(Game.match_id, Game.number, Game.log).where(
            among(Game.match_id, matches),
            tuple_(Game.match_id, Game.number) >= (former.next_match, former.next_game),
        )
        rows = session.execute(games.order_by(Game.match_id, Game.number).limit(_GAMES_AT_ONCE))
        logs = rows.all()
        names = {match: changes(session, match) for match in {each.match_id for each in logs}}
    rewritten = [
        {"match": match, "game": number, "old": log, "new": new}
        for match, number, log in logs
        if log and (new := corrected(log, names[match])) != log
    ]
    with database.write() as session:
        this = FormerName.id == former.id, FormerName.name == former.name
        if not matches:
            session.execute(delete(FormerName).where(*this))
        elif all(session.connection().execute(_REWRITE, each).rowcount for each in rewritten):
            full = len(logs) == _GAMES_AT_ONCE
            match, game = (logs[-1].match_id, logs[-1].number + 1) if full else (matches[-1] + 1, 0)
            session.execute(
                update(FormerName).where(*this).values(next_match=match, next_game=game)
            )
    return True
