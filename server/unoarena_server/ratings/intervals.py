"""How much a win rate can be trusted."""

import math

from unoarena._core.confidence import Z95

ELO_PER_STRENGTH = 400 / math.log(10)


def wilson(wins: float, games: int) -> tuple[float, float]:
    """The 95% Wilson interval of a win rate; all of 0 to 1 before the first game."""
    if games <= 0:
        return 0.0, 1.0
    weight = games + Z95**2
    centre = (wins + Z95**2 / 2) / weight
    margin = Z95 * math.sqrt(wins * (games - wins) / games + Z95**2 / 4) / weight
    return 0.0 if wins == 0 else centre - margin, 1.0 if wins == games else centre + margin


def cannot_tell_apart(first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Whether luck could explain the gap between two win rates, given their intervals.

    When two bots play one another, one's luck is the other's misfortune, so their errors add
    up instead of partly cancelling. Asking for intervals that do not overlap is a 5% test in
    that worst case, and a stricter one in every other.
    """
    return first[0] <= second[1] and second[0] <= first[1]
