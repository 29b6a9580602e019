"""Formats: pure functions from a stage's entrants and results to its tables and places.

`entrants` are always in the stage's seed order, with yardsticks and withdrawn ones included. Every
order ends with the seed as its last tie-break, so the same results give the same places.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Protocol

from unoarena_server.tournaments.formats import gauntlet, knockout, round_robin, swiss
from unoarena_server.tournaments.formats.draw import keep_apart, split_groups
from unoarena_server.tournaments.formats.pairings import Entrant, History, Pairing
from unoarena_server.tournaments.spec import Stage


class Format(Protocol):
    """What the module of each format has."""

    def pair(
        self, stage: Stage, seats: int, entrants: Sequence[Entrant], history: History, seed: int
    ) -> list[Pairing]:
        """The next leg's tables. `history` holds the finished legs."""

    def count_tables(self, stage: Stage, seats: int, entrants: int, yardsticks: int) -> int:
        """In the whole stage, if nobody is disqualified. Byes do not count."""

    def count_legs(self, stage: Stage, seats: int, players: int) -> int: ...

    def tiers(self, stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
        """The order of places, cut into all the groups' winners, their runners-up, and so on."""


FORMATS: dict[str, Format] = {
    "round-robin": round_robin,
    "gauntlet": gauntlet,
    "swiss": swiss,
    "knockout": knockout,
}


def pair(
    stage: Stage, seats: int, entrants: Sequence[Entrant], history: History, seed: int
) -> list[Pairing] | None:
    """The next leg's tables, or None when the stage is over. A leg is never only byes.

    A table is short of `seats` only where no full one can be made.
    """
    tables = FORMATS[stage.format].pair(stage, seats, entrants, history, seed)
    return tables if any(len(table.entrants) > 1 for table in tables) else None


def rank(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[int]:
    """The ids of those who take a place, best first. The last leg may be unfinished."""
    return list(chain.from_iterable(FORMATS[stage.format].tiers(stage, entrants, history)))


def advancing(
    stage: Stage, entrants: Sequence[Entrant], history: History, seats: int = 2
) -> list[int]:
    """Those who go on, in the next stage's seed order.

    After groups, the winners come first, then the runners-up and so on, each placed so that
    group mates meet late in a bracket with tables of `seats`.
    """
    tiers = FORMATS[stage.format].tiers(stage, entrants, history)
    through = list(chain.from_iterable(tiers))[: stage.advance]
    if stage.groups == 1 or not through:
        return through
    chosen = set(through)
    tiers = [[each for each in tier if each in chosen] for tier in tiers]
    groups = split_groups(entrants, stage.groups)
    group_of = {each.id: number for number, group in enumerate(groups) for each in group}
    return keep_apart(tiers, group_of, seats)
