"""Everybody meets everybody in their group, in one leg. Yardsticks play in every group."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb

from unoarena_server.tournaments.formats.draw import split_groups
from unoarena_server.tournaments.formats.pairings import Entrant, History, Pairing
from unoarena_server.tournaments.formats.ranking import by_win_rate
from unoarena_server.tournaments.formats.sampling import sample, sampled_tables
from unoarena_server.tournaments.spec import Stage

TILE = 8


def pair(
    stage: Stage, seats: int, entrants: Sequence[Entrant], history: History, seed: int
) -> list[Pairing]:
    if history:
        return []
    yardsticks = [each for each in entrants if each.yardstick and not each.withdrawn]
    tables = []
    for number, group in enumerate(split_groups(entrants, stage.groups)):
        members = [each for each in group if each.competing]
        if not members:
            continue
        players = members + yardsticks
        size = min(seats, len(players))
        picks: Iterable[tuple[int, ...]]
        if count := _sample_size(stage, size, len(players)):
            picks = sample([each.owner for each in players], size, count, seed + number)
        else:
            # Yardsticks come last, and a table of them alone would decide nothing.
            picks = (p for p in combinations(range(len(players)), size) if p[0] < len(members))
        ids = [each.id for each in players]
        tables += [Pairing(tuple([ids[at] for at in pick]), number) for pick in _in_tiles(picks)]
    return tables


def count_tables(stage: Stage, seats: int, entrants: int, yardsticks: int) -> int:
    size, larger = divmod(entrants, stage.groups)
    return sum(
        _sample_size(stage, seats, group) or comb(group, seats) - comb(yardsticks, seats)
        for group in (size + yardsticks + (at < larger) for at in range(stage.groups))
    )


def count_legs(stage: Stage, seats: int, players: int) -> int:
    return 1


def tiers(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
    return by_win_rate(stage, entrants, history)


def _sample_size(stage: Stage, seats: int, players: int) -> int | None:
    """How many tables a group's sample has, or None when the group plays every table."""
    each = sampled_tables(stage, seats, comb(players - 1, seats - 1))
    return None if each is None else -(-players * each // seats)


def _in_tiles(picks: Iterable[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Put tables of the same few bots together, because the arbiter batches decisions by bot."""
    return sorted(picks, key=lambda pick: [at // TILE for at in pick])
