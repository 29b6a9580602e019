"""Ranking by win rate, with its tie-breaks. Several formats use it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, zip_longest

from unoarena_server.tournaments.formats.draw import split_groups
from unoarena_server.tournaments.formats.pairings import Entrant, History, PairingResult
from unoarena_server.tournaments.spec import Stage


def by_win_rate(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
    """All the groups' winners, then all their runners-up, and so on."""
    seeds = {each.id: seed for seed, each in enumerate(entrants) if each.competing}
    results = counted(entrants, history)
    rates = win_rates(results)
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
    groups: Iterable[Collection[int]], results: Iterable[PairingResult], rates: dict[int, float]
) -> dict[int, tuple[float, float]]:
    """For bots level with a group mate: how they did against those, and whom else they beat."""
    level = {each: (at, rates[each]) for at, group in enumerate(groups) for each in group}
    sizes = Counter(level.values())
    tied = {each for each, key in level.items() if sizes[key] > 1}
    wins: Counter[int] = Counter()
    games: Counter[int] = Counter()
    quality: dict[int, list[float]] = defaultdict(list)
    for result in results:
        if tied.isdisjoint(result.pairing.entrants):
            continue
        for entrant, won in result.wins_by_entrant():
            if entrant in tied:
                others = [other for other in result.pairing.entrants if other != entrant]
                quality[entrant] += [won * rates[other] for other in others]
                if any(level.get(other) == level[entrant] for other in others):
                    wins[entrant] += won
                    games[entrant] += result.games
    # Rounded, so that sums which are equal on paper fall through to the seed.
    return {
        each: (-wins[each] / max(games[each], 1), -round(math.fsum(quality[each]), 6))
        for each in level
    }


def counted(entrants: Sequence[Entrant], history: History) -> list[PairingResult]:
    """The tables that count towards win rates: those at which nobody has been disqualified."""
    withdrawn = {each.id for each in entrants if each.withdrawn}
    return [
        result
        for result in chain.from_iterable(history)
        if len(result.wins) > 1 and withdrawn.isdisjoint(result.pairing.entrants)
    ]


def win_rates(results: Iterable[PairingResult]) -> dict[int, float]:
    wins: Counter[int] = Counter()
    games: Counter[int] = Counter()
    for result in results:
        for entrant, won in result.wins_by_entrant():
            wins[entrant] += won
            games[entrant] += result.games
    return defaultdict(float, {each: wins[each] / count for each, count in games.items() if count})
