"""Pausing, resuming and cancelling. Each is safe to repeat."""

import logging
from collections.abc import Iterable

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from unoarena._core.states import (
    OPEN_MATCHES,
    UNFINISHED,
    MatchState,
    TournamentState,
)
from unoarena.errors import ConflictError
from unoarena_server.accounts import audit
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.clock import database_now
from unoarena_server.store.ladders import wake_ladders
from unoarena_server.store.lists import among
from unoarena_server.store.models import Match, Player, Tournament, TournamentKind
from unoarena_server.store.reasons import Stop
from unoarena_server.tournaments.lifecycle import wording
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.timetable import next_run

log = logging.getLogger(__name__)


def pause(session: Session, caller: Caller, tournament: Tournament) -> None:
    check_steerable(tournament)
    if _move(tournament, TournamentState.PAUSED):
        audit.record(session, caller, "pause", tournament.name)


def pause_on_failure(tournament: Tournament, stop: Stop) -> None:
    """Work that keeps failing would otherwise be tried for ever. An organiser may resume it."""
    if tournament.state in UNFINISHED:
        _move(tournament, TournamentState.PAUSED)
        tournament.stop = stop
        about = {"match": stop.match} if stop.match else {}
        log.error("%s", wording.stopped(stop), extra={"tournament": tournament.name, **about})


def resume(session: Session, caller: Caller, tournament: Tournament) -> None:
    if not _move(
        tournament, TournamentState.RUNNING if tournament.started_at else TournamentState.SCHEDULED
    ):
        return
    spec = spec_of(tournament)
    if spec.schedule:
        tournament.due_at = next_run(spec.schedule, spec.timezone, database_now(session))
    tournament.wait = tournament.stop = None
    wake_ladders(session)
    tournament.progressed_at = database_now(session)
    audit.record(session, caller, "resume", tournament.name)


def cancel(session: Session, caller: Caller, tournament: Tournament) -> None:
    if tournament.kind != TournamentKind.SITTING:
        check_steerable(tournament)
    if tournament.state != TournamentState.CANCELLED:
        call_off(session, tournament)
        audit.record(session, caller, "cancel", tournament.name)


def call_off(session: Session, tournament: Tournament, stop: Stop | None = None) -> None:
    end(session, tournament, TournamentState.CANCELLED)
    tournament.stop = stop or tournament.stop


def end(session: Session, tournament: Tournament, state: TournamentState) -> None:
    _move(tournament, state)
    tournament.finished_at = database_now(session)
    cancel_matches(session, Match.tournament_id == tournament.id)


def matches_of(entrants: Iterable[int]) -> ColumnElement[bool]:
    own = select(Player.match_id).where(among(Player.entrant_id, list(entrants)))
    return Match.id.in_(own.correlate(None))


def cancel_matches(session: Session, which: ColumnElement[bool]) -> None:
    # A worker's next commit fails, since it requires a running match.
    still_open = update(Match).where(which, Match.state.in_(OPEN_MATCHES))
    session.connection().execute(still_open.values(state=MatchState.CANCELLED))


def check_steerable(tournament: Tournament) -> None:
    if tournament.kind == TournamentKind.TRIAL:
        raise ConflictError(f"{tournament.name} is an upload's trial, which runs by itself.")
    if tournament.kind == TournamentKind.SITTING:
        raise ConflictError(f"{tournament.name} is a person's game, which can only be cancelled.")


def _move(tournament: Tournament, state: TournamentState) -> bool:
    if tournament.state not in UNFINISHED:
        raise ConflictError(f"{tournament.name} is already {tournament.state}.")
    if tournament.state == state:
        return False
    tournament.state = state
    tournament.revision += 1
    return True
