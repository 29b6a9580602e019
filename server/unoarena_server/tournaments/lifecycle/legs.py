"""Moving a running tournament on: its next leg, its next stage, its end."""

import logging
import zlib
from datetime import timedelta
from enum import Enum, auto

from sqlalchemy.orm import Session

from unoarena._core.states import TournamentState
from unoarena.errors import UnoArenaError
from unoarena_server.store.clock import database_now
from unoarena_server.store.database import Database
from unoarena_server.store.models import Leg, Tournament, TournamentKind
from unoarena_server.store.reasons import Stop, StopReason
from unoarena_server.tournaments import formats
from unoarena_server.tournaments.formats.pairings import Pairing
from unoarena_server.tournaments.lifecycle import (
    control,
    due,
    ladders,
    lookup,
    results,
    standings,
    trials,
)
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.queueing import MATCHES_AT_ONCE, Fixture, queue_matches
from unoarena_server.tournaments.lifecycle.results import Results
from unoarena_server.tournaments.spec import TournamentSpec

log = logging.getLogger(__name__)

# A tournament ends with its ratings fitted, unless that is slow or fails.
RATINGS_PATIENCE = timedelta(seconds=10)


class Next(Enum):
    """What should follow a step at once."""

    NOTHING = auto()
    ADVANCE = auto()
    RATE = auto()
    """Its games are over. Fit its pools, and then advance it as `rated`."""


def advance(database: Database, tournament_id: int, *, rated: bool = False) -> Next:
    with database.read() as session:
        tournament = session.get_one(Tournament, tournament_id)
        if tournament.state != TournamentState.RUNNING:
            return Next.NOTHING
        fault = (
            trials.fault(session, tournament) if tournament.kind == TournamentKind.TRIAL else None
        )
        leg = lookup.latest_leg(session, tournament_id)
        tables = leg.tables if leg and leg.unqueued else None
        playing = due.has_open_matches(session, tournament_id)
        playing = playing or due.awaits_luck(session, tournament_id)
        if not rated and (since := tournament.played_out_at):
            rated = abs(database_now(session) - since) > RATINGS_PATIENCE
    if tournament.kind == TournamentKind.LADDER:
        ladders.advance(database, tournament_id)
        return Next.NOTHING
    if fault:
        with database.write() as session:
            trials.fail(session, session.get_one(Tournament, tournament_id), fault)
        return Next.NOTHING
    if leg and tables:
        with database.write() as session:
            # A bot that was admitted meanwhile has added tables.
            if session.get_one(Tournament, tournament_id).seeds != tournament.seeds:
                return Next.ADVANCE
            return _queue_part(session, session.get_one(Leg, leg.id), tables)
    if playing:
        return Next.NOTHING
    if tournament.kind == TournamentKind.SITTING:
        with database.write() as session:
            _end_sitting(session, session.get_one(Tournament, tournament_id))
        return Next.NOTHING
    if tournament.played_out_at and not rated:
        return Next.RATE
    return _pair_or_finish(database, tournament_id, tournament.revision, rated)


def _pair_or_finish(database: Database, tournament_id: int, revision: int, rated: bool) -> Next:
    """Pairing can take seconds, so it is done outside a writer's turn.

    What it gives is stored only if the tournament is still at `revision`.
    """
    with database.read() as session:
        tournament = session.get_one(Tournament, tournament_id)
        found = results.load(session, tournament)
    spec, tables, trouble = spec_of(tournament), None, None
    try:
        tables = _next_tables(spec, found, pairing_seed(tournament))
    except UnoArenaError as error:
        trouble = Stop(StopReason.COULD_NOT_PAIR, detail=str(error))
    rows = standings.work_out(spec, found)
    stored = [[table.group, *table.entrants] for table in tables or ()]
    with database.write() as session:
        tournament = session.get_one(Tournament, tournament_id)
        if tournament.revision != revision:
            return Next.ADVANCE
        tournament.revision += 1
        tournament.seeds, tournament.stage = found.seeds, len(found.seeds) - 1
        standings.store(session, tournament_id, tournament.revision, rows)
        tournament.played_out_at = None
        if trouble:
            control.call_off(session, tournament, trouble)
        elif not stored and not rated:
            tournament.played_out_at = database_now(session)
            return Next.RATE
        elif not stored:
            _finish(session, tournament)
        else:
            number = len(found.stage(tournament.stage)[1]) + 1
            leg = Leg(tournament_id=tournament_id, stage=tournament.stage, number=number)
            leg.tables, leg.unqueued = stored, len(stored)
            session.add(leg)
            session.flush()
            return _queue_part(session, leg, stored)
        return Next.NOTHING


def pairing_seed(tournament: Tournament) -> int:
    return zlib.crc32(tournament.name.encode())


def _next_tables(spec: TournamentSpec, found: Results, seed: int) -> list[Pairing] | None:
    """A stage that begins is added to `found.seeds`."""
    while True:
        index = len(found.seeds) - 1
        entrants, history = found.stage(index)
        tables = formats.pair(spec.stages[index], spec.seats, entrants, history, seed + index)
        if tables is not None or index + 1 == len(spec.stages):
            return tables
        through = formats.advancing(spec.stages[index], entrants, history, spec.seats)
        if len(through) < 2:
            return None
        yardsticks = [each.id for each in found.entrants.values() if each.yardstick]
        found.seeds = [*found.seeds, through + yardsticks]


def _queue_part(session: Session, leg: Leg, tables: list[list[int]]) -> Next:
    """`tables` are the leg's. They may be many, so the caller reads them before its turn."""
    tournament = session.get_one(Tournament, leg.tournament_id)
    if not leg.unqueued or tournament.state != TournamentState.RUNNING:
        return Next.NOTHING
    spec = spec_of(tournament)
    variants, games = spec.variants, spec.stages[leg.stage].games
    start = len(tables) - leg.unqueued
    part = tables[start : start + MATCHES_AT_ONCE // len(variants)]
    fixtures = [
        Fixture(at, table[1:], variant, games)
        for at, table in enumerate(part, start)
        for variant in variants
    ]
    queue_matches(session, tournament, leg.id, fixtures)
    leg.unqueued -= len(part)
    tournament.progressed_at = database_now(session)
    return Next.ADVANCE if leg.unqueued else Next.NOTHING


def _end_sitting(session: Session, sitting: Tournament) -> None:
    """It has no standings and no ratings to wait for."""
    if sitting.state == TournamentState.RUNNING:
        _finish(session, sitting)


def _finish(session: Session, tournament: Tournament) -> None:
    tournament.state, tournament.finished_at = TournamentState.FINISHED, database_now(session)
    tournament.planned_games = tournament.games + tournament.walkovers
    tournament.wait = None
    if tournament.kind == TournamentKind.TRIAL:
        trials.pass_(session, tournament)
    elif tournament.kind == TournamentKind.TOURNAMENT:
        log.info(
            "Finished after %d games.", tournament.games, extra={"tournament": tournament.name}
        )
