"""Bots that do not show up: how long they have kept a match waiting, and the walkovers after."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from unoarena._core.states import MatchState, TournamentState
from unoarena_server.runtime import processes
from unoarena_server.store.clock import database_now
from unoarena_server.store.database import Database
from unoarena_server.store.lists import among
from unoarena_server.store.models import Bot, Entrant, Match, Player, Tournament, Version
from unoarena_server.store.reasons import Wait, WaitReason
from unoarena_server.tournaments.lifecycle.lookup import latest_leg, spec_of
from unoarena_server.tournaments.lifecycle.queueing import play_on_after_walkovers

log = logging.getLogger(__name__)

# A longer gap between two checks is the arena's own downtime.
_MOST_SECONDS_AT_ONCE = 3.0
# Other writers wait while matches are ended, so many are settled a part at a time.
_MATCHES_AT_ONCE = 2000


@dataclass
class _Attendance:
    awaited: dict[int, str] = field(default_factory=dict)
    """The names of the entrants that are not connected, and have a match queued."""
    house: list[str] = field(default_factory=list)
    """House bots that are missing in the same way. They are never blamed."""
    excused: list[int] = field(default_factory=list)
    """Entrants that were awaited, and are no longer."""

    @property
    def wait(self) -> Wait | None:
        if self.awaited:
            return Wait(WaitReason.ABSENT_BOTS, sorted(self.awaited.values()))
        return Wait(WaitReason.HOUSE_BOTS, sorted(self.house)) if self.house else None


def settle(database: Database, tournament_id: int) -> tuple[int, bool]:
    """Return how many games became walkovers, and whether there is more to do at once.

    Absence is counted from one call to the next, so call it about once a second. It takes no
    writer's turn while every bot is there.
    """
    with database.read() as session:
        tournament = session.get_one(Tournament, tournament_id)
        if tournament.state != TournamentState.RUNNING:
            return 0, False
        found = _take_attendance(session, tournament_id)
        steady = bool(found.awaited) and processes.arbiters_are_steady(session)
    wait = found.wait
    if not (found.awaited or found.excused or tournament.attended_at or wait != tournament.wait):
        return 0, False
    with database.write() as session:
        overdue = _count_absence(session, tournament_id, found, steady)
    if not overdue:
        return 0, False
    with database.read() as session:
        matches, more = _forfeited(session, overdue, found.awaited.keys() - overdue)
    if not matches:
        return 0, False
    with database.write() as session:
        games, blamed = _walk_over(session, tournament_id, matches, overdue)
    with database.read() as session:
        done = select(Entrant.id).where(among(Entrant.id, blamed), ~_has_queued_match())
        for entrant in session.scalars(done):
            about = {"tournament": tournament.name, "bot": found.awaited[entrant]}
            log.info("The bot did not show up, and its matches are walkovers.", extra=about)
    return games, more


def _is_queued() -> ColumnElement[bool]:
    """Of a player's match. A join would let the planner go through all the queued matches."""
    state = select(Match.state).where(Match.id == Player.match_id).scalar_subquery()
    return state == MatchState.QUEUED


def _has_queued_match() -> ColumnElement[bool]:
    # Matches are played in order, so the search is shortest from the end.
    queued = select(Player.match_id).where(Player.entrant_id == Entrant.id, _is_queued())
    return queued.order_by(Player.match_id.desc()).limit(1).scalar_subquery().is_not(None)


