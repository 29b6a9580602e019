"""Standings. They are worked out when results change and stored, so that reading is cheap."""

from collections.abc import Iterator
from datetime import datetime
from fractions import Fraction
from string import ascii_uppercase

from sqlalchemy.orm import Session

from unoarena import records
from unoarena_server.ratings.intervals import cannot_tell_apart, wilson
from unoarena_server.store.database import Database
from unoarena_server.store.models import Standings, Tournament
from unoarena_server.tournaments import formats
from unoarena_server.tournaments.formats.draw import split_groups
from unoarena_server.tournaments.formats.swiss import swiss_points
from unoarena_server.tournaments.lifecycle import results
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.results import Results, Totals
from unoarena_server.tournaments.spec import TournamentSpec


def read(session: Session, tournament: int) -> tuple[records.Standing, ...]:
    """The overall rows, best first, and then each variant's."""
    stored = session.get(Standings, tournament)
    return tuple(
        records.Standing(**{**row, "received_at": datetime.fromisoformat(row["received_at"])})
        for row in (stored.rows if stored else ())
    )


def refresh(database: Database, tournament_id: int) -> None:
    with database.read() as session:
        tournament = session.get_one(Tournament, tournament_id)
        found = results.load(session, tournament)
    rows = work_out(spec_of(tournament), found)
    with database.write() as session:
        store(session, tournament_id, tournament.revision, rows)


def store(session: Session, tournament: int, revision: int, rows: list[records.Standing]) -> None:
    stored = session.get(Standings, tournament) or Standings(tournament_id=tournament, revision=-1)
    if stored.revision <= revision:
        stored.revision = revision
        stored.rows = [{**vars(row), "received_at": row.received_at.isoformat()} for row in rows]
        session.add(stored)


def work_out(spec: TournamentSpec, found: Results) -> list[records.Standing]:
    # Who came further stands higher; those who went out together keep that stage's order.
    stages = reversed(range(len(found.seeds)))
    ranked = (each for at in stages for each in formats.rank(spec.stages[at], *found.stage(at)))
    order = list(dict.fromkeys(ranked))
    overall = {
        each: sum((found.totals[each, variant] for variant in spec.variants), Totals())
        for each in found.entrants
    }
    groups = _groups(spec, found)
    rows = list(_table(found, "", order, overall, groups, _swiss_points(spec, found)))
    for variant in spec.variants:
        totals = {each: found.totals[each, variant] for each in found.entrants}
        by_rate = sorted(order, key=lambda each: -_rate(totals[each]))
        rows += _table(found, variant, by_rate, totals, groups, {})
    return rows


def _groups(spec: TournamentSpec, found: Results) -> dict[int, str]:
    grouped = [at for at in range(len(found.seeds)) if spec.stages[at].groups > 1]
    if not grouped:
        return {}
    groups = split_groups(found.stage(grouped[-1])[0], spec.stages[grouped[-1]].groups)
    labels = ascii_uppercase if len(groups) <= len(ascii_uppercase) else range(1, len(groups) + 1)
    return {each.id: str(labels[at]) for at, group in enumerate(groups) for each in group}


def _swiss_points(spec: TournamentSpec, found: Results) -> dict[int, Fraction]:
    swiss = [at for at in range(len(found.seeds)) if spec.stages[at].format == "swiss"]
    return swiss_points(*found.stage(swiss[-1]))[0] if swiss else {}


def _rate(totals: Totals) -> float:
    return totals.wins / max(1, totals.games)


def _table(
    found: Results,
    variant: str,
    order: list[int],
    totals: dict[int, Totals],
    groups: dict[int, str],
    points: dict[int, Fraction],
) -> Iterator[records.Standing]:
    places = {each: place for place, each in enumerate(order, 1)}
    shown = list(order)
    for each, entrant in found.entrants.items():
        if entrant.withdrawn:
            shown.append(each)
        elif entrant.yardstick:
            # It stands just above the best-placed bot that it outscores.
            below = (
                at for at, other in enumerate(shown) if _rate(totals[other]) < _rate(totals[each])
            )
            shown.insert(next(below, len(shown)), each)
    for each in sorted(shown, key=lambda each: found.entrants[each].withdrawn):
        entrant, version, own = found.entrants[each], found.versions[each], totals[each]
        place = places.get(each, 0)
        above = totals[order[place - 2]] if place > 1 else None
        low, high = wilson(own.wins, own.games)
        yield records.Standing(
            place=place,
            bot=entrant.name.partition("@")[0],
            version=version.number,
            variant=variant,
            games=own.games,
            wins=own.wins,
            strikes=own.strikes,
            forfeits=own.forfeits,
            walkovers=own.walkovers,
            walkover_wins=own.walkover_wins,
            win_rate=_rate(own),
            low=low,
            high=high,
            too_close=bool(
                above and cannot_tell_apart(above.wins, above.games, own.wins, own.games)
            ),
            yardstick=entrant.yardstick,
            disqualified=entrant.withdrawn,
            fingerprint=version.fingerprint,
            received_at=version.received_at,
            hosted=version.hosted,
            stage_group=groups.get(each, ""),
            swiss_points=float(points.get(each, 0)),
        )
