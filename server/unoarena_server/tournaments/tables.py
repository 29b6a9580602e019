"""Who plays in a stage, at which tables, and with what result."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Entrant:
    """A bot in a stage. A withdrawn one is paired no more and advances nowhere."""

    id: int
    name: str
    owner: str | None = None
    yardstick: bool = False
    withdrawn: bool = False

    @property
    def competing(self) -> bool:
        """Whether it takes a place in the standings."""
        return not (self.yardstick or self.withdrawn)


@dataclass(frozen=True, slots=True)
class Table:
    """The ids of bots that play one another; a single one has a bye.

    `group` counts from 0. In a knockout it is the table's position in its leg of the bracket.
    """

    entrants: tuple[int, ...]
    group: int = 0


@dataclass(frozen=True, slots=True)
class TableResult:
    """A table's wins, summed over the variants, with walkovers included."""

    table: Table
    wins: tuple[int, ...]
    games: int


History = Sequence[Sequence[TableResult]]
"""The results of a stage so far, leg by leg, byes included."""
