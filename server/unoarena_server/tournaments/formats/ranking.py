"""Ranking by win rate, with its tie-breaks. Several formats use it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, zip_longest
from statistics import fmean
from typing import NamedTuple

from unoarena_server.tournaments.formats.draw import split_groups
from unoarena_server.tournaments.formats.pairings import (
    Entrant,
    History,
    PairingResult,
    full_size,
    scores,
)
from unoarena_server.tournaments.spec import Stage


class _TieBreak(NamedTuple):
    """The least comes first."""

    missed: int
    against_the_tied: float
    quality_of_wins: float
    beside_the_disqualified: int
    """For when no other games are left to go by."""


def by_win_rate(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
    """All the groups' winners, then all their runners-up, and so on."""
    seeds = {each.id: seed for seed, each in enumerate(entrants) if each.competing}
    rates = win_rates(entrants, history)
    groups = [
        [each.id for each in group if each.competing]
        for group in split_groups(entrants, stage.groups)
    ]
    withdrawn = {each.id for each in entrants if each.withdrawn}
    ties = _tie_breaks(groups, chain.from_iterable(history), withdrawn, rates)
    # Its place in a group of absentees must not lift such a bot above those of other groups.
    absent = {each for each, tie in ties.items() if tie.missed and not rates[each]}
    tiers = []
    for part in (seeds.keys() - absent, absent):
        tables = [
            sorted((e for e in group if e in part), key=lambda e: (-rates[e], ties[e]))
            for group in groups
        ]
        tiers += [
            sorted((e for e in tier if e is not None), key=lambda e: (-rates[e], seeds[e]))
            for tier in zip_longest(*tables)
        ]
    return tiers


def _tie_breaks(
    groups: Iterable[Collection[int]],
    results: Iterable[PairingResult],
    withdrawn: set[int],
    rates: dict[int, float],
) -> dict[int, _TieBreak]:
    """For bots level with a group mate: how they did against those, and whom else they beat."""
    level = {each: (at, rates[each]) for at, group in enumerate(groups) for each in group}
    sizes = Counter(level.values())
    tied = {each for each, key in level.items() if sizes[key] > 1 or not rates[each]}
    wins, games, missed, uncounted = (Counter[int]() for _ in range(4))
    quality: dict[int, list[float]] = defaultdict(list)
    for result in results:
        if tied.isdisjoint(result.pairing.entrants):
            continue
        for part in result.parts:
            lineup = part.pairing.entrants
            for entrant, won, absent, _ in part.rows():
                missed[entrant] += absent
                if not withdrawn.isdisjoint(lineup):
                    uncounted[entrant] += won
                elif entrant in tied:
                    others = [other for other in lineup if other != entrant]
                    quality[entrant] += [won * rates[other] for other in others]
                    if any(level.get(other) == level[entrant] for other in others):
                        wins[entrant] += won
                        games[entrant] += part.games
    # Rounded, so that sums which are equal on paper fall through to the seed.
    return {
        each: _TieBreak(
            missed[each],
            -wins[each] / max(games[each], 1),
            -round(math.fsum(quality[each]), 6),
            -uncounted[each],
        )
        for each in level
    }


def win_rates(entrants: Sequence[Entrant], history: History) -> dict[int, float]:
    """To rank by. Games at which a disqualified bot sat do not count.

    A bot that came, and was left with no game by others' faults, is taken to be average.
    """
    withdrawn = {each.id for each in entrants if each.withdrawn}
    parts = [part for result in chain.from_iterable(history) for part in result.parts]
    found = scores(part for part in parts if withdrawn.isdisjoint(part.pairing.entrants))
    seats = full_size(history)
    rates = defaultdict(float, {each: score.rate(seats) for each, score in found.items()})
    known = [rates[each] for each, score in found.items() if score.played and not score.missed]
    average = fmean(known) if known else 1 / seats
    aside = scores(part for part in parts if not withdrawn.isdisjoint(part.pairing.entrants))
    for each in entrants:
        own, beside = found[each.id], aside[each.id]
        if not own.played and (own.unopposed or beside.played or beside.unopposed):
            rates[each.id] = average * own.attendance
    return rates
