"""What a tournament is waiting for, worked out when it is read."""

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from unoarena._core.states import UNFINISHED, MatchState, TournamentState
from unoarena_server.runtime import processes
from unoarena_server.store.models import Bot, Entrant, Match, Player, Tournament, Version
from unoarena_server.store.reasons import Wait, WaitReason

_SLOW_SECONDS = 0.005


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
    if tournament.wait or tournament.state != TournamentState.RUNNING:
        return tournament.wait
    return _sandbox(session, tournament.id) or _slowest(session, tournament.id)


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
    if row is None or row[2] < _SLOW_SECONDS:
        return None
    return Wait(WaitReason.SLOW_BOT, [f"{row[0]}@{row[1]}"], milliseconds=round(row[2] * 1000))
