"""A duel's results with their luck taken off, and what that saved."""

from collections.abc import Sequence
from typing import Final

from unoarena._authoring.duel.referee import Luck
from unoarena._authoring.duel.statistics import Estimate, Sums, share_of

_IMAGINED: Final = 1 / 8
"""These results vary far less than wins do, so whole imagined deals would swamp them."""


class Adjusted:
    def __init__(self, seats: int) -> None:
        self.deal = [0.0] * seats
        """Each entrant's wins in the deal that is under way."""
        self.seconds = self.playing_seconds = 0.0
        self._totals = [0.0] * seats
        self._products = [[0.0] * seats for _ in range(seats)]

    def add(self, winner: int, luck: Luck) -> None:
        for entrant, own in enumerate(luck.by_entrant):
            self.deal[entrant] += (entrant == winner) - own
        self.seconds += luck.seconds
        self.playing_seconds += luck.playing_seconds

    def end_deal(self) -> None:
        for entrant, wins in enumerate(self.deal):
            self._totals[entrant] += wins
            for other, theirs in enumerate(self.deal):
                self._products[entrant][other] += wins * theirs
        self.deal = [0.0] * len(self.deal)

    def share(self, entrant: int, among: Sequence[int], error_rate: float) -> Estimate:
        def total(some: Sequence[int]) -> float:
            return sum(self._totals[each] + self.deal[each] for each in some)

        def product(some: Sequence[int], others: Sequence[int]) -> float:
            pairs = ((one, other) for one in some for other in others)
            return sum(self._products[i][j] + self.deal[i] * self.deal[j] for i, j in pairs)

        own = [entrant]
        products = product(own, own), product(own, among), product(among, among)
        return share_of(Sums(total(own), total(among), *products), error_rate, _IMAGINED)
