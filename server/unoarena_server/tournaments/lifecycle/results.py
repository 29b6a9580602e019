"""A tournament's results so far, read from its matches."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import ColumnElement, and_, case, select
from sqlalchemy.orm import Session

from unoarena._core.luck import MILLION, LuckSum
from unoarena._core.states import MatchState
from unoarena.records import AdjustedRate
from unoarena_server.store import models
from unoarena_server.store.models import Bot, Leg, Match, Player, Pool, Tournament, Version
from unoarena_server.tournaments.formats.pairings import Entrant, History, Pairing, PairingResult
from unoarena_server.tournaments.formats.scores import Score
from unoarena_server.tournaments.lifecycle.lookup import spec_of

BEGUN = Match.played + Match.walkovers > 0
UNOPPOSED = case((and_(~Player.absent, Match.continued_in.is_(None)), Match.walkovers), else_=0)
MISSED = case((Player.absent, Match.walkovers), else_=0)
REPLAYED = and_(Match.continued_in.is_not(None), Match.walkovers == 0)
"""The others have played the whole match afresh, without a bot that was disqualified."""

_Line = tuple[int, int, int, int, int]
"""An entrant's wins, games played, games missed, games unopposed, and the luck to take off."""
_BLANK = (0, 0, 0, 0, 0)


@dataclass(slots=True)
class Totals(Score):
    strikes: int = 0
    forfeits: int = 0
    luck: LuckSum = field(default_factory=LuckSum)

    def adjusted(self, seats: int) -> AdjustedRate | None:
        return self.luck.rate(self.worth, seats, self.played, self.attendance)

    def __add__(self, other: "Totals") -> "Totals":
        names = self.__dataclass_fields__
        return Totals(**{name: getattr(self, name) + getattr(other, name) for name in names})


@dataclass
class Results:
    entrants: dict[int, Entrant] = field(default_factory=dict)
    versions: dict[int, Version] = field(default_factory=dict)
    """By entrant."""
    seeds: list[list[int]] = field(default_factory=list)
    histories: dict[int, list[list[PairingResult]]] = field(default_factory=dict)
    totals: dict[tuple[int, str], Totals] = field(default_factory=lambda: defaultdict(Totals))
    """By entrant and variant. Matches with a disqualified bot count for that bot alone."""
    group_luck: dict[tuple[int, int], LuckSum] = field(default_factory=lambda: defaultdict(LuckSum))
    """By group and entrant, if only one stage was loaded."""

    def stage(self, index: int) -> tuple[list[Entrant], History]:
        """A stage's entrants in seed order, and its legs."""
        return [self.entrants[each] for each in self.seeds[index]], self.histories.get(index, [])


@dataclass
class _Lines:
    whole: dict[tuple[int, int, int], _Line] = field(default_factory=dict)
    """Summed over the matches of a whole table, by leg, table and entrant."""
    short: dict[tuple[int, int], dict[int, dict[int, _Line]]] = field(default_factory=dict)
    """By leg and table, then by match, then by entrant."""


def load(
    session: Session, tournament: Tournament, only_stage: int | None = None, only_variant: str = ""
) -> Results:
    results = load_entrants(session, tournament)
    query = select(Leg.id, Leg.stage, Leg.tables).filter_by(tournament_id=tournament.id)
    which = [Match.tournament_id == tournament.id]
    if only_stage is not None:
        query = query.filter_by(stage=only_stage)
        which.append(Match.leg_id.in_(query.with_only_columns(Leg.id)))
    if only_variant:
        which.append(Match.pool_id.in_(select(Pool.id).filter_by(variant=only_variant)))
    legs = session.execute(query.order_by(Leg.id)).all()
    by_leg, luck = {leg.id: leg.tables for leg in legs}, spec_of(tournament).ranks_without_luck
    lines = _load_matches(session, and_(*which), by_leg, results, luck, only_stage is not None)
    for leg, stage, tables in legs:
        played = []
        for index, (group, *ids) in enumerate(tables):
            own = [lines.whole.get((leg, index, each), _BLANK) for each in ids]
            result = _result(Pairing(tuple(ids), group), own)
            if matches := lines.short.get((leg, index)):
                short = (_result(Pairing(tuple(m), group), [*m.values()]) for m in matches.values())
                result = replace(result, short=tuple(short))
            played.append(result)
        results.histories.setdefault(stage, []).append(played)
    return results


def _result(pairing: Pairing, lines: Sequence[_Line]) -> PairingResult:
    wins, games, missed, unopposed, sums = zip(*lines, strict=True)
    luck = tuple(each / MILLION for each in sums) if any(sums) else ()
    if any(missed):
        return PairingResult(pairing, wins, games[0], missed, unopposed, luck=luck)
    return PairingResult(pairing, wins, games[0], luck=luck)


def load_entrants(session: Session, tournament: Tournament) -> Results:
    """Without any match."""
    results = Results(seeds=tournament.seeds)
    query = select(models.Entrant, Version, Bot).select_from(models.Entrant).join(Version).join(Bot)
    query = query.where(models.Entrant.tournament_id == tournament.id).order_by(models.Entrant.id)
    for row, version, bot in session.execute(query):
        owner = bot.name.rpartition("/")[0] or None
        name = f"{bot.name}@{version.number}"
        results.entrants[row.id] = Entrant(row.id, name, owner, row.yardstick, row.disqualified)
        results.versions[row.id] = version
    return results


def _load_matches(
    session: Session,
    which: ColumnElement[bool],
    tables: dict[int, list[list[int]]],
    results: Results,
    without_luck: bool,
    by_group: bool,
) -> _Lines:
    """This also fills in the totals. `tables` are by leg."""
    pools = {pool.id: (pool.variant, pool.seats) for pool in session.scalars(select(Pool))}
    lines = _Lines()
    query = select(
        *(Match.id, Match.leg_id, Match.table_index, Match.pool_id, Match.counted, REPLAYED),
        *(Player.entrant_id, Player.strikes, Player.forfeits),
        *(
            Player.wins,
            Match.played,
            MISSED,
            UNOPPOSED,
            Match.measured,
            Player.luck,
            Player.squares,
        ),
    ).join(Player)
    query = query.where(which, Match.state != MatchState.VOID, BEGUN)
    for row in session.connection().execute(query):
        match, leg, table, pool, counted, replayed, entrant, strikes, forfeits = row[:9]
        wins, played, missed, unopposed, measured, luck, squares = row[9:]
        line = wins, played, missed, unopposed, luck if without_luck else 0
        variant, seats = pools[pool]
        if counted or results.entrants[entrant].withdrawn:
            totals = results.totals[entrant, variant]
            totals.add(seats, wins, played, missed, unopposed)
            totals.luck.add(seats, played, wins, measured, luck, squares)
            if by_group:
                own = results.group_luck[tables[leg][table][0], entrant]
                own.add(seats, played, wins, measured, luck, squares)
            totals.strikes += strikes
            totals.forfeits += forfeits
        if replayed:
            continue
        if seats < len(tables[leg][table]) - 1:
            lines.short.setdefault((leg, table), {}).setdefault(match, {})[entrant] = line
            continue
        if was := lines.whole.get((leg, table, entrant)):
            line = (
                was[0] + line[0],
                was[1] + line[1],
                was[2] + line[2],
                was[3] + line[3],
                was[4] + line[4],
            )
        lines.whole[leg, table, entrant] = line
    return lines
