"""Everybody meets everybody in their group, in one leg. Yardsticks play in every group."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from unoarena_server.tournaments.draw import split_groups
from unoarena_server.tournaments.model import Stage
from unoarena_server.tournaments.size import round_robin_sample
from unoarena_server.tournaments.tables import Entrant, Table
from unoarena_workers.formats.sampling import sample

TILE = 8


def pair(stage: Stage, seats: int, entrants: Sequence[Entrant], seed: int) -> list[Table]:
    yardsticks = [each for each in entrants if each.yardstick and not each.withdrawn]
    tables = []
    for number, group in enumerate(split_groups(entrants, stage.groups)):
        members = [each for each in group if each.competing]
        if not members:
            continue
        players = members + yardsticks
        size = min(seats, len(players))
        picks: Iterable[tuple[int, ...]]
        if count := round_robin_sample(stage, size, len(players)):
            picks = sample([each.owner for each in players], size, count, seed + number)
        else:
            # Yardsticks come last, and a table of them alone would decide nothing.
            picks = (p for p in combinations(range(len(players)), size) if p[0] < len(members))
        ids = [each.id for each in players]
        tables += [Table(tuple([ids[at] for at in pick]), number) for pick in _in_tiles(picks)]
    return tables


def _in_tiles(picks: Iterable[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Put tables of the same few bots together, because the arbiter batches decisions by bot."""
    return sorted(picks, key=lambda pick: [at // TILE for at in pick])
