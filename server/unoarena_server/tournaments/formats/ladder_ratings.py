"""How a ladder rates its versions: by their games against one another, and by nothing else."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from unoarena._core.confidence import Z95
from unoarena._core.elo import ANCHOR_ELO
from unoarena_server.ratings.intervals import ELO_PER_STRENGTH

Table = tuple[int, ...]
"""Entrants' ids, ascending."""

AIM = 0.93
"""The share of `precision` that games are planned for, so that one plan is nearly always enough."""
GOOD_ENOUGH = 0.96
"""The share at which a new version has settled. The rest lets others' ratings move meanwhile."""
MOST_SHARES = 3
"""No table counts for more than this many even shares of what a version needs."""

# A bot that wins or loses nearly everything would otherwise play for ever.
_MOST_EFFORT = 5
_LUCK_PAYS_ABOVE = 0.0002
"""Seconds a decision, for each seat at the table. Below it, the saving is small or none."""


def luck_pays(seconds: Sequence[float]) -> bool:
    """Whether measuring a table's games is quicker than playing more, given its bots' speeds."""
    return fmean(seconds) > _LUCK_PAYS_ABOVE * len(seconds)


def games_worth(seats: int) -> float:
    """The plain games that a measured one is planned to be worth."""
    return 3.0 if seats == 2 else 2.0


def information_for(margin: float) -> float:
    """What gives a 95% interval this half-width in Elo. A game at even odds brings a quarter."""
    return (Z95 * ELO_PER_STRENGTH / margin) ** 2


def even_games(precision: float, seats: int) -> int:
    """How many games settle a version whose opponents are as strong as itself."""
    return math.ceil(information_for(AIM * precision) * seats**2 / (seats - 1))


class Field:
    """The ratings in one of a ladder's pools.

    Here and in planning, a game whose luck is taken out counts as the plain games that it is worth.
    """

    def __init__(
        self,
        wins: Mapping[Table, Sequence[float]],
        anchor: int | None,
        precision: float,
        seats: int,
    ) -> None:
        # NumPy is loaded only by a process that fits.
        from unoarena_server.ratings.fit import fit

        self.precision, self.seats = precision, seats
        self.wanted = information_for(AIM * precision)
        self.most_games = _MOST_EFFORT * even_games(precision, seats)
        self.games: dict[int, float] = defaultdict(float)
        self.met: dict[int, Counter[int]] = defaultdict(Counter)
        """Games by version and opponent."""
        played = {table: won for table, won in wins.items() if any(won)}
        for table, won in played.items():
            for each in table:
                self.games[each] += sum(won)
                self.met[each].update({other: round(sum(won)) for other in table if other != each})
        weighed = [(table, self._weighed(table, won)) for table, won in played.items()]
        self.elo = {each: rating.elo for each, rating in fit(weighed, anchor).items()}
        self._mean = math.fsum(self.elo.values()) / len(self.elo) if self.elo else ANCHOR_ELO
        self.information: dict[int, float] = defaultdict(float)
        for table, counted in weighed:
            for each, worth in zip(table, self.worth(table), strict=True):
                self.information[each] += sum(counted) * worth

    def _weighed(self, table: Table, won: Sequence[float]) -> tuple[float, ...]:
        """The first bots to come played each other a great deal, which must not mark them."""
        games, opponents = sum(won), min(len(self.met[each]) for each in table)
        information = games * (1 - sum((each / games) ** 2 for each in won)) / self.seats
        most = MOST_SHARES * self.wanted * (self.seats - 1) / opponents
        return tuple(each * most / max(most, information) for each in won)

    def worth(self, table: Sequence[int]) -> list[float]:
        """The information that one game at a table gives about each of its versions."""
        odds = [
            math.exp((self.elo.get(e, self._mean) - self._mean) / ELO_PER_STRENGTH) for e in table
        ]
        total = sum(odds)
        return [each * (total - each) / total**2 for each in odds]

    def margin(self, entrant: int) -> float:
        """Half its 95% interval, in Elo, against the others as they are rated."""
        information = self.information[entrant]
        return Z95 * ELO_PER_STRENGTH / math.sqrt(information) if information else math.inf

    def needs_games(self, entrant: int, *, settled: bool) -> bool:
        limit = self.precision * (1 if settled else GOOD_ENOUGH)
        return self.margin(entrant) > limit and self.games[entrant] < self.most_games
