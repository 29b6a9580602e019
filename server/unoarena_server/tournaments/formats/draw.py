"""Where seeds go in groups and in a bracket. Seeds count from 0, the strongest."""

import functools
from collections.abc import Sequence

from unoarena_server.tournaments.formats.pairings import Entrant


def split_groups(entrants: Sequence[Entrant], groups: int) -> list[list[Entrant]]:
    """Deal the seeds into groups of even strength, leaving yardsticks out.

    Withdrawn entrants keep their slots, so that a disqualification moves nobody else.
    """
    dealt: list[list[Entrant]] = [[] for _ in range(groups)]
    for seed, entrant in enumerate(each for each in entrants if not each.yardstick):
        lap, offset = divmod(seed, groups)
        dealt[groups - 1 - offset if lap % 2 else offset].append(entrant)
    return dealt


def first_leg(count: int, seats: int) -> list[list[int]]:
    """The seeds at each position of a bracket's first leg.

    The winners of `seats` neighbouring positions meet next. As few tables play as leave a full
    bracket, and the top seeds have the byes. When the numbers do not divide, one table is short.
    """
    heads = [0]
    while len(heads) * seats < count:
        size = len(heads)
        heads = [
            lap * size + (size - 1 - head if lap % 2 else head)
            for head in heads
            for lap in range(seats)
        ]
    tables = [[seed] for seed in range(len(heads))]
    waiting = iter(range(len(heads), count))
    full, rest = divmod(count - len(heads), seats - 1)
    room = [seats - 1] * full + [rest]
    # From the weakest head up, then back down, so that the strongest meets the weakest.
    order = list(zip(reversed(tables), room, strict=False))
    for lap in range(seats - 1):
        for table, opponents in reversed(order) if lap % 2 else order:
            if lap < opponents:
                table.append(next(waiting))
    return [tables[head] for head in heads]


def keep_apart(tiers: Sequence[Sequence[int]], group_of: dict[int, int], seats: int) -> list[int]:
    """Seed ids tier after tier, reordering the later tiers so that group mates meet late."""
    order = [entrant for tier in tiers for entrant in tier]
    bracket = first_leg(len(order), seats)
    position = {seed: at for at, table in enumerate(bracket) for seed in table}
    placed: dict[int, list[int]] = {}

    @functools.cache
    def closeness(entrant: int, seed: int) -> int:
        total = 0
        for theirs in placed.get(group_of[entrant], ()):
            mine, span = position[seed], len(bracket)
            while mine != theirs:
                mine, theirs, span = mine // seats, theirs // seats, span // seats
            # One early meeting outweighs several later ones.
            total += span * span - 1
        return total

    start = 0
    for tier in tiers:
        seeds = range(start, start + len(tier))
        improved = True
        while improved:
            improved = False
            for a in seeds:
                if not closeness(order[a], a):
                    continue
                for b in sorted(seeds, key=lambda other: abs(other - a)):
                    now = closeness(order[a], a) + closeness(order[b], b)
                    if closeness(order[a], b) + closeness(order[b], a) < now:
                        order[a], order[b] = order[b], order[a]
                        improved = True
                        break
        for seed in seeds:
            placed.setdefault(group_of[order[seed]], []).append(position[seed])
        closeness.cache_clear()
        start += len(tier)
    return order
