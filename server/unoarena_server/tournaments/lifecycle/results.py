"""A tournament's results so far, read from its matches."""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena._core.states import MatchState
from unoarena_server.store import models
from unoarena_server.store.models import Bot, Leg, Match, Player, Tournament, Version
from unoarena_server.tournaments.formats.pairings import Entrant, History, Pairing, PairingResult
from unoarena_server.tournaments.lifecycle.lookup import pool_variants


@dataclass(slots=True)
class Totals:
    games: int = 0
    wins: int = 0
    strikes: int = 0
    forfeits: int = 0
    walkovers: int = 0
    walkover_wins: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))


@dataclass
class Results:
    entrants: dict[int, Entrant] = field(default_factory=dict)
    versions: dict[int, Version] = field(default_factory=dict)
    """By entrant."""
    seeds: list[list[int]] = field(default_factory=list)
    histories: dict[int, list[list[PairingResult]]] = field(default_factory=dict)
    totals: dict[tuple[int, str], Totals] = field(default_factory=lambda: defaultdict(Totals))
    """By entrant and variant. Matches with a disqualified bot count for that bot alone."""

    def stage(self, index: int) -> tuple[list[Entrant], History]:
        """A stage's entrants in seed order, and its legs."""
        return [self.entrants[each] for each in self.seeds[index]], self.histories.get(index, [])


def load(session: Session, tournament: Tournament) -> Results:
    results = Results(seeds=tournament.seeds)
    _load_entrants(session, tournament, results)
    scores = _load_matches(session, tournament, results)
    legs = select(Leg.id, Leg.stage, Leg.tables).filter_by(tournament_id=tournament.id)
    for leg, stage, tables in session.execute(legs.order_by(Leg.id)):
        played = []
        for index, (group, *ids) in enumerate(tables):
            own = [scores.get((leg, index, each), (0, 0)) for each in ids]
            wins = tuple(won for won, _ in own)
            played.append(PairingResult(Pairing(tuple(ids), group), wins, games=own[0][1]))
        results.histories.setdefault(stage, []).append(played)
    return results


def _load_entrants(session: Session, tournament: Tournament, results: Results) -> None:
    query = select(models.Entrant, Version, Bot).select_from(models.Entrant).join(Version).join(Bot)
    query = query.where(models.Entrant.tournament_id == tournament.id).order_by(models.Entrant.id)
    for row, version, bot in session.execute(query):
        owner = bot.name.rpartition("/")[0] or None
        name = f"{bot.name}@{version.number}"
        results.entrants[row.id] = Entrant(row.id, name, owner, row.yardstick, row.disqualified)
        results.versions[row.id] = version


def _load_matches(
    session: Session, tournament: Tournament, results: Results
) -> dict[tuple[int, int, int], tuple[int, int]]:
    """Fill in the totals, and return the wins and games by leg, table and entrant."""
    variants = pool_variants(session)
    scores: dict[tuple[int, int, int], tuple[int, int]] = {}
    games = Match.played + Match.walkovers
    query = select(
        *(Match.leg_id, Match.table_index, Match.pool_id, Match.counted, Match.walkovers),
        *(Player.entrant_id, Player.wins, Player.strikes, Player.forfeits, Player.absent),
        games,
    ).join(Player)
    query = query.where(
        Match.tournament_id == tournament.id, Match.state != MatchState.VOID, games > 0
    )
    for row in session.connection().execute(query):
        leg, table, pool, counted, walkovers, entrant, won, strikes, forfeits, absent, count = row
        gifts = 0 if absent else walkovers
        wins_before, games_before = scores.get((leg, table, entrant), (0, 0))
        scores[leg, table, entrant] = wins_before + won + gifts, games_before + count
        if counted or results.entrants[entrant].withdrawn:
            totals = results.totals[entrant, variants[pool]]
            totals.games += count
            totals.wins += won + gifts
            totals.strikes += strikes
            totals.forfeits += forfeits
            totals.walkovers += walkovers - gifts
            totals.walkover_wins += gifts
    return scores
