"""Intervals and tests for paired games.

The games of one deal share their luck, so a deal, never a game, is the unit of evidence.
A deal is given as (wins, games): one bot's wins among the games that count for the question.
"""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Final, NamedTuple

ERROR_RATE: Final = 0.05

_RUIN: Final = -0.999


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Sums(NamedTuple):
    """Over deals: of the wins and of the games, and of their products."""

    wins: float
    games: float
    wins_wins: float
    wins_games: float
    games_games: float

    @classmethod
    def of(cls, deals: Mapping[tuple[int, int], int]) -> "Sums":
        """From how many deals had each (wins, games)."""
        rows = [(w * n, g * n, w * w * n, w * g * n, g * g * n) for (w, g), n in deals.items()]
        return cls(*(sum(row[at] for row in rows) for at in range(5)))


def share(deals: Mapping[tuple[int, int], int], error_rate: float = ERROR_RATE) -> Estimate:
    """The share of games won, from how many deals had each (wins, games)."""
    return share_of(Sums.of(deals), error_rate)


def share_of(sums: Sums, error_rate: float = ERROR_RATE, imagined: float = 1) -> Estimate:
    """The interval holds the shares that a score test, clustered by deal, does not reject.

    Two deals, each swept by one side and of the weight `imagined`, widen an interval that would
    otherwise have no width when every real deal went the same way.
    """
    wins, games, z = sums.wins, sums.games, NormalDist().inv_cdf(1 - error_rate / 2)
    # (wins - s * games)² <= z² * sum((won - s * played)²), as a * s² - 2 * b * s + c <= 0.
    a = games * games - z * z * (sums.games_games + 8 * imagined)
    b = wins * games - z * z * (sums.wins_games + 4 * imagined)
    c = wins * wins - z * z * (sums.wins_wins + 4 * imagined)
    value = wins / games if games > 0 else 0.5
    root = math.sqrt(max(0.0, b * b - a * c))
    low, high = ((b - root) / a, (b + root) / a) if a > 0 else (0.0, 1.0)
    return Estimate(*(min(1.0, max(0.0, each)) for each in (value, low, high)))


def difference(leads: Mapping[int, int], seats: int) -> Estimate:
    """How much more often one bot wins than another, where each played the same deals.

    `leads` counts the deals by how many more of their `seats` games the first bot won.
    """
    deals, total = sum(leads.values()), sum(lead * count for lead, count in leads.items())
    # With two imagined deals, as above, that each bot led by a game.
    squares = 2 + sum(count * (lead - total / deals) ** 2 for lead, count in leads.items())
    error = NormalDist().inv_cdf(1 - ERROR_RATE / 2) * math.sqrt(squares * deals / (deals - 1))
    value, low, high = (each / (deals * seats) for each in (total, total - error, total + error))
    return Estimate(value, max(-1.0, low), min(1.0, high))


def elo(share_won: float, copies: int = 1) -> float:
    """A bot's lead over a rival with `copies` seats, from its share of the games either won."""
    if share_won in (0, 1):
        return math.inf if share_won else -math.inf
    return 400 * math.log10(copies * share_won / (1 - share_won))


def expected_share(lead: float, copies: int = 1) -> float:
    return 1 / (1 + copies * math.pow(10, -lead / 400))


class Sprt:
    """A sequential test between "leads by `margin` Elo or more" and "does not lead".

    Against each hypothesis it multiplies up the ratio `1 + tilt * surprise`: the likelihood ratio
    of the deals' own distribution, tilted towards the other hypothesis. While a hypothesis is
    true that product cannot grow on average, so by Ville's inequality it ever reaches
    1 / ERROR_RATE with a chance of at most ERROR_RATE, however the deals are distributed.
    """

    def __init__(self, margin: float, seats: int, copies: int = 1, luck: bool = False) -> None:
        self.margin = margin
        self.better: bool | None = None
        self._level = expected_share(0, copies)
        self._leading = expected_share(margin, copies)
        # With its luck taken off, a game can be worth less than nothing or more than a win.
        self._worst = seats * (1.5 if luck else 1)
        self._for = self._against = 0.0
        self._games = self._squares = 1.0

    def add(self, wins: float, games: float) -> None:
        if self.better is not None:
            return
        tilt = (self._leading - self._level) * self._games / self._squares
        # The caps keep the worst possible deal from taking more than half of a ratio.
        tilt_for = min(tilt, 0.5 / (self._level * self._worst))
        tilt_against = min(tilt, 0.5 / ((1 - self._leading) * self._worst))
        self._for += math.log1p(max(_RUIN, tilt_for * (wins - self._level * games)))
        self._against += math.log1p(max(_RUIN, tilt_against * (self._leading * games - wins)))
        self._games += games
        self._squares += (wins - self._level * games) ** 2
        if self.progress >= 1:
            self.better = self._for > self._against

    @property
    def progress(self) -> float:
        """The evidence so far, where 1 is enough."""
        return max(self._for, self._against, 0) / -math.log(ERROR_RATE)
