"""A ladder's pairing: the games that bring a version's interval to the wanted width.

A version meets the whole field, or an even sample of a large one. Closer opponents get more of
its games, since those tell more. Its first games only find out roughly where it stands.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from random import Random

from unoarena_server.tournaments.formats.ladder_ratings import MOST_SHARES, Field

MOST_OPPONENTS = 100

_FIRST_STEP = 0.2
_FEWEST_GAMES = 8

Planned = tuple[tuple[int, ...], int]
"""A table, with the version that it is played for first, and its games."""


def is_awaited(entrant: int, table: Sequence[int], slow: Set[int]) -> bool:
    return entrant in slow or slow.isdisjoint(table)


class Planner:
    """For one pool. Each plan takes account of those before it."""

    def __init__(
        self,
        field: Field,
        owners: Mapping[int, int | None],
        settled: Collection[int],
        under_way: Sequence[Planned],
        rng: Random,
        slow: Set[int] = frozenset(),
    ) -> None:
        """`owners` has every entrant that can play now.

        The `slow` get their share of the games, but the others do not count on those coming soon.
        """
        self._slow = slow
        self._field, self._owners, self._rng = field, owners, rng
        self._short = {e for e in settled if e in owners and field.needs_games(e, settled=False)}
        self._coming: dict[int, float] = defaultdict(float)
        self._to_meet: dict[int, Counter[int]] = defaultdict(Counter)
        for table, games in under_way:
            self._expect(table, games)

    def plan(self, subject: int, allowance: int) -> list[Planned]:
        """The next games for one version, `allowance` of them at most."""
        field, seats = self._field, self._field.seats
        last_step = field.information[subject] >= _FIRST_STEP * field.wanted / 2
        lacking = self._lacking(subject, 1 if last_step else _FIRST_STEP)
        opponents = self._opponents(subject)
        if lacking <= 0 or len(opponents) < seats - 1:
            return []
        shares = self._tables(subject, opponents, lacking * seats**2 / (seats - 1))
        gain = sum(share * field.worth(table)[0] for table, share in shares.items())
        total = min(lacking / max(gain, 1e-9), field.most_games - field.games[subject], allowance)
        games = {table: share * total for table, share in shares.items()}
        if last_step:
            self._make_up(subject, games)
        planned = []
        for table, wanted in games.items():
            # Whole rounds of the seats, so that each bot has each as often.
            if count := min(math.ceil(wanted / seats), allowance // seats) * seats:
                planned.append((table, count))
                allowance -= count
                self._expect(table, count)
        return planned

    def _lacking(self, entrant: int, step: float = 1) -> float:
        return step * self._field.wanted - self._field.information[entrant] - self._coming[entrant]

    def _expect(self, table: Sequence[int], games: int) -> None:
        for each, worth in zip(table, self._field.worth(table), strict=True):
            if is_awaited(each, table, self._slow):
                self._coming[each] += games * worth
            self._to_meet[each].update({other: games for other in table if other != each})

    def _rivals(self, subject: int) -> list[int]:
        """An author's other bots could throw their games, so they play only to fill a table."""
        owner = self._owners[subject]
        others = [each for each in self._owners if each != subject]
        rivals = [each for each in others if owner is None or self._owners[each] != owner]
        return rivals if len(rivals) >= self._field.seats - 1 else others

    def _opponents(self, subject: int) -> list[int]:
        rivals = self._rivals(subject)
        self._rng.shuffle(rivals)
        if len(rivals) <= MOST_OPPONENTS:
            return rivals
        rivals.sort(key=lambda each: self._field.elo.get(each, 0))
        stride, offset = len(rivals) / MOST_OPPONENTS, self._rng.random()
        return [rivals[int((at + offset) * stride)] for at in range(MOST_OPPONENTS)]

    def _tables(
        self, subject: int, opponents: list[int], games: float
    ) -> dict[tuple[int, ...], float]:
        """Each with its share of about so many games. Those met least so far get the most."""
        field, others = self._field, self._field.seats - 1
        met = field.met[subject] + self._to_meet[subject]
        weights = {each: field.worth((subject, each))[0] + 1e-9 for each in opponents}
        seats_to_fill = games * others + sum(met[each] for each in opponents)
        for_a_weight = seats_to_fill / sum(weights.values())
        owed = {each: max(0.0, for_a_weight * weights[each] - met[each]) for each in opponents}
        order = sorted(opponents, key=lambda each: -owed[each])
        tables = math.ceil(sum(map(bool, owed.values())) / others)
        order = (order * 2)[: others * min(tables, math.ceil(games / _FEWEST_GAMES))]
        shares = {
            (subject, *group): sum(owed[each] for each in group)
            for group in zip(*[iter(order)] * others, strict=True)
        }
        return {table: share / sum(shares.values()) for table, share in shares.items()}

    def _make_up(self, subject: int, games: dict[tuple[int, ...], float]) -> None:
        """Settled versions lost their games against the one that this replaces. Give them back."""
        field, rivals = self._field, self._rivals(subject)
        most = MOST_SHARES * field.wanted * (field.seats - 1) / min(len(rivals), MOST_OPPONENTS)
        for each in sorted(self._short.intersection(rivals)):
            if not any(each in table for table in games):
                rest = [other for other in rivals if other != each]
                games[(subject, each, *self._rng.sample(rest, field.seats - 2))] = 0
            worth = {t: field.worth(t)[t.index(each)] + 1e-9 for t in games if each in t}
            lacking = min(self._lacking(each), most) - sum(games[t] * worth[t] for t in worth)
            table = min(worth, key=lambda t: games[t])
            games[table] += max(
                0, min(lacking / worth[table], field.most_games - field.games[each])
            )
