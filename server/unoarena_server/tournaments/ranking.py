"""Places in a stage, from its results. `entrants` are always in the stage's seed order.

Every order ends with the seed as its last tie-break, so the same results give the same places.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from itertools import chain, zip_longest

from unoarena_server.tournaments.draw import keep_apart, split_groups
from unoarena_server.tournaments.model import Stage
from unoarena_server.tournaments.tables import Entrant, History, Table, TableResult

__all__ = ["Entrant", "Table", "TableResult", "advancing", "rank", "swiss_order", "table_winner"]


def rank(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[int]:
    """The ids of those who take a place, best first. The last leg may be unfinished."""
    return list(chain.from_iterable(_tiers(stage, entrants, history)))


def advancing(
    stage: Stage, entrants: Sequence[Entrant], history: History, seats: int = 2
) -> list[int]:
    """Those who go on, in the next stage's seed order.

    After groups, the winners come first, then the runners-up and so on, each placed so that
    group mates meet late in a bracket with tables of `seats`.
    """
    tiers = _tiers(stage, entrants, history)
    through = list(chain.from_iterable(tiers))[: stage.advance]
    if stage.groups == 1 or not through:
        return through
    chosen = set(through)
    tiers = [[each for each in tier if each in chosen] for tier in tiers]
    groups = split_groups(entrants, stage.groups)
    group_of = {each.id: number for number, group in enumerate(groups) for each in group}
    return keep_apart(tiers, group_of, seats)


def table_winner(result: TableResult, seeds: dict[int, int]) -> int | None:
    """Of the ids in `seeds`, the one with most wins at a table; on a tie, the higher seed."""
    wins = {each: won for each, won in _wins(result) if each in seeds}
    return min(wins, key=lambda each: (-wins[each], seeds[each]), default=None)


def swiss_points(
    entrants: Sequence[Entrant], history: History
) -> tuple[dict[int, Fraction], dict[int, list[int]]]:
    """The points and the opponents of everybody still playing."""
    points = {each.id: Fraction(0) for each in entrants if not each.withdrawn}
    opponents: dict[int, list[int]] = defaultdict(list)
    results = list(chain.from_iterable(history))
    # A whole point would make sitting out as good as beating a table of ten.
    bye = Fraction(1, 2) if any(len(each.wins) > 2 for each in results) else Fraction(1)
    for result in results:
        seated = {each: won for each, won in _wins(result) if each in points}
        for entrant, won in seated.items():
            others = [other for other in seated if other != entrant]
            if not others:
                points[entrant] += bye
            elif result.games:
                halves = sum((won > seated[other]) + (won >= seated[other]) for other in others)
                points[entrant] += Fraction(halves, 2 * len(others))
                opponents[entrant] += others
    return points, opponents


def swiss_order(entrants: Sequence[Entrant], history: History) -> list[int]:
    """Everybody still playing, yardsticks too: by points, opponents' points, then win rate."""
    points, opponents = swiss_points(entrants, history)
    rates = _win_rates(_counted(entrants, history))

    def merit(entrant: int) -> tuple[Fraction, Fraction, float]:
        met = opponents[entrant]
        strength = sum((points[other] for other in met), Fraction(0)) / max(len(met), 1)
        return -points[entrant], -strength, -rates[entrant]

    return sorted(points, key=merit)


def _tiers(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
    """The order, cut into all the groups' winners, all their runners-up, and so on."""
    seeds = {each.id: seed for seed, each in enumerate(entrants) if each.competing}
    if stage.format == "swiss":
        return [[each for each in swiss_order(entrants, history) if each in seeds]]
    if stage.format == "knockout":
        return [_knockout_order(seeds, history)]
    results = _counted(entrants, history)
    rates = _win_rates(results)
    groups = [
        [each.id for each in group if each.competing]
        for group in split_groups(entrants, stage.groups)
    ]
    ties = _tie_breaks(groups, results, rates)
    tables = [sorted(group, key=lambda each: (-rates[each], ties[each])) for group in groups]
    return [
        sorted((each for each in tier if each is not None), key=lambda e: (-rates[e], seeds[e]))
        for tier in zip_longest(*tables)
    ]


def _tie_breaks(
    groups: Iterable[Collection[int]], results: Iterable[TableResult], rates: dict[int, float]
) -> dict[int, tuple[float, float]]:
    """For bots level with a group mate: how they did against those, and whom else they beat."""
    level = {each: (at, rates[each]) for at, group in enumerate(groups) for each in group}
    sizes = Counter(level.values())
    tied = {each for each, key in level.items() if sizes[key] > 1}
    wins: Counter[int] = Counter()
    games: Counter[int] = Counter()
    quality: dict[int, list[float]] = defaultdict(list)
    for result in results:
        if tied.isdisjoint(result.table.entrants):
            continue
        for entrant, won in _wins(result):
            if entrant in tied:
                others = [other for other in result.table.entrants if other != entrant]
                quality[entrant] += [won * rates[other] for other in others]
                if any(level.get(other) == level[entrant] for other in others):
                    wins[entrant] += won
                    games[entrant] += result.games
    # Rounded, so that sums which are equal on paper fall through to the seed.
    return {
        each: (-wins[each] / max(games[each], 1), -round(math.fsum(quality[each]), 6))
        for each in level
    }


def _knockout_order(seeds: dict[int, int], history: History) -> list[int]:
    """By how far each came, then by its share of the games at the table where it went out."""
    # Two steps to a leg: one for reaching it, and one for not being behind in it.
    progress = dict.fromkeys(seeds, (1, 0.0))
    for leg, results in enumerate(history):
        later = {each for rest in history[leg + 1 :] for one in rest for each in one.table.entrants}
        for result in results:
            winner = table_winner(result, seeds)
            # A winner disqualified since then does not bring back the bots that it knocked out.
            settled = not later.isdisjoint(result.table.entrants)
            for entrant, won in _wins(result):
                if entrant not in seeds:
                    continue
                if entrant == winner and not settled and (result.games or len(result.wins) == 1):
                    progress[entrant] = (2 * leg + 3, 0.0)
                elif result.games:
                    progress[entrant] = (2 * leg, won / result.games)
                else:
                    progress[entrant] = (2 * leg + (not settled), 0.0)
    return sorted(seeds, key=lambda each: (-progress[each][0], -progress[each][1]))


def _counted(entrants: Sequence[Entrant], history: History) -> list[TableResult]:
    """The tables that count towards win rates: those at which nobody has been disqualified."""
    withdrawn = {each.id for each in entrants if each.withdrawn}
    return [
        result
        for result in chain.from_iterable(history)
        if len(result.wins) > 1 and withdrawn.isdisjoint(result.table.entrants)
    ]


def _win_rates(results: Iterable[TableResult]) -> dict[int, float]:
    wins: Counter[int] = Counter()
    games: Counter[int] = Counter()
    for result in results:
        for entrant, won in _wins(result):
            wins[entrant] += won
            games[entrant] += result.games
    return defaultdict(float, {each: wins[each] / count for each, count in games.items() if count})


def _wins(result: TableResult) -> Iterable[tuple[int, int]]:
    return zip(result.table.entrants, result.wins, strict=True)
