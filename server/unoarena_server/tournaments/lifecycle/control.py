"""Pausing, resuming and cancelling. Each is safe to repeat."""

from sqlalchemy import ColumnElement, update
from sqlalchemy.orm import Session

from unoarena.errors import ConflictError
from unoarena_server.accounts import audit
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Match, Tournament
from unoarena_server.store.states import OPEN_MATCHES, UNFINISHED
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.timetable import next_run


def pause(session: Session, caller: Caller, tournament: Tournament) -> None:
    check_not_a_trial(tournament)
    if _move(tournament, "paused"):
        audit.record(session, caller, "pause", tournament.name)


def resume(session: Session, caller: Caller, tournament: Tournament) -> None:
    if not _move(tournament, "running" if tournament.started_at else "scheduled"):
        return
    spec = spec_of(tournament)
    if spec.schedule:
        tournament.due_at = next_run(spec.schedule, spec.timezone, utc_now())
    # The arena pauses a tournament whose match keeps failing, and says so in the note.
    if tournament.note.startswith("Paused"):
        tournament.note = ""
    tournament.waiting_for, tournament.progressed_at = "", utc_now()
    audit.record(session, caller, "resume", tournament.name)


def cancel(session: Session, caller: Caller, tournament: Tournament) -> None:
    check_not_a_trial(tournament)
    if tournament.state != "cancelled":
        call_off(session, tournament)
        audit.record(session, caller, "cancel", tournament.name)


def call_off(session: Session, tournament: Tournament, note: str = "") -> None:
    _move(tournament, "cancelled")
    tournament.finished_at = utc_now()
    tournament.note = note or tournament.note
    cancel_matches(session, Match.tournament_id == tournament.id)


def cancel_matches(session: Session, which: ColumnElement[bool]) -> None:
    # A worker's next commit fails, since it requires a running match.
    still_open = update(Match).where(which, Match.state.in_(OPEN_MATCHES))
    session.connection().execute(still_open.values(state="cancelled"))


def check_not_a_trial(tournament: Tournament) -> None:
    if tournament.kind == "trial":
        raise ConflictError(f"{tournament.name} is an upload's trial, which runs by itself.")


def _move(tournament: Tournament, state: str) -> bool:
    if tournament.state not in UNFINISHED:
        raise ConflictError(f"{tournament.name} is already {tournament.state}.")
    if tournament.state == state:
        return False
    tournament.state = state
    tournament.revision += 1
    return True
