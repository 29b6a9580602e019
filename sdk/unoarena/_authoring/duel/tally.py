"""Counts a duel's outcomes, and says what they mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from unoarena._authoring.duel.adjusted import Adjusted
from unoarena._authoring.duel.referee import Outcome
from unoarena._authoring.duel.statistics import ERROR_RATE, Estimate, Sprt, elo, share


@dataclass(frozen=True)
class Comparison:
    """The first bot against one rival, whose seats are taken together."""

    rival: int
    lead: Estimate
    """In Elo."""

    @property
    def real(self) -> bool:
        return self.lead.low > 0 or self.lead.high < 0


class Tally:
    def __init__(
        self, bots: Sequence[object], sprt_margin: float | None = None, luck: bool = False
    ) -> None:
        """Entrants are copies of each other where `bots` has equal items."""
        self.seats = len(bots)
        self.games = 0
        self.wins = [0] * self.seats
        self.strikes = [0] * self.seats
        self.forfeits = [0] * self.seats
        rivals: dict[object, list[int]] = {}
        for entrant, bot in enumerate(bots[1:], 1):
            rivals.setdefault(bot, []).append(entrant)
        self._rivals = list(rivals.values())
        self.adjusted = Adjusted(self.seats) if luck else None
        copies = len(self._rivals[0])
        self.sprt = Sprt(sprt_margin, self.seats, copies, luck) if sprt_margin else None
        self._deal = [0] * self.seats
        self._deals: Counter[tuple[int, ...]] = Counter()

    @classmethod
    def of_single_deals(cls, wins: Sequence[int]) -> "Tally":
        """For games that each had a deal of their own, as an arena's do."""
        tally = cls(range(len(wins)))
        tally.games, tally.wins = sum(wins), list(wins)
        for winner, count in enumerate(wins):
            tally._deals[tuple(int(each == winner) for each in range(len(wins)))] = count
        return tally

    def add(self, outcome: Outcome) -> None:
        """Outcomes must come in the order of their numbers."""
        self.games += 1
        self.wins[outcome.winner] += 1
        self._deal[outcome.winner] += 1
        for strike in outcome.strikes:
            self.strikes[strike.entrant] += 1
            self.forfeits[strike.entrant] += strike.forfeits
        if self.adjusted and outcome.luck:
            self.adjusted.add(outcome.winner, outcome.luck)
        if self.games % self.seats == 0:
            self._deals[tuple(self._deal)] += 1
            if self.sprt:
                wins = self.adjusted.deal if self.adjusted else self._deal
                self.sprt.add(wins[0], sum(wins[i] for i in (0, *self._rivals[0])))
            if self.adjusted:
                self.adjusted.end_deal()
            self._deal = [0] * self.seats

    @property
    def decided(self) -> bool:
        return self.sprt is not None and self.sprt.better is not None

    def win_rate(self, entrant: int, *, adjusted: bool = False) -> Estimate:
        return self._share(entrant, range(self.seats), ERROR_RATE, adjusted)

    @property
    def saving(self) -> float:
        """How many times the games the first bot's plain interval needs to match its adjusted."""
        plain, adjusted = self.win_rate(0), self.win_rate(0, adjusted=True)
        return ((plain.high - plain.low) / max(adjusted.high - adjusted.low, 1e-3)) ** 2

    def _share(self, entrant: int, among: Sequence[int], error: float, adjusted: bool) -> Estimate:
        if adjusted and self.adjusted:
            return self.adjusted.share(entrant, among, error)
        return share(self._deals_of(entrant, among), error)

    def comparisons(self, *, adjusted: bool = False) -> list[Comparison]:
        """The intervals are widened so that all of them hold together 95% of the time."""
        found = []
        for rival in self._rivals:
            value, low, high = self._share(0, [0, *rival], ERROR_RATE / len(self._rivals), adjusted)
            lead = Estimate(*(elo(each, len(rival)) for each in (value, low, high)))
            found.append(Comparison(rival[0], lead))
        return found

    def _deals_of(self, entrant: int, among: Sequence[int]) -> Counter[tuple[int, int]]:
        deals: Counter[tuple[int, int]] = Counter()
        for wins, count in (*self._deals.items(), (tuple(self._deal), 1)):
            deals[wins[entrant], sum(wins[i] for i in among)] += count
        return deals
