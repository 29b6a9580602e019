"""From a round's prospects to the game's, under a scoring by points."""

import math
from typing import Final

import numpy as np

from unoarena.analysis._exponential import exp
from unoarena.rules._actions import MAX_SEATS
from unoarena.sim._jit import jit
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rounds import LOW_SCORE
from unoarena.sim._table import Table

_SPREAD: Final = (0.25, 0.8, 1.95)
"""What losers are left with varies: by turns, these multiples of what is expected."""
_LEFT_WITH: Final = 60.0
"""About what a loser's hand is worth."""
_LOGISTIC: Final = 1.7
"""Log-odds for each standard deviation of a lead."""


class Prospects(Record):
    """Its arrays are by seat."""

    rounds: Array = array(np.float64, MAX_SEATS)
    """The chance of winning the round."""
    left: Array = array(np.float64, MAX_SEATS)
    """What the hand will be worth if it loses."""
    scores: Array = array(np.float64, MAX_SEATS)
    games: Array = array(np.float64, MAX_SEATS)
    """These two are room to work in."""


@jit
def soften(table: Table, odds: Array) -> None:
    """From log-odds to chances."""
    best, total = -math.inf, 0.0
    for seat in range(table.seats):
        if table.present[seat]:
            best = max(best, odds[seat])
    for seat in range(table.seats):
        odds[seat] = exp(odds[seat] - best) if table.present[seat] else 0.0
        total += odds[seat]
    for seat in range(table.seats):
        odds[seat] /= total


@jit
def _between_rounds(table: Table, scores: Array, chances: Array) -> None:
    """Chances from the scores alone, taking each seat's future points as a random walk."""
    highest, others = 0.0, table.playing - 1
    for seat in range(table.seats):
        highest = max(highest, scores[seat] * table.present[seat])
    to_go = max(0.0, table.target - highest) / _LEFT_WITH
    for seat in range(table.seats):
        if table.scoring == LOW_SCORE:
            rounds = 0.01 + (to_go > 0) * 0.5 + to_go * table.playing / (others + 0.5)
            chances[seat] = -_LOGISTIC * scores[seat] / (_LEFT_WITH * math.sqrt(2.5 * rounds))
        elif to_go == 0:
            chances[seat] = scores[seat]
        else:
            wins = (table.target - scores[seat]) / (_LEFT_WITH * others)
            chances[seat] = -_LOGISTIC * math.sqrt(1 + wins) * (1.2 if others == 1 else 1.5)
    soften(table, chances)


@jit
def add_if_won_by(
    prospects: Prospects, table: Table, winner: int, weight: float, chances: Array
) -> None:
    for spread in _SPREAD:
        for seat in range(table.seats):
            prospects.scores[seat] = table.scores[seat]
        for seat in range(table.seats):
            if seat != winner and table.present[seat]:
                scorer = seat if table.scoring == LOW_SCORE else winner
                prospects.scores[scorer] += spread * prospects.left[seat]
        _between_rounds(table, prospects.scores, prospects.games)
        for seat in range(table.seats):
            chances[seat] += weight / len(_SPREAD) * prospects.games[seat]
