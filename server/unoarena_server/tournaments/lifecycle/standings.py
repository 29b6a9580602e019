"""Standings. They are worked out when results change and stored, so that reading is cheap."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from itertools import chain
from string import ascii_uppercase
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.messages import to_fields
from unoarena._core.states import TournamentState
from unoarena_server.ratings.intervals import cannot_tell_apart
from unoarena_server.store.database import Database
from unoarena_server.store.models import Standings, Tournament
from unoarena_server.tournaments import formats
from unoarena_server.tournaments.formats.draw import split_groups
from unoarena_server.tournaments.formats.swiss import swiss_records
from unoarena_server.tournaments.lifecycle import ladder_results, results
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.results import Results, Totals
from unoarena_server.tournaments.spec import TournamentSpec


@dataclass(frozen=True)
class Group:
    """One group of a stage, by its own games alone. Its rows do not count strikes."""

    name: str
    rows: list[records.Standing]
    through: set[tuple[str, int]]
    """The bots and versions that have gone on to the next stage."""


def read(session: Session, tournament: Tournament) -> tuple[records.Standing, ...]:
    """The overall rows, best first, and then each variant's."""
    stored = session.get(Standings, tournament.id)
    rows = [_from_stored(row) for row in (stored.rows if stored else ())]
    # These two are settled here, so that they hold for what any release stored.
    if len(variants := spec_of(tournament).variants) == 1:
        overall = [row for row in rows if not row.variant]
        rows = overall + [replace(row, variant=variants[0]) for row in overall]
    return tuple(_without_places(rows) if tournament.state == TournamentState.CANCELLED else rows)


def _from_stored(row: dict[str, Any]) -> records.Standing:
    fields = {**row, "received_at": datetime.fromisoformat(row["received_at"])}
    for name, kind in (("adjusted", records.AdjustedRate), ("adjusted_elo", records.AdjustedElo)):
        fields[name] = row.get(name) and kind(**row[name])
    return records.Standing(**fields)


def refresh(database: Database, tournament_id: int) -> None:
    with database.read() as session:
        tournament = session.get_one(Tournament, tournament_id)
        stored = select(Standings.revision, Standings.new_luck).filter_by(
            tournament_id=tournament_id
        )
        revision, new_luck = session.execute(stored).first() or (-1, 0)
        if revision == tournament.revision and not new_luck:
            return
        kept = read(session, tournament) if revision == tournament.revision else None
        spec = spec_of(tournament)
        if spec.is_ladder:
            members = ladder_results.members(session, tournament_id)
            games = ladder_results.load(session, tournament, members)
        else:
            found = results.load(session, tournament)
    rows = (
        ladder_results.work_out(spec, members, games) if spec.is_ladder else work_out(spec, found)
    )
    if kept and tournament.state == TournamentState.FINISHED and not spec.is_ladder:
        rows = _with_luck_of(rows, [r for r in kept if not r.variant or len(spec.variants) > 1])
    with database.write() as session:
        store(session, tournament_id, tournament.revision, rows)
        seen = update(Standings).filter_by(tournament_id=tournament_id, new_luck=new_luck)
        session.execute(seen.values(new_luck=0))


def _with_luck_of(
    fresh: list[records.Standing], kept: list[records.Standing]
) -> list[records.Standing]:
    """Measuring luck must not change the places that an earlier release gave, by its own rules."""
    adjusted = {(row.bot, row.version, row.variant): row.adjusted for row in fresh}
    return [replace(r, adjusted=adjusted.get((r.bot, r.version, r.variant))) for r in kept]


def store(session: Session, tournament: int, revision: int, rows: list[records.Standing]) -> None:
    stored = session.get(Standings, tournament) or Standings(tournament_id=tournament, revision=-1)
    if stored.revision <= revision:
        stored.revision = revision
        stored.rows = [{**to_fields(r), "received_at": r.received_at.isoformat()} for r in rows]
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
    rows = list(_table(found, spec, "", order, overall, groups, _swiss_points(spec, found)))
    # A lone variant's rows are the overall ones, and `read` supplies them.
    for variant in spec.variants if len(spec.variants) > 1 else ():
        totals = {each: found.totals[each, variant] for each in found.entrants}
        by_rate = sorted(order, key=lambda each: -_ranked_by(spec, totals[each])[0])
        rows += _table(found, spec, variant, by_rate, totals, groups, {})
    return _without_places(rows) if _all_stayed_away(found) else rows


def _without_places(rows: list[records.Standing]) -> list[records.Standing]:
    return [replace(row, place=0, too_close=False) for row in rows]


def _groups(spec: TournamentSpec, found: Results) -> dict[int, str]:
    grouped = [at for at in range(len(found.seeds)) if spec.stages[at].groups > 1]
    if not grouped:
        return {}
    groups = split_groups(found.stage(grouped[-1])[0], spec.stages[grouped[-1]].groups)
    names = group_names(len(groups))
    return {each.id: names[at] for at, group in enumerate(groups) for each in group}


def group_names(count: int) -> list[str]:
    if count <= len(ascii_uppercase):
        return list(ascii_uppercase[:count])
    return [str(number) for number in range(1, count + 1)]


