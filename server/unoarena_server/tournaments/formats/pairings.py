"""Who plays in a stage, at which tables, and with what result."""

from collections.abc import Iterable, Sequence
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
class Pairing:
    """The ids of bots that play one another; a single one has a bye.

    `group` counts from 0. In a knockout it is the table's position in its leg of the bracket.
    """

    entrants: tuple[int, ...]
    group: int = 0


@dataclass(frozen=True, slots=True)
class PairingResult:
    """A table's wins, summed over the variants, with walkovers included."""

    pairing: Pairing
    wins: tuple[int, ...]
    games: int

    def wins_by_entrant(self) -> Iterable[tuple[int, int]]:
        return zip(self.pairing.entrants, self.wins, strict=True)


History = Sequence[Sequence[PairingResult]]
"""The results of a stage so far, leg by leg, byes included."""
