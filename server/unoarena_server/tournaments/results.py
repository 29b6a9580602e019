"""A tournament's results so far, read from its matches."""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena_server.store import models
from unoarena_server.store.models import Bot, Leg, Match, Player, Tournament, Version
from unoarena_server.tournaments.lookup import pool_variants
from unoarena_server.tournaments.tables import Entrant, History, Table, TableResult


@dataclass(slots=True)
class Totals:
    games: int = 0
    wins: int = 0
    strikes: int = 0
    forfeits: int = 0
    walkovers: int = 0
    walkover_wins: int = 0


@dataclass
class Results:
    entrants: dict[int, Entrant] = field(default_factory=dict)
    versions: dict[int, Version] = field(default_factory=dict)
    """By entrant."""
    seeds: list[list[int]] = field(default_factory=list)
    histories: dict[int, list[list[TableResult]]] = field(default_factory=dict)
    totals: dict[tuple[int, str], Totals] = field(default_factory=lambda: defaultdict(Totals))
    """By entrant and variant. Matches with a disqualified bot count for that bot alone."""

    def stage(self, index: int) -> tuple[list[Entrant], History]:
        """A stage's entrants in seed order, and its legs."""
        return [self.entrants[each] for each in self.seeds[index]], self.histories.get(index, [])


def load(session: Session, tournament: Tournament) -> Results:
    results = Results(seeds=tournament.seeds)
    entered = (
        select(models.Entrant, Version, Bot).select_from(models.Entrant).join(Version).join(Bot)
    )
    for row, version, bot in session.execute(
        entered.where(models.Entrant.tournament_id == tournament.id)
    ):
        owner = bot.name.rpartition("/")[0] or None
        name = f"{bot.name}@{version.number}"
        results.entrants[row.id] = Entrant(row.id, name, owner, row.yardstick, row.disqualified)
        results.versions[row.id] = version

    variants = pool_variants(session)
    query = select(
        *(Match.leg_id, Match.table_index, Match.pool_id, Match.counted, Match.played),
        *(Match.walkovers, Player.entrant_id, Player.wins, Player.strikes, Player.forfeits),
        Player.absent,
    ).join(Player)
    query = query.where(Match.tournament_id == tournament.id, Match.state != "void")
    # By leg, table and entrant.
    wins: dict[tuple[int, int, int], int] = defaultdict(int)
    games: dict[tuple[int, int, int], int] = defaultdict(int)
    rows = session.connection().execute(query.where(Match.played + Match.walkovers > 0))
    for (
        leg,
        table,
        pool,
        counted,
        played,
        walkovers,
        entrant,
        won,
        strikes,
        forfeits,
        absent,
    ) in rows:
        gifts = 0 if absent else walkovers
        wins[leg, table, entrant] += won + gifts
        games[leg, table, entrant] += played + walkovers
        if counted or results.entrants[entrant].withdrawn:
            totals = results.totals[entrant, variants[pool]]
            totals.games += played + walkovers
            totals.wins += won + gifts
            totals.strikes += strikes
            totals.forfeits += forfeits
            totals.walkovers += walkovers - gifts
            totals.walkover_wins += gifts

    legs = select(Leg.id, Leg.stage, Leg.tables).filter_by(tournament_id=tournament.id)
    for leg, stage, tables in session.execute(legs.order_by(Leg.id)):
        results.histories.setdefault(stage, []).append(
            [
                TableResult(
                    Table(tuple(ids), group),
                    tuple(wins.get((leg, index, each), 0) for each in ids),
                    games.get((leg, index, ids[0]), 0),
                )
                for index, (group, *ids) in enumerate(tables)
            ]
        )
    return results
