"""A bot's win rate, from games at tables of any size and games that it missed.

Winning one game in two is easier than one in four, so a win counts in proportion to the bots at
its table. Each table then shares out the same worth for a seat, whatever its size. The ratings'
model would scale it otherwise, but real bots fit that less well across sizes.
"""

from collections import Counter
from dataclasses import dataclass, field

from unoarena_server.ratings.intervals import wilson


@dataclass(slots=True)
class Score:
    wins: int = 0
    worth: int = 0
    """Its wins, each times the number of bots at the table."""
    games: Counter[int] = field(default_factory=Counter)
    """Those that it played, by how many bots sat at the table."""
    missed: int = 0
    """Games that it was absent from. They are lost."""
    unopposed: int = 0
    """Games that nobody else came to. They say nothing about it."""
    discount: float = 0.0
    """What a ranking without luck takes off `worth`."""

    def add(self, seats: int, wins: int, games: int, missed: int, unopposed: int) -> None:
        self.wins += wins
        self.worth += seats * wins
        if games:
            self.games[seats] += games
        self.missed += missed
        self.unopposed += unopposed

    @property
    def played(self) -> int:
        return self.games.total()

    @property
    def attendance(self) -> float:
        """The share of its games that it came to."""
        came = self.played + self.unopposed
        return came / (came + self.missed) if self.missed else 1.0

    def rate(self, seats: int) -> float:
        return self.attendance * (max(0, self.worth - self.discount) / max(1, seats * self.played))

    def interval(self, seats: int) -> tuple[float, float]:
        """The 95% interval of its rate in the games that it played: Wilson's, at any sizes."""
        most = sum(size * games for size, games in self.games.items())
        if not most:
            return wilson(0, 0)
        # The rate varies as a share of the most that these games could be worth.
        low, high = wilson(self.worth * self.played / most, self.played)
        scale = most / (seats * self.played)
        return scale * low, scale * high
