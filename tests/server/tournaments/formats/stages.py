"""Made-up entrants and results, and whole stages played with them."""

import functools
from collections import Counter
from itertools import chain, combinations

from hypothesis import settings
from hypothesis import strategies as st

from unoarena_server.tournaments.formats import pair
from unoarena_server.tournaments.formats.pairings import Entrant, Pairing, PairingResult
from unoarena_server.tournaments.spec import Stage

quick = settings(derandomize=True, max_examples=60, deadline=None)
COUNTS = st.integers(2, 12) | st.integers(2, 200)
SEATS = st.just(2) | st.integers(2, 10)
SEEDS = st.integers(0, 2**32)
ROUND_ROBIN = Stage("all", "round-robin", 10)
SWISS = Stage("swiss", "swiss", 10)
KNOCKOUT = Stage("cup", "knockout", 10)


def field(count, yardsticks=0, bots_each=1):
    bots = [
        Entrant(100 + at, f"o{at // bots_each}/b{at}", f"o{at // bots_each}") for at in range(count)
    ]
    return bots + [Entrant(at, f"house{at}", None, yardstick=True) for at in range(yardsticks)]


def play(tables, rng):
    """Random results, or with no `rng` the higher seed wins."""
    results = []
    for table in tables:
        wins = tuple(rng.randrange(6) if rng else 1000 - each for each in table.entrants)
        wins = wins if len(wins) > 1 else (0,)
        results.append(PairingResult(table, wins, sum(wins)))
    return results


def run(stage, seats, entrants, rng=None):
    history = []
    while (tables := pair(stage, seats, entrants, history, 7)) is not None:
        history.append(play(tables, rng))
    return history


def seatings(history):
    return [result.pairing.entrants for result in chain.from_iterable(history)]


def meetings(tables):
    return Counter(two for table in tables for two in combinations(sorted(table), 2))


def spread(counts):
    return max(counts) - min(counts)


def most_pairs(vertices, allowed):
    @functools.cache
    def best(left):
        if len(left) < 2:
            return 0
        first, rest = min(left), left - {min(left)}
        return max([best(rest), *(1 + best(rest - {b}) for b in rest if allowed(first, b))])

    return best(frozenset(vertices))


def seeded(count, yardsticks=(), withdrawn=()):
    return [
        Entrant(at, f"bot{at}", None, at in yardsticks, at in withdrawn)
        for at in range(1, count + 1)
    ]


def scored(*tables):
    return [PairingResult(Pairing(tuple(t)), tuple(t.values()), sum(t.values())) for t in tables]
