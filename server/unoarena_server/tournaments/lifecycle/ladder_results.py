"""A ladder's results among the versions that are on it now, and its standings."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.elo import ANCHOR
from unoarena._core.states import OPEN_MATCHES
from unoarena_server.ratings import pools
from unoarena_server.ratings.intervals import cannot_tell_apart
from unoarena_server.store.lists import among
from unoarena_server.store.models import (
    IS_ENTERED,
    Bot,
    Entrant,
    Match,
    Player,
    Pool,
    Tournament,
    Version,
)
from unoarena_server.tournaments.formats.ladder import Planned
from unoarena_server.tournaments.formats.ladder_ratings import Field, Table, games_worth
from unoarena_server.tournaments.lifecycle.lookup import spec_of
from unoarena_server.tournaments.lifecycle.results import Totals
from unoarena_server.tournaments.spec import TournamentSpec

# A version that has lost every game has next to no information, and an endless interval.
_WIDEST = 800.0


@dataclass(frozen=True)
class Member:
    entrant: Entrant
    bot: Bot
    version: Version


@dataclass
class PoolResults:
    wins: dict[Table, list[int]] = field(default_factory=dict)
    luck: dict[Table, list[list[int]]] = field(default_factory=dict)
    """For each entrant of a table: its measured games, its luck and its squares."""
    needed_luck: dict[Table, list[list[int]]] = field(default_factory=dict)
    """The same, in only the matches that were planned to have their luck taken out."""
    totals: dict[int, Totals] = field(default_factory=lambda: defaultdict(Totals))
    under_way: list[Planned] = field(default_factory=list)
    """What is left of the open matches, and all of those whose luck is awaited."""


def members(session: Session, ladder: int) -> dict[int, Member]:
    """By entrant, oldest first."""
    query = select(Entrant, Bot, Version).select_from(Entrant).join(Version).join(Bot)
    query = query.where(Entrant.tournament_id == ladder, IS_ENTERED).order_by(Entrant.id)
    return {row[0].id: Member(*row) for row in session.execute(query)}


def load(session: Session, ladder: Tournament, found: dict[int, Member]) -> dict[str, PoolResults]:
    """By variant. A match with a replaced version still counts in the pool, but not here."""
    counted = {*found, *_last_of_those_gone(session, ladder.id, found)}
    spec = spec_of(ladder)
    kind = pools.of_kind(spec.seats, spec.scoring, spec.target)
    variants = dict(session.execute(select(Pool.id, Pool.variant).filter_by(**kind)).all())
    results = {variant: PoolResults() for variant in spec.variants}
    played_for = select(Player.match_id).where(
        among(Player.entrant_id, counted), Player.position == 0
    )
    query = select(
        *(Match.id, Match.pool_id, Match.played, Match.planned, Match.state.in_(OPEN_MATCHES)),
        *(Match.measured, Match.needs_luck),
        *(Player.entrant_id, Player.wins, Player.strikes, Player.forfeits),
        *(Player.luck, Player.squares),
    ).join(Player)
    query = query.where(Match.id.in_(played_for.correlate(None)), Match.counted)
    rows = session.connection().execute(query.order_by(Match.id, Player.position)).all()
    for (_, pool, played, planned, is_open, measured, needs_luck), group in groupby(
        rows, lambda row: row[:7]
    ):
        players = [row[7:] for row in group]
        ids = tuple(player[0] for player in players)
        own = results.get(variants.get(pool, ""))
        if own is None or not counted.issuperset(ids):
            continue
        for entrant, won, strikes, forfeits, luck, squares in players:
            totals = own.totals[entrant]
            totals.add(spec.seats, won, played, 0, 0)
            totals.luck.add(spec.seats, played, won, measured, luck, squares)
            totals.strikes += strikes
            totals.forfeits += forfeits
        if needs_luck and (is_open or measured < played):
            worth = (planned if is_open else played) * games_worth(spec.seats)
            own.under_way.append((ids, round(worth)))
            continue
        if is_open:
            own.under_way.append((ids, planned - played))
        table = tuple(sorted(ids))
        wins = own.wins.setdefault(table, [0] * len(ids))
        for at, (_, won, _, _, luck, squares) in enumerate(sorted(players)):
            wins[at] += won
            if measured:
                _add_luck(own.luck, table, at, measured, luck, squares)
            if measured and needs_luck:
                _add_luck(own.needed_luck, table, at, measured, luck, squares)
    return results


def _add_luck(sums: dict[Table, list[list[int]]], table: Table, at: int, *more: int) -> None:
    rows = sums.setdefault(table, [[0, 0, 0] for _ in table])
    rows[at] = [was + new for was, new in zip(rows[at], more, strict=True)]


def _last_of_those_gone(session: Session, ladder: int, found: dict[int, Member]) -> list[int]:
    """Nothing replaces a bot that has left, so the others keep their games against it."""
    gone = ~among(Entrant.bot_id, [each.bot.id for each in found.values()])
    last = select(func.max(Entrant.id)).where(Entrant.tournament_id == ladder, gone)
    return list(session.scalars(last.group_by(Entrant.bot_id)))


def rate(
    spec: TournamentSpec, found: dict[int, Member], results: PoolResults, *, all_luck: bool = False
) -> Field:
    """Its places take out only the luck that it planned to, so they do not move while it rests."""
    # NumPy is loaded only by a process that fits.
    from unoarena_server.ratings.adjusting import by_table

    anchor = next((key for key, each in found.items() if each.bot.name == ANCHOR), None)
    wins = by_table(results.wins, results.luck if all_luck else results.needed_luck)
    return Field(wins, anchor, spec.precision, spec.seats)


def work_out(
    spec: TournamentSpec, found: dict[int, Member], results: dict[str, PoolResults]
) -> list[records.Standing]:
    parts = {}
    for variant, own in results.items():
        ranked = rate(spec, found, own)
        same = own.luck == own.needed_luck
        parts[variant] = own, ranked, ranked if same else rate(spec, found, own, all_luck=True)
    rows = list(_table(found, "", list(parts.values())))
    for variant in parts if len(parts) > 1 else ():
        rows += _table(found, variant, [parts[variant]])
    return rows


def _elo(entrant: int, fields: Sequence[Field]) -> tuple[float, float, float] | None:
    """Its mean over the pools, with the interval. No game is in two, so their errors are apart."""
    if any(entrant not in each.elo for each in fields):
        return None
    elo = fmean(each.elo[entrant] for each in fields)
    margin = min(math.hypot(*(each.margin(entrant) for each in fields)) / len(fields), _WIDEST)
    return elo, elo - margin, elo + margin


def _table(
    found: dict[int, Member], variant: str, parts: Sequence[tuple[PoolResults, Field, Field]]
) -> Iterator[records.Standing]:
    """Each part has the ratings to rank by, and those with all the known luck taken out."""
    seats = parts[0][1].seats
    elos = {each: _elo(each, [field for _, field, _ in parts]) for each in found}
    place, above = 0, None
    for each in sorted(
        found, key=lambda e: (found[e].entrant.disqualified, -(elos[e] or [-math.inf])[0])
    ):
        entrant, version, elo = found[each].entrant, found[each].version, elos[each]
        own = sum((results.totals[each] for results, _, _ in parts), Totals())
        low, high = own.interval(seats)
        measured, adjusted = own.luck.measured, _elo(each, [field for _, _, field in parts])
        span = elo[1:] if elo and not (entrant.yardstick or entrant.disqualified) else None
        place += bool(span)
        yield records.Standing(
            place=place if span else 0,
            bot=found[each].bot.name,
            version=version.number,
            variant=variant,
            games=own.played,
            wins=own.wins,
            strikes=own.strikes,
            forfeits=own.forfeits,
            walkovers=0,
            walkover_wins=0,
            win_rate=own.rate(seats),
            low=low,
            high=high,
            too_close=bool(span and above and cannot_tell_apart(above, span)),
            yardstick=entrant.yardstick,
            disqualified=entrant.disqualified,
            fingerprint=version.fingerprint,
            received_at=version.received_at,
            hosted=version.hosted,
            stage_group="",
            swiss_points=0.0,
            elo=elo[0] if elo else None,
            elo_low=elo[1] if elo else None,
            elo_high=elo[2] if elo else None,
            ladder_state="" if entrant.disqualified else entrant.ladder_state or "",
            adjusted=own.adjusted(seats),
            adjusted_elo=records.AdjustedElo(
                elo=adjusted[0], low=adjusted[1], high=adjusted[2], measured_games=measured
            )
            if adjusted and measured
            else None,
        )
        above = span or above