def of_groups(session: Session, tournament: Tournament, stage: int, variant: str) -> list[Group]:
    """These are not stored. There are none until the stage begins."""
    if stage >= len(tournament.seeds):
        return []
    spec, found = spec_of(tournament), results.load(session, tournament, stage, variant)
    entrants, history = found.stage(stage)
    ranked = formats.rank(spec.stages[stage], entrants, history)
    later = set(chain.from_iterable(found.seeds[stage + 1 :]))
    yardsticks = [each for each in entrants if each.yardstick]
    totals = _totals_by_group(found, stage)
    placed = tournament.state != TournamentState.CANCELLED and not _all_stayed_away(found)
    names, groups = group_names(spec.stages[stage].groups), []
    for at, members in enumerate(split_groups(entrants, len(names))):
        own = replace(found, entrants={each.id: each for each in (*members, *yardsticks)})
        order = [each for each in ranked if each in own.entrants]
        scores = {each: totals[at, each] for each in own.entrants}
        rows = list(_table(own, spec, variant, order, scores, {}, {}))
        through = {
            (each.name.partition("@")[0], found.versions[each.id].number)
            for each in members
            if each.id in later
        }
        groups.append(Group(names[at], rows if placed else _without_places(rows), through))
    return groups


def _totals_by_group(found: Results, stage: int) -> dict[tuple[int, int], Totals]:
    """By group and entrant, since a yardstick plays in every group."""
    withdrawn = {key for key, each in found.entrants.items() if each.withdrawn}
    totals: dict[tuple[int, int], Totals] = defaultdict(Totals)
    for result in chain.from_iterable(found.stage(stage)[1]):
        for part in result.parts:
            counts = withdrawn.isdisjoint(part.pairing.entrants)
            for each, won, missed, unopposed in part.rows():
                if counts or each in withdrawn:
                    own = totals[part.pairing.group, each]
                    own.add(len(part.wins), won, part.games, missed, unopposed)
    for key, luck in found.group_luck.items():
        totals[key].luck = luck
    return totals


def _swiss_points(spec: TournamentSpec, found: Results) -> dict[int, Fraction]:
    swiss = [at for at in range(len(found.seeds)) if spec.stages[at].format == "swiss"]
    found_last = swiss_records(*found.stage(swiss[-1])) if swiss else {}
    return {each: record.points for each, record in found_last.items()}


def _all_stayed_away(found: Results) -> bool:
    results = (result for legs in found.histories.values() for leg in legs for result in leg)
    parts = [part for result in results if result.begun for part in result.parts]
    return bool(parts) and not any(part.games or any(part.unopposed) for part in parts)


def _ranked_by(spec: TournamentSpec, own: Totals) -> tuple[float, float, float]:
    """The rate, and where chance alone could have put it. The games that a bot missed are not."""
    if spec.ranks_without_luck and (adjusted := own.adjusted(spec.seats)):
        return adjusted.win_rate, adjusted.low, own.attendance * adjusted.high
    low, high = own.interval(spec.seats)
    return own.rate(spec.seats), own.attendance * low, own.attendance * high


def _table(
    found: Results,
    spec: TournamentSpec,
    variant: str,
    order: list[int],
    totals: dict[int, Totals],
    groups: dict[int, str],
    points: dict[int, Fraction],
) -> Iterator[records.Standing]:
    places = {each: place for place, each in enumerate(order, 1)}
    seats, ranked = spec.seats, {each: _ranked_by(spec, own) for each, own in totals.items()}
    shown = list(order)
    for each, entrant in found.entrants.items():
        if entrant.withdrawn:
            shown.append(each)
        elif entrant.yardstick:
            # It stands just above the best-placed bot that it outscores.
            below = (at for at, other in enumerate(shown) if ranked[other][0] < ranked[each][0])
            shown.insert(next(below, len(shown)), each)
    for each in sorted(shown, key=lambda each: found.entrants[each].withdrawn):
        entrant, version, own = found.entrants[each], found.versions[each], totals[each]
        place, (low, high) = places.get(each, 0), own.interval(seats)
        yield records.Standing(
            place=place,
            bot=entrant.name.partition("@")[0],
            version=version.number,
            variant=variant,
            games=own.played + own.missed,
            wins=own.wins,
            strikes=own.strikes,
            forfeits=own.forfeits,
            walkovers=own.missed,
            walkover_wins=own.unopposed,
            win_rate=own.rate(seats),
            # Missed games lower the rate, but tell nothing about how well the bot could do.
            low=own.attendance * low,
            high=high,
            too_close=place > 1
            and own.attendance > 0
            and cannot_tell_apart(ranked[order[place - 2]][1:], ranked[each][1:]),
            yardstick=entrant.yardstick,
            disqualified=entrant.withdrawn,
            fingerprint=version.fingerprint,
            received_at=version.received_at,
            hosted=version.hosted,
            stage_group=groups.get(each, ""),
            swiss_points=float(points.get(each, 0)),
            short_games=own.played - own.games[seats],
            adjusted=own.adjusted(seats),
        )
