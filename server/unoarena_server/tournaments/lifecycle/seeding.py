"""The order in which a tournament's entrants are seeded."""

from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena._core.elo import ANCHOR_ELO
from unoarena._core.states import UNFINISHED, TournamentState
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.store.lists import among
from unoarena_server.store.models import Pool, Rating, Tournament, TournamentKind
from unoarena_server.tournaments.lifecycle import lookup, standings
from unoarena_server.tournaments.lifecycle.entries import Entry
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.spec import TournamentSpec

LADDER_PATIENCE = timedelta(minutes=2)


def check(session: Session, spec: TournamentSpec) -> None:
    """A file may name a run that is still to come, and a series may name itself."""
    name = spec.stages[0].seeding_tournament
    if name is None or (spec.schedule and name.casefold() == spec.name.casefold()):
        return
    series = lookup.lookup(session, name.partition("/")[0])
    if series is None or series.kind != TournamentKind.SERIES:
        try:
            lookup.find(session, name)
        except NotFoundError as error:
            raise InvalidInputError(f"seeding: {error}") from None


def source(session: Session, tournament: Tournament) -> Tournament | None:
    """What gives the seeds once it is over. None if nothing does, or ever will."""
    name = spec_of(tournament).stages[0].seeding_tournament
    if name is None:
        return None
    found = lookup.lookup(session, name)
    if found and found.kind != TournamentKind.SERIES:
        return None if found is tournament else found
    if found:
        runs = select(Tournament).filter_by(series_id=found.id).order_by(Tournament.id.desc())
        runs = runs.where(
            Tournament.id != tournament.id, Tournament.state != TournamentState.CANCELLED
        )
        if latest := session.scalar(runs.limit(1)):
            return latest
    series = lookup.find(session, name.partition("/")[0])
    return series if series.state in UNFINISHED and series.id != tournament.series_id else None


def is_awaited(earlier: Tournament, waited: timedelta) -> bool:
    """A ladder has no end. It only gets a moment to place the last uploads."""
    if earlier.kind == TournamentKind.LADDER and earlier.started_at:
        placing = earlier.state == TournamentState.RUNNING and not earlier.played_out_at
        return placing and waited < LADDER_PATIENCE
    return earlier.state in UNFINISHED


def in_order(
    session: Session, spec: TournamentSpec, entries: list[Entry], earlier: Tournament | None
) -> list[Entry]:
    """By place in `earlier`, then by mean rating in the pools to be played, then as listed."""
    if spec.stages[0].seeding == "listed":
        return entries
    rated = select(Rating.version_id, func.avg(Rating.elo)).join(Pool).group_by(Rating.version_id)
    rated = rated.where(
        among(Rating.version_id, [entry.version.id for entry in entries]),
        among(Pool.variant, spec.variants),
        Pool.seats == spec.seats,
        Pool.scoring == spec.scoring,
    )
    elo = dict(session.execute(rated).all())
    rows = standings.read(session, earlier) if earlier else ()
    # Reversed, so that a bot with two versions there has the better one's place.
    places = {row.bot: row.place for row in reversed(rows) if row.place and not row.variant}
    return sorted(
        entries,
        key=lambda e: (places.get(e.bot.name, len(rows) + 1), -elo.get(e.version.id, ANCHOR_ELO)),
    )
