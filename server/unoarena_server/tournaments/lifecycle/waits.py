"""What a tournament is waiting for, worked out when it is read."""

from collections import Counter
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from unoarena._core.states import UNFINISHED, LadderState, MatchState, TournamentState
from unoarena_server.runtime import processes, queues
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import (
    Bot,
    Entrant,
    Match,
    Player,
    Tournament,
    TournamentKind,
    Version,
)
from unoarena_server.store.reasons import Wait, WaitReason
from unoarena_server.tournaments.lifecycle.due import awaits_luck, has_open_matches, must_yield

SLOW_SECONDS = 0.005
"""What a decision takes, on average, for a bot to count as slow."""

# Shorter waits are the ordinary steps from one task to the next.
_NOTICEABLE = timedelta(seconds=3)
_MOST_LOOKED_AT = 20


class _Seat(NamedTuple):
    name: str
    version: int
    hosted: bool
    dials_in: bool
    needs: str
    match: int


def current_wait(session: Session, tournament: Tournament) -> Wait | None:
    if tournament.state == TournamentState.PAUSED:
        return Wait(WaitReason.RESUME)
    if tournament.state not in UNFINISHED:
        return None
    # Asked first: processes that cannot write their heartbeats look as if they had died.
    if outage := processes.outage(session):
        return Wait(WaitReason.DATABASE, [outage])
    for role in ("arbiter", "worker", "scheduler"):
        if not processes.alive(session, role):
            return Wait(WaitReason.PROCESS, [role])
    running = tournament.state == TournamentState.RUNNING
    resting = running and tournament.kind == TournamentKind.LADDER and tournament.played_out_at
    since = tournament.progressed_at if running else tournament.due_at
    if since and tournament.due_at and tournament.kind == TournamentKind.LADDER:
        since = max(since, tournament.due_at)
    stalled = since is not None and database_now(session) - since > _NOTICEABLE
    # Without upkeep, a stored reason may be long out of date.
    if stalled and not queues.is_attended(session, Queue.UPKEEP):
        return Wait(WaitReason.NO_WORKER, [Queue.UPKEEP])
    if resting:
        placing = (
            Entrant.tournament_id == tournament.id,
            Entrant.ladder_state == LadderState.PLACING,
        )
        lonely = session.scalar(select(exists().where(*placing, ~Entrant.disqualified)))
        return Wait(WaitReason.MORE_BOTS) if lonely else _sandbox(session, tournament.id)
    if running and must_yield(session, tournament):
        return Wait(WaitReason.OTHER_TOURNAMENTS)
    if (
        running
        and awaits_luck(session, tournament.id)
        and not has_open_matches(session, tournament.id)
    ):
        attended = queues.is_attended(session, Queue.RATINGS)
        return Wait(WaitReason.LUCK) if attended else Wait(WaitReason.NO_WORKER, [Queue.RATINGS])
    wait = tournament.wait
    if running and not wait:
        wait = _sandbox(session, tournament.id) or _slowest(session, tournament.id)
    return wait or (_hold_up(session, tournament) if stalled else None)


def _hold_up(session: Session, tournament: Tournament) -> Wait:
    """Why one that waits for nobody in particular has had no result for a while."""
    if tournament.played_out_at:
        return Wait(WaitReason.RATINGS)
    if playing := _seats(session, tournament.id, MatchState.RUNNING):
        connected = processes.presence(session)
        if away := {s.name for s in playing if s.dials_in and s.version not in connected}:
            return Wait(WaitReason.ABSENT_BOTS, sorted(away))
        # The bot that holds things up is in more of the matches that are left than its opponents.
        matches = Counter(seat.name for seat in playing)
        most = max(matches.values())
        return Wait(WaitReason.LONG_GAMES, [name for name in matches if matches[name] == most])
    if tournament.claim:
        return Wait(WaitReason.BUSY_BOTS)
    queue = Queue.UPKEEP
    if waiting := _seats(session, tournament.id, MatchState.QUEUED):
        queue = Queue.HOSTED if any(seat.hosted for seat in waiting) else Queue.PLAY
        if wait := _unready(Fleet.live(session), [seat for seat in waiting if seat.hosted]):
            return wait
    attended = queues.is_attended(session, queue)
    return Wait(WaitReason.FREE_WORKER if attended else WaitReason.NO_WORKER, [queue])


def _unready(fleet: Fleet, uploads: list[_Seat]) -> Wait | None:
    """Why the workers that host, if there are any, do not take these seats' matches."""
    building = fleet.building
    if names := sorted({seat.name for seat in uploads if seat.version in building}):
        return Wait(WaitReason.BUILD, names)
    for match in sorted({seat.match for seat in uploads}) if fleet.routes((), ()) else ():
        table = [seat for seat in uploads if seat.match == match]
        needs = sorted({name for seat in table for name in seat.needs.split()})
        if not fleet.routes(needs, ()):
            lacking = [name for name in needs if not fleet.routes([name], ())]
            return Wait(WaitReason.UNEQUIPPED, lacking or needs)
        if not fleet.routes(needs, [seat.version for seat in table]):
            failing = [seat for seat in table if not fleet.routes(needs, [seat.version])]
            return Wait(WaitReason.UNBUILDABLE, [seat.name for seat in failing or table])
    return None


def _seats(session: Session, tournament: int, state: MatchState) -> list[_Seat]:
    """Those of its first matches in this state."""
    first = select(Match.id).filter_by(state=state, tournament_id=tournament).order_by(Match.id)
    about = Version.number, Version.id, Version.hosted, Bot.owner_id, Version.needs
    seated = select(Bot.name, *about, Player.match_id).select_from(Player).join(Version).join(Bot)
    seated = seated.where(Player.match_id.in_(first.limit(_MOST_LOOKED_AT)))
    return sorted(
        _Seat(f"{bot}@{number}", version, hosted, bool(owner) and not hosted, needs or "", match)
        for bot, number, version, hosted, owner, needs, match in session.execute(seated)
    )


def _sandbox(session: Session, tournament: int) -> Wait | None:
    problem = processes.sandbox_problem(session)
    uploads = Entrant.tournament_id == tournament, Entrant.version_id == Version.id, Version.hosted
    if problem and session.scalar(select(exists().where(*uploads))):
        return Wait(WaitReason.SANDBOX, detail=problem)
    return None


def _slowest(session: Session, tournament: int) -> Wait | None:
    pace = Version.seconds / Version.decisions
    playing = select(Bot.name, Version.number, pace).select_from(Match).join(Player).join(Version)
    playing = playing.join(Bot).where(
        Match.state == MatchState.RUNNING, Match.tournament_id == tournament
    )
    row = session.execute(
        playing.where(Version.decisions > 0).order_by(pace.desc()).limit(1)
    ).first()
    if row is None or row[2] < SLOW_SECONDS:
        return None
    return Wait(WaitReason.SLOW_BOT, [f"{row[0]}@{row[1]}"], milliseconds=round(row[2] * 1000))
