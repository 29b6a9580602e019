"""Who plays in a stage, at which tables, and with what result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

from unoarena_server.tournaments.formats.scores import Score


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
    """A table's games, summed over the variants. The tuples of numbers are by entrant."""

    pairing: Pairing
    wins: tuple[int, ...]
    games: int
    """Those that the whole table played."""
    missed: tuple[int, ...] = ()
    """Games that each was absent from. It is empty if all came, and so is `unopposed`."""
    unopposed: tuple[int, ...] = ()
    short: tuple["PairingResult", ...] = ()
    """What some of them played among themselves, without the absent and the disqualified."""
    luck: tuple[float, ...] = ()
    """What is taken off each one's wins. It is empty unless the ranking is without luck."""

    @property
    def parts(self) -> tuple["PairingResult", ...]:
        return self, *self.short

    @property
    def begun(self) -> bool:
        return bool(self.games or self.missed or self.short)

    def rows(self) -> Iterable[tuple[int, int, int, int]]:
        """Each entrant with its wins, missed games and unopposed games, leaving out `short`."""
        absences = self.missed or repeat(0), self.unopposed or repeat(0)
        return zip(self.pairing.entrants, self.wins, *absences, strict=False)

    def merits(self) -> dict[int, tuple[float, int]]:
        """What decides this table, the more the better: wins, and then not missing games.

        Here, and nowhere else, a game that nobody else came to is won.
        """
        found = dict.fromkeys(self.pairing.entrants, (0.0, 0))
        for part in self.parts:
            for entrant, won, missed, unopposed in part.rows():
                found[entrant] = found[entrant][0] + won + unopposed, found[entrant][1] - missed
            for entrant, luck in zip(part.pairing.entrants, part.luck, strict=False):
                found[entrant] = found[entrant][0] - luck, found[entrant][1]
        return found


History = Sequence[Sequence[PairingResult]]
"""The results of a stage so far, leg by leg, byes included."""


def full_size(history: History) -> int:
    """How many bots a whole table has."""
    return max([2, *(len(result.wins) for result in chain.from_iterable(history))])


def scores(parts: Iterable[PairingResult]) -> dict[int, Score]:
    """By entrant. One that is at none of these has an empty score."""
    found: dict[int, Score] = defaultdict(Score)
    for part in parts:
        seats, games = len(part.wins), part.games
        for entrant, won, missed, unopposed in part.rows():
            found[entrant].add(seats, won, games, missed, unopposed)
        for entrant, luck in zip(part.pairing.entrants, part.luck, strict=False):
            found[entrant].discount += seats * luck
    return found
