"""Starting what is due: a series' next run, and a tournament's entrants and seeds."""

import logging
from dataclasses import replace
from datetime import datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from unoarena._core.states import UNFINISHED, TournamentState, VersionState
from unoarena._core.text import some
from unoarena.errors import UnoArenaError
from unoarena_server.store.models import Entrant, Tournament, TournamentKind
from unoarena_server.store.reasons import Stop, StopReason, Wait, WaitReason
from unoarena_server.tournaments.formats.size import plan_size
from unoarena_server.tournaments.lifecycle import control, ladders, seeding, wording
from unoarena_server.tournaments.lifecycle.entries import check_group, entries_of, note_teams
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.timetable import next_run

log = logging.getLogger(__name__)


def start_if_due(session: Session, tournament_id: int, now: datetime) -> int | None:
    """In a writer's turn, so that of several callers only the first finds it due.

    Returns the tournament that has started, which for a series is its new run.
    """
    tournament = session.get_one(Tournament, tournament_id)
    if (
        tournament.state != TournamentState.SCHEDULED
        or tournament.due_at is None
        or tournament.due_at > now
    ):
        return None
    if tournament.kind == TournamentKind.SERIES:
        return _add_run(session, tournament, now)
    try:
        _enter(session, tournament, now)
    except UnoArenaError as error:
        control.call_off(session, tournament, Stop(StopReason.COULD_NOT_START, detail=str(error)))
        log.warning("%s", wording.note(tournament), extra={"tournament": tournament.name})
    return tournament.id if tournament.started_at else None


def _add_run(session: Session, series: Tournament, now: datetime) -> int | None:
    unfinished = select(Tournament.name).filter_by(series_id=series.id)
    if earlier := session.scalar(unfinished.where(Tournament.state.in_(UNFINISHED))):
        series.wait = Wait(WaitReason.EARLIER_RUN, [earlier])
        return None
    spec = spec_of(series)
    series.runs += 1
    series.wait = None
    name = f"{series.name}/{series.runs}"
    run = Tournament(
        name=name,
        kind=TournamentKind.TOURNAMENT,
        state=TournamentState.SCHEDULED,
        series_id=series.id,
        due_at=now,
    )
    run.spec = replace(spec, name=name, schedule=None).to_json()
    # From now, not from when it was due, so that downtime leaves no backlog.
    series.due_at = next_run(spec.schedule or "", spec.timezone, now)
    session.add(run)
    session.flush()
    return start_if_due(session, run.id, now)


def _enter(session: Session, tournament: Tournament, now: datetime) -> None:
    spec = spec_of(tournament)
    if spec.is_ladder:
        ladders.start(session, tournament)
        _mark_started(tournament, now)
        return
    check_group(session, spec)
    entries = entries_of(session, tournament)
    on_trial = [
        entry.name for entry in entries.entered if entry.version.state == VersionState.TRIAL
    ]
    if on_trial and tournament.kind != TournamentKind.TRIAL:
        tournament.wait = Wait(WaitReason.TRIALS, on_trial)
        return
    wanted, earlier = spec.stages[0].seeding_tournament, seeding.source(session, tournament)
    if wanted and earlier and seeding.is_awaited(earlier, now - (tournament.due_at or now)):
        tournament.wait = Wait(WaitReason.SEEDS, [wanted])
        return
    tournament.planned_games = plan_size(spec, entries.competitors, entries.yardsticks).games

    session.execute(delete(Entrant).filter_by(tournament_id=tournament.id))
    rows = [
        Entrant(
            tournament_id=tournament.id,
            bot_id=e.bot.id,
            version_id=e.version.id,
            yardstick=e.yardstick,
        )
        for e in seeding.in_order(session, spec, entries.entered, earlier)
    ]
    session.add_all(rows)
    session.flush()
    tournament.seeds = [[row.id for row in rows]]
    note_teams(session, tournament)
    _mark_started(tournament, now)
    notes = []
    if entries.left_out:
        notes.append(f"Left out, with no version that may play: {some(entries.left_out, 50)}.")
    if wanted and not (
        earlier and earlier.started_at and earlier.state != TournamentState.CANCELLED
    ):
        notes.append(f"Seeded by rating, since {wanted} has no standings.")
    tournament.note = " ".join(notes)
    if tournament.kind == TournamentKind.TOURNAMENT:
        log.info("Started with %d bots.", len(rows), extra={"tournament": tournament.name})


def _mark_started(tournament: Tournament, now: datetime) -> None:
    tournament.state, tournament.wait = TournamentState.RUNNING, None
    tournament.started_at = tournament.progressed_at = now
    tournament.revision += 1