def _take_attendance(session: Session, tournament: int) -> _Attendance:
    connected = processes.presence(session)
    away = select(Entrant.id, Bot.name, Version.number, Bot.owner_id, _has_queued_match())
    away = away.select_from(Entrant).join(Version).join(Bot)
    away = away.where(
        Entrant.tournament_id == tournament, ~Version.hosted, ~among(Version.id, connected)
    )
    leg = latest_leg(session, tournament)
    found, still_away = _Attendance(), set()
    for entrant, bot, number, owner, needed in session.connection().execute(away):
        # While a leg is queued in parts, a bot's time does not start again between two of them.
        if needed or (leg and leg.unqueued):
            still_away.add(entrant)
        if needed and owner is None:
            found.house.append(bot)
        elif needed:
            found.awaited[entrant] = f"{bot}@{number}"
    counted = select(Entrant.id).filter_by(tournament_id=tournament)
    counted = counted.where(Entrant.absent_seconds > 0)
    found.excused = [each for each in session.scalars(counted) if each not in still_away]
    return found


def _count_absence(
    session: Session, tournament_id: int, found: _Attendance, steady: bool
) -> set[int]:
    """Return the entrants whose time is up. Time counts only while the arbiters are `steady`."""
    tournament = session.get_one(Tournament, tournament_id)
    if tournament.state != TournamentState.RUNNING:
        return set()
    now = database_now(session)
    passed = (now - (tournament.attended_at or now)).total_seconds()
    tournament.attended_at, tournament.wait = now if found.awaited else None, found.wait
    connection = session.connection()
    connection.execute(
        update(Entrant).where(among(Entrant.id, found.excused)).values(absent_seconds=0.0)
    )
    if not steady:
        return set()
    longer = Entrant.absent_seconds + min(max(passed, 0.0), _MOST_SECONDS_AT_ONCE)
    count = update(Entrant).where(among(Entrant.id, found.awaited)).values(absent_seconds=longer)
    show_up_time = spec_of(tournament).show_up_time
    rows = connection.execute(count.returning(Entrant.id, Entrant.absent_seconds))
    return {entrant for entrant, seconds in rows if seconds >= show_up_time}


def _forfeited(
    session: Session, overdue: Collection[int], due: Collection[int]
) -> tuple[set[int], bool]:
    """Some queued matches of the `overdue`, and whether there may be more.

    A match with a bot that is still `due` waits: that one may yet come and play.
    """
    theirs = select(Player.match_id).where(among(Player.entrant_id, overdue), _is_queued())
    if due:
        other = aliased(Player)
        # Adding 0 hides an index, through which each match would look up every one of `due`.
        undecided = other.match_id == Player.match_id, among(other.entrant_id + 0, due)
        theirs = theirs.where(~exists().where(*undecided))
    matches = session.scalars(theirs.limit(_MATCHES_AT_ONCE)).all()
    return set(matches), len(matches) == _MATCHES_AT_ONCE


def _walk_over(
    session: Session, tournament_id: int, matches: Collection[int], overdue: Collection[int]
) -> tuple[int, set[int]]:
    """End those of `matches` that are still queued. Return the games, and who is to blame."""
    tournament = session.get_one(Tournament, tournament_id)
    # Since they were chosen, an organiser may have paused it, or given a bot its time afresh.
    least = select(func.min(Entrant.absent_seconds)).where(among(Entrant.id, overdue))
    time_is_up = (session.scalar(least) or 0.0) >= spec_of(tournament).show_up_time
    if tournament.state != TournamentState.RUNNING or not time_is_up:
        return 0, set()
    connection = session.connection()
    ending = update(Match).filter_by(state=MatchState.QUEUED, tournament_id=tournament_id)
    ending = ending.where(among(Match.id, matches)).values(
        state=MatchState.FINISHED, walkovers=Match.planned - Match.played
    )
    ended = dict(connection.execute(ending.returning(Match.id, Match.walkovers)).all())
    if not ended:
        return 0, set()
    blame = update(Player).where(
        among(Player.match_id, ended), among(Player.entrant_id + 0, overdue)
    )
    blamed = set(connection.scalars(blame.values(absent=True).returning(Player.entrant_id)))
    games = sum(ended.values())
    tournament.walkovers += games
    tournament.revision += 1
    tournament.progressed_at = database_now(session)
    play_on_after_walkovers(session, tournament_id, ended)
    return games, blamed
