"""Which games to measure next, and storing their luck so that it counts exactly once.

Which games are chosen never depends on who won them, or the adjusted figures would be biased.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, exists, func, insert, select, true, update
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.luck import METHOD, square
from unoarena._core.states import MatchState, TournamentState
from unoarena_server.ratings import pools
from unoarena_server.store import games
from unoarena_server.store.clock import database_time
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    UNMEASURED,
    Luck,
    Match,
    Player,
    Standings,
    Tournament,
    TournamentKind,
)

Measured = tuple[Sequence[str], Sequence[int]] | None
"""A game's bots and their luck in millionths, by seat. None if its log is pruned or damaged."""

_ADVANCE = (
    update(Match)
    .where(Match.id == bindparam("match"), Match.measured == bindparam("before"))
    .values(measured=bindparam("after"))
    .returning(Match.rated)
)
_ADD_TO_PLAYER = (
    update(Player)
    .where(Player.match_id == bindparam("match"), Player.position == bindparam("at"))
    .values(luck=Player.luck + bindparam("more"), squares=Player.squares + bindparam("squared"))
)


@dataclass(frozen=True)
class Part:
    """The next games of one match."""

    match: Match
    players: dict[int, str]
    """Each version's name, by position."""
    games: list[records.StoredGame]


def any_unmeasured(session: Session, *, needed: bool) -> bool:
    """`needed` games are those that a ranking or a ladder waits for."""
    which = [Match.needs_luck == true()] if needed else []
    return bool(session.connection().scalar(select(exists().where(UNMEASURED, *which))))


def count_unmeasured(session: Session) -> int:
    return int(
        session.scalar(select(func.sum(Match.played - Match.measured)).where(UNMEASURED)) or 0
    )


def bots_are_playing(session: Session) -> bool:
    """A person's game takes minutes, and next to no processor."""
    running = Match.state == MatchState.RUNNING, Match.tournament_id == Tournament.id
    return bool(
        session.scalar(select(exists().where(*running, Tournament.kind != TournamentKind.SITTING)))
    )


def pick(session: Session, lane: int, lanes: int, count: int, *, needed: bool) -> list[Part]:
    """Up to `count` games, the newest matches first. Each lane, from 1, has matches of its own."""
    query = select(Match).where(
        UNMEASURED, Match.needs_luck == needed, Match.id % lanes == lane - 1
    )
    parts = []
    for match in session.scalars(query.order_by(Match.id.desc()).limit(count)).all():
        if count > 0:
            own = list(games.of_match(session, match, match.measured, count))
            parts.append(Part(match, dict(enumerate(games.players(session, match.id))), own))
            count -= len(own)
    return parts


def store(session: Session, parts: Sequence[Part], found: Sequence[Measured]) -> int:
    """`found` is for the parts' first games. Returns how many nobody else had stored before."""
    connection, stored, left = session.connection(), 0, list(found)
    rows: list[dict[str, Any]] = []
    touched: dict[int, bool] = {}
    for part in parts:
        own, left, match = left[: len(part.games)], left[len(part.games) :], part.match
        step = {"match": match.id, "before": match.measured, "after": match.measured + len(own)}
        if not own or (rated := connection.scalar(_ADVANCE, step)) is None:
            continue
        sums, games_rows = _add_up(part, own)
        rows += games_rows
        added = [
            {"match": match.id, "at": at, "more": x, "squared": y} for at, (x, y) in sums.items()
        ]
        connection.execute(_ADD_TO_PLAYER, added)
        if rated:
            seated = (
                select(Player.version_id).filter_by(match_id=match.id).order_by(Player.position)
            )
            table = zip(connection.scalars(seated), sums.values(), strict=True)
            pools.add_luck(session, match.pool_id, len(own), dict(table))
        stored += len(own)
        touched[match.tournament_id] = match.needs_luck
    if rows:
        connection.execute(insert(Luck), rows)
    _outdate(session, touched)
    return stored


def _add_up(
    part: Part, found: Sequence[Measured]
) -> tuple[dict[int, tuple[int, int]], list[dict[str, Any]]]:
    """Each position's sums of luck and of squares, and a row for each game."""
    sums, rows = dict.fromkeys(part.players, (0, 0)), []
    for number, (game, measured) in enumerate(
        zip(part.games, found, strict=False), part.match.measured + 1
    ):
        if measured is None or sorted(measured[0]) != sorted(part.players.values()):
            continue
        rows.append(
            {"match_id": part.match.id, "number": number, "method": METHOD, "seats": measured[1]}
        )
        # At a person's table, one version may fill several positions.
        positions = sorted(part.players, key=part.players.__getitem__)
        for at, (bot, luck) in zip(positions, sorted(zip(*measured, strict=True)), strict=True):
            sums[at] = sums[at][0] + luck, sums[at][1] + square(bot == game.winner, luck)
    return sums, rows


def _outdate(session: Session, needs_luck: dict[int, bool]) -> None:
    """By tournament. For one that waits for its luck, this is progress."""
    waiting = [key for key, needs in needs_luck.items() if needs]
    waits = among(Tournament.id, waiting), Tournament.state == TournamentState.RUNNING
    session.execute(update(Tournament).where(*waits).values(progressed_at=database_time()))
    outdated = update(Standings).where(among(Standings.tournament_id, needs_luck))
    session.execute(outdated.values(new_luck=time.time_ns()))
