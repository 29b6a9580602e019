"""Seating a Swiss leg with as few rematches as can be."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from unoarena_server.tournaments.formats.matching import complete_matching
from unoarena_server.tournaments.formats.pairings import Pairing

_SAME_OWNER = 10_000  # More than any number of rematches at one table.


_Costs = NDArray[np.int64]


def seat(
    order: list[int],
    byes: list[int],
    past: Sequence[tuple[int, ...]],
    owner: Mapping[int, str | None],
    seats: int,
) -> list[Pairing]:
    """`order` is those who play, best first, and `past` is every earlier table."""
    rested = Counter(table[0] for table in past if len(table) == 1)
    everybody = order + byes
    index = {each: at for at, each in enumerate(everybody)}
    met = np.zeros((len(index), len(index)), np.int64)
    for table in past:
        for a, b in permutations([index[each] for each in table if each in index], 2):
            met[a, b] += 1

    if seats == 2:
        may_rest = [index[each] for each in everybody if byes and rested[each] == rested[byes[0]]]
        return [Pairing(tuple(everybody[at] for at in pick)) for pick in _pairs(met, may_rest)]
    owners = np.array([owner[each] or "" for each in order])
    costs = met[: len(order), : len(order)]
    costs += _SAME_OWNER * ((owners[:, None] == owners) & (owners != ""))
    np.fill_diagonal(costs, 0)
    tables = [Pairing(tuple(order[at] for at in pick)) for pick in _tables(costs, seats)]
    return tables + [Pairing((each,)) for each in byes]


def _pairs(met: _Costs, may_rest: list[int]) -> list[tuple[int, ...]]:
    """Two seats: the fewest rematches that any pairing has. The last bot is first for a bye."""
    count = len(met)
    neighbours = []
    for bot in range(count):
        fresh = np.flatnonzero(met[bot] == 0)
        fresh = fresh[fresh != bot]
        neighbours.append(fresh[np.argsort(np.abs(fresh - bot), kind="stable")].tolist())
    mates: list[int | None] = [None] * count
    if may_rest:
        # The bye is one more bot, which only those who have had fewest byes may meet.
        for bot in may_rest:
            neighbours[bot].append(count)
        neighbours.append(may_rest[::-1])
        mates[-1] = count
        mates.append(count - 1)
    for bot in range(count):
        if mates[bot] is None:
            other = next((each for each in neighbours[bot] if mates[each] is None), None)
            if other is not None:
                mates[bot], mates[other] = other, bot
    complete_matching(neighbours, mates)

    picks: list[tuple[int, ...]] = [
        (bot,) if mate == count else (bot, mate)
        for bot, mate in enumerate(mates)
        if mate is not None and bot < mate
    ]
    left = [bot for bot, mate in enumerate(mates) if mate is None]
    while left:
        bot = left.pop(0)
        picks.append((bot, left.pop(int(met[bot, left].argmin()))))
    return sorted(picks, key=lambda pick: (len(pick) == 1, pick))


def _tables(costs: _Costs, seats: int) -> list[list[int]]:
    """More seats: fill tables from the top, then swap bots while that lowers the cost."""
    count = len(costs)
    table_of = np.full(count, -1)
    # What each bot would cost at each table.
    load = np.zeros((count, count // seats), np.int64)
    for table in range(count // seats):
        for _ in range(seats):
            free = np.flatnonzero(table_of < 0)
            pick = free[load[free, table].argmin()]
            table_of[pick] = table
            load[:, table] += costs[pick]

    bots = np.arange(count)
    improved = True
    while improved:
        improved = False
        for bot in range(count):
            here = table_of[bot]
            if not load[bot, here]:
                continue
            before = load[bot, here] + load[bots, table_of]
            after = load[bot, table_of] + load[:, here] - 2 * costs[bot]
            better = np.flatnonzero((after < before) & (table_of != here))
            if len(better):
                other = better[np.abs(better - bot).argmin()]
                there = table_of[other]
                load[:, here] += costs[other] - costs[bot]
                load[:, there] += costs[bot] - costs[other]
                table_of[bot], table_of[other] = there, here
                improved = True
    return [np.flatnonzero(table_of == table).tolist() for table in range(count // seats)]
