"""The ladder's own pairing and rating, on made-up bots whose true strength is known.

Each has a strength and a style. Styles beat one another in a circle, which Elo cannot express, so
a version that met only some of the field would be misjudged.
"""

import math
from dataclasses import dataclass
from itertools import combinations, count
from random import Random
from statistics import fmean

import numpy as np

from unoarena_server.ratings.fit import fit
from unoarena_server.tournaments.formats.ladder import Planner
from unoarena_server.tournaments.formats.ladder_ratings import Field

SPREAD = 60
"""Of the strengths, in Elo."""
STYLE = 30
"""What styles give or take in a pairing, in Elo, as a root mean square."""


@dataclass(frozen=True)
class Code:
    strength: float
    style: float


@dataclass(frozen=True)
class Placing:
    lead: float
    """Over the mean of the others."""
    margin: float
    place: int
    games: int


class SimulatedLadder:
    def __init__(self, seed, seats=2, precision=15):
        self.rng, self._dice = Random(seed), np.random.default_rng(seed)
        self.seats, self.precision = seats, precision
        self.codes, self.wins, self.settled = {}, {}, set()
        self.games = self.games_without_a_newcomer = 0
        self._ids = count(1)

    def new_code(self):
        return Code(self.rng.gauss(0, SPREAD), self.rng.uniform(0, math.tau))

    def chances(self, table):
        codes = [self.codes[each] for each in table]
        edge = STYLE * math.sqrt(2) / 2
        odds = [
            10
            ** (
                (
                    a.strength
                    + edge * fmean(math.sin(a.style - b.style) for b in codes if b is not a)
                )
                / 400
            )
            for a in codes
        ]
        return [each / sum(odds) for each in odds]

    def upload(self, code, replacing=None):
        if replacing:
            del self.codes[replacing]
            self.settled.discard(replacing)
            self.wins = {table: won for table, won in self.wins.items() if replacing not in table}
        key = next(self._ids)
        self.codes[key] = Code(code.strength, code.style)
        return key

    def play(self, table, games):
        table = tuple(sorted(table))
        self.wins[table] = self.wins.get(table, 0) + self._dice.multinomial(
            games, self.chances(table)
        )
        self.games += games

    def rate(self):
        wins = {table: won.tolist() for table, won in self.wins.items()}
        return Field(wins, None, self.precision, self.seats)

    def settle(self):
        """Play until it rests. Return the ratings."""
        while True:
            field = self.rate()
            needy = [e for e in self.codes if field.needs_games(e, settled=e in self.settled)]
            new = [each for each in needy if each not in self.settled]
            self.settled |= self.codes.keys() - needy
            planner = Planner(field, {e: e for e in self.codes}, self.settled, [], self.rng)
            planned = [table for each in new or needy for table in planner.plan(each, 10**6)]
            if not planned:
                return field
            for table, games in planned:
                self.play(table, games)
                self.games_without_a_newcomer += 0 if new else games

    def placing(self, field, key):
        others = fmean(elo for each, elo in field.elo.items() if each != key)
        place = 1 + sum(elo > field.elo[key] for elo in field.elo.values())
        return Placing(field.elo[key] - others, field.margin(key), place, field.games[key])

    def true_lead(self, key):
        """What a round-robin of endless games would give, at two seats."""
        pairs = combinations(self.codes, 2)
        elos = fit([(p, tuple(1e6 * each for each in self.chances(p))) for p in pairs], None)
        return elos[key].elo - fmean(each.elo for other, each in elos.items() if other != key)


def grown(seed, bots, **options):
    """A ladder that its bots came to one by one."""
    ladder = SimulatedLadder(seed, **options)
    for _ in range(bots):
        ladder.upload(ladder.new_code())
        ladder.settle()
    return ladder


def resubmit(ladder, key):
    """The same code again. Return its new key, and where it stood before and after."""
    before = ladder.placing(ladder.rate(), key)
    key = ladder.upload(ladder.codes[key], replacing=key)
    return key, before, ladder.placing(ladder.settle(), key)


def moved_beyond_intervals(before, after):
    """Luck alone does this one time in twenty."""
    return abs(after.lead - before.lead) > math.hypot(before.margin, after.margin)
