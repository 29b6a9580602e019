"""Intervals and tests for paired games.

The games of one deal share their luck, so a deal, never a game, is the unit of evidence.
A deal is given as (wins, games): one bot's wins among the games that count for the question.
"""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import Final, NamedTuple

ERROR_RATE: Final = 0.05

# Two imagined deals, swept by either side, widen an interval that would otherwise have no width
# when every real deal went the same way.
_IMAGINED: Final = (((2, 2), 1), ((0, 2), 1))


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def share(deals: Mapping[tuple[int, int], int], error_rate: float = ERROR_RATE) -> Estimate:
    """The share of games won, from how many deals had each (wins, games).

    The interval holds the shares that a score test, clustered by deal, does not reject.
    """
    wins = sum(won * count for (won, _), count in deals.items())
    games = sum(played * count for (_, played), count in deals.items())
    z = NormalDist().inv_cdf(1 - error_rate / 2)
    # (wins - s * games)² <= z² * sum((won - s * played)²), as a * s² - 2 * b * s + c <= 0.
    a, b, c = float(games * games), float(wins * games), float(wins * wins)
    for (won, played), count in (*deals.items(), *_IMAGINED):
        a -= z * z * count * played * played
        b -= z * z * count * won * played
        c -= z * z * count * won * won
    value = wins / games if games else 0.5
    if a <= 0:
        return Estimate(value, 0.0, 1.0)
    root = math.sqrt(max(0.0, b * b - a * c))
    return Estimate(value, max(0.0, (b - root) / a), min(1.0, (b + root) / a))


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

    def __init__(self, margin: float, seats: int, copies: int = 1) -> None:
        self.margin = margin
        self.better: bool | None = None
        self._level = expected_share(0, copies)
        self._leading = expected_share(margin, copies)
        self._seats = seats
        self._for = self._against = 0.0
        self._games = self._squares = 1.0

    def add(self, wins: int, games: int) -> None:
        if self.better is not None:
            return
        tilt = (self._leading - self._level) * self._games / self._squares
        # The caps keep the worst possible deal from taking more than half of a ratio.
        tilt_for = min(tilt, 0.5 / (self._level * self._seats))
        tilt_against = min(tilt, 0.5 / ((1 - self._leading) * self._seats))
        self._for += math.log1p(tilt_for * (wins - self._level * games))
        self._against += math.log1p(tilt_against * (self._leading * games - wins))
        self._games += games
        self._squares += (wins - self._level * games) ** 2
        if self.progress >= 1:
            self.better = self._for > self._against

    @property
    def progress(self) -> float:
        """The evidence so far, where 1 is enough."""
        return max(self._for, self._against, 0) / -math.log(ERROR_RATE)
