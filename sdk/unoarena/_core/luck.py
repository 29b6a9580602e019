"""Sums of measured luck, and the win rates that follow. `unoarena.analysis` does the measuring."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from unoarena._core.confidence import Z95
from unoarena.records import AdjustedRate, Standing, Tournament

METHOD: Final = 1
"""Rises with any change to what `analysis.luck` gives for a log."""
MILLION: Final = 1_000_000
"""Luck is a whole number of millionths of a win, so that sums are exact in any order."""

_ONE_GAME: Final = 0.25
"""The most that a plain result can vary."""


def millionths(wins: float) -> int:
    return round(wins * MILLION)


def square(won: bool, luck: int) -> int:
    """What taking its luck off adds to the square of a game's result. Both are in millionths."""
    return round(luck * luck / MILLION) - 2 * won * luck


@dataclass(slots=True)
class LuckSum:
    """One bot's, over some matches. A win is worth the number of bots at its table."""

    measured: int = 0
    """Games whose luck is known. Any others are counted as they ended."""
    worth: float = 0.0
    """Of the wins that were luck."""
    variance: float = 0.0
    """Of the worth of its wins, once their luck is taken off."""

    def add(
        self, seats: int, games: int, wins: int, measured: int, luck: int, squares: int
    ) -> None:
        """One match. `luck` and `squares` are its sums, in millionths."""
        spread = games * _ONE_GAME
        if games > 1:
            total, of_squares = wins - luck / MILLION, wins + squares / MILLION
            spread = max(0.0, games * of_squares - total * total) / (games - 1)
        self.measured += measured
        self.worth += seats * luck / MILLION
        self.variance += seats * seats * spread

    def __add__(self, other: "LuckSum") -> "LuckSum":
        return LuckSum(
            self.measured + other.measured, self.worth + other.worth, self.variance + other.variance
        )

    def rate(self, worth: int, seats: int, games: int, attendance: float) -> AdjustedRate | None:
        """At a table of `seats`, from the worth of its wins in the games that it played.

        One imagined game keeps a few games that went alike from giving an interval of no width.
        Missed games lower the rate, but tell nothing about how well the bot could do.
        """
        if not self.measured:
            return None
        rate = (worth - self.worth) / (seats * games)
        margin = Z95 * math.sqrt(self.variance / seats**2 + _ONE_GAME) / games
        value, low, high = (min(1.0, max(0.0, x)) for x in (rate, rate - margin, rate + margin))
        return AdjustedRate(
            win_rate=attendance * value,
            low=attendance * low,
            high=high,
            measured_games=self.measured,
        )


def ranks_without_luck(tournament: Tournament) -> bool:
    return tournament.ranking == "luck-adjusted"


def measured_share(rows: Sequence[Standing]) -> float:
    """Of the games behind some standings."""
    measured = sum(row.adjusted.measured_games for row in rows if row.adjusted)
    return measured / max(1, sum(row.games - row.walkovers for row in rows))


def adjusted_columns(row: Standing | None) -> dict[str, float | None]:
    """For a spreadsheet."""
    rate, elo = (row.adjusted, row.adjusted_elo) if row else (None, None)
    return {
        "adjusted_win_rate": rate.win_rate if rate else None,
        "adjusted_low": rate.low if rate else None,
        "adjusted_high": rate.high if rate else None,
        "adjusted_elo": elo.elo if elo else None,
        "adjusted_elo_low": elo.low if elo else None,
        "adjusted_elo_high": elo.high if elo else None,
        "measured_games": rate.measured_games if rate else 0 if row else None,
    }
