"""Moving a running tournament on: its next leg, its next stage, its end."""

import logging
import zlib

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from unoarena.errors import UnoArenaError
from unoarena_server.ratings import refit
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import Leg, Match, Tournament
from unoarena_server.tournaments import control, lookup, ranking, results, standings, trials
from unoarena_server.tournaments.lookup import OPEN_MATCHES, spec_of
from unoarena_server.tournaments.model import TournamentSpec
from unoarena_server.tournaments.queueing import queue_matches
from unoarena_server.tournaments.results import Results
from unoarena_server.tournaments.tables import Table
from unoarena_workers import formats

log = logging.getLogger(__name__)

# Other writers wait while matches are inserted, so a large leg goes in a part at a time.
_TABLES_AT_ONCE = 1000


def advance(database: Database, tournament_id: int) -> bool:
    """Return whether there is more to do at once."""
    with database.read() as session:
        tournament = session.get_one(Tournament, tournament_id)
        if tournament.state != "running":
            return False
        leg = lookup.latest_leg(session, tournament_id)
        fault = trials.fault(session, tournament) if tournament.kind == "trial" else None
        unqueued = leg is not None and leg.unqueued > 0
        still_open = exists().where(
            Match.tournament_id == tournament_id, Match.state.in_(OPEN_MATCHES)
        )
        if not (fault or unqueued) and session.scalar(select(still_open)):
            return False
        found = None if fault or unqueued else results.load(session, tournament)
        pools = (
            set(
                session.scalars(
                    select(Match.pool_id).filter_by(tournament_id=tournament_id).distinct()
                )
            )
            if found
            else set()
        )

    if found is None:
        with database.write() as session:
            tournament = session.get_one(Tournament, tournament_id)
            if fault:
                trials.fail(session, tournament, fault)
                return False
            return _queue_part(session, tournament)

    # Pairing and fitting can take seconds, so they are done outside a writer's turn, and what
    # they give is stored only if nothing has changed meanwhile.
    spec, revision = spec_of(tournament), tournament.revision
    try:
        tables = _next_tables(spec, found, zlib.crc32(tournament.name.encode()))
    except UnoArenaError as error:
        with database.write() as session:
            tournament = session.get_one(Tournament, tournament_id)
            control.call_off(session, tournament, f"It could not be paired. {error}")
        return False
    if tables is None:
        refit.refit(database, pools, settled=True)
    rows = standings.work_out(spec, found)
    with database.write() as session:
        tournament = session.get_one(Tournament, tournament_id)
        if tournament.revision != revision:
            return True
        tournament.revision += 1
        tournament.seeds, tournament.stage = found.seeds, len(found.seeds) - 1
        standings.store(session, tournament_id, tournament.revision, rows)
        if tables is None:
            _finish(session, tournament)
            return False
        session.add(
            Leg(
                tournament_id=tournament_id,
                stage=tournament.stage,
                number=len(found.stage(tournament.stage)[1]) + 1,
                tables=[[table.group, *table.entrants] for table in tables],
                unqueued=len(tables),
            )
        )
        return _queue_part(session, tournament)


def _next_tables(spec: TournamentSpec, found: Results, seed: int) -> list[Table] | None:
    """A stage that begins is added to `found.seeds`."""
    while True:
        index = len(found.seeds) - 1
        entrants, history = found.stage(index)
        tables = formats.pair(spec.stages[index], spec.seats, entrants, history, seed + index)
        if tables is not None or index + 1 == len(spec.stages):
            return tables
        through = ranking.advancing(spec.stages[index], entrants, history, spec.seats)
        if len(through) < 2:
            return None
        yardsticks = [each.id for each in found.entrants.values() if each.yardstick]
        found.seeds = [*found.seeds, through + yardsticks]


def _queue_part(session: Session, tournament: Tournament) -> bool:
    leg = lookup.latest_leg(session, tournament.id)
    if leg is None or not leg.unqueued or tournament.state != "running":
        return False
    start = len(leg.tables) - leg.unqueued
    part = leg.tables[start : start + _TABLES_AT_ONCE]
    variants = spec_of(tournament).variants
    matches = [(at, table[1:], v) for at, table in enumerate(part, start) for v in variants]
    queue_matches(session, tournament, leg, matches)
    leg.unqueued -= len(part)
    tournament.progressed_at = utc_now()
    return leg.unqueued > 0


def _finish(session: Session, tournament: Tournament) -> None:
    tournament.state, tournament.finished_at = "finished", utc_now()
    tournament.planned_games = tournament.games + tournament.walkovers
    tournament.waiting_for = ""
    if tournament.kind == "trial":
        trials.pass_(session, tournament)
    else:
        log.info(
            "Finished after %d games.", tournament.games, extra={"tournament": tournament.name}
        )
