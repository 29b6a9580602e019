"""Bots that do not show up: how long they have kept a match waiting, and the walkovers after."""

import logging
from datetime import datetime

from sqlalchemy import exists, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState, TournamentState
from unoarena_server.runtime import processes
from unoarena_server.store.models import Bot, Entrant, Match, Player, Tournament, Version
from unoarena_server.store.reasons import Wait, WaitReason
from unoarena_server.tournaments.lifecycle.lookup import spec_of

log = logging.getLogger(__name__)

# A longer gap between two checks is the arena's own downtime.
_MOST_SECONDS_AT_ONCE = 3.0
_WALKOVERS_AT_ONCE = 2000
_SLOW_SECONDS = 0.005


def check(session: Session, tournament_id: int, now: datetime) -> int:
    """Return how many games became walkovers."""
    tournament = session.get_one(Tournament, tournament_id)
    if tournament.state != TournamentState.RUNNING:
        return 0
    passed = (now - (tournament.attended_at or now)).total_seconds()
    tournament.attended_at = max(now, tournament.attended_at or now)
    steady = processes.arbiters_are_steady(session)
    connected = processes.presence(session)
    show_up_time = spec_of(tournament).show_up_time
    entered = select(Entrant, Version, Bot).select_from(Entrant).join(Version).join(Bot)
    rows = session.execute(entered.where(Entrant.tournament_id == tournament_id)).all()

    awaited, house, overdue = {}, [], set()
    for entrant, version, bot in rows:
        if version.hosted or version.id in connected or not _has_queued_match(session, entrant.id):
            entrant.absent_seconds = 0.0
        elif bot.owner_id is None:
            house.append(bot.name)
        else:
            awaited[entrant.id] = f"{bot.name}@{version.number}"
            if steady:
                entrant.absent_seconds += min(max(passed, 0.0), _MOST_SECONDS_AT_ONCE)
                if entrant.absent_seconds >= show_up_time:
                    overdue.add(entrant.id)

    problem = processes.sandbox_problem(session)
    if awaited:
        tournament.wait = Wait(WaitReason.ABSENT_BOTS, sorted(awaited.values()))
    elif house:
        tournament.wait = Wait(WaitReason.HOUSE_BOTS, house)
    elif problem and any(version.hosted for _, version, _ in rows):
        tournament.wait = Wait(WaitReason.SANDBOX, detail=problem)
    else:
        tournament.wait = _slowest(session, tournament_id)
    if not overdue:
        return 0
    games = _walk_over(session, tournament, overdue, awaited.keys() - overdue)
    for entrant_id in overdue if games else ():
        about = {"tournament": tournament.name, "bot": awaited[entrant_id]}
        log.info("The bot did not show up, and its matches are walkovers.", extra=about)
    tournament.walkovers += games
    tournament.revision += 1
    tournament.progressed_at = now
    return games


def _has_queued_match(session: Session, entrant: int) -> bool:
    state = select(Match.state).where(Match.id == Player.match_id).scalar_subquery()
    return bool(
        session.scalar(
            select(exists().where(Player.entrant_id == entrant, state == MatchState.QUEUED))
        )
    )


def _walk_over(session: Session, tournament: Tournament, overdue: set[int], due: set[int]) -> int:
    """A match with a bot that is still `due` waits: that one may yet come and take the win."""
    theirs = select(Player.match_id).where(Player.entrant_id.in_(overdue))
    undecided = select(Player.match_id).where(Player.entrant_id.in_(due))
    query = select(Match.id, Match.planned - Match.played).filter_by(state=MatchState.QUEUED)
    query = query.where(Match.tournament_id == tournament.id, Match.id.in_(theirs))
    rows = session.execute(query.where(Match.id.not_in(undecided)).limit(_WALKOVERS_AT_ONCE)).all()
    matches = [match for match, _ in rows]
    ending = update(Match).where(Match.id.in_(matches))
    session.connection().execute(
        ending.values(state=MatchState.FINISHED, walkovers=Match.planned - Match.played)
    )
    blamed = update(Player).where(Player.match_id.in_(matches), Player.entrant_id.in_(overdue))
    session.connection().execute(blamed.values(absent=True))
    return sum(games for _, games in rows)


def _slowest(session: Session, tournament: int) -> Wait | None:
    pace = Version.seconds / Version.decisions
    playing = select(Bot.name, Version.number, pace).select_from(Match).join(Player).join(Version)
    playing = playing.join(Bot).where(
        Match.state == MatchState.RUNNING, Match.tournament_id == tournament
    )
    row = session.execute(
        playing.where(Version.decisions > 0).order_by(pace.desc()).limit(1)
    ).first()
    if row is None or row[2] < _SLOW_SECONDS:
        return None
    return Wait(WaitReason.SLOW_BOT, [f"{row[0]}@{row[1]}"], milliseconds=round(row[2] * 1000))
