"""Compare the engine with a published simulation of classic UNO (chausner/UnoAI).

Usage: python benchmarks/published.py [ROUNDS]
"""

import sys
from dataclasses import dataclass
from random import Random
from statistics import fmean, stdev

from unoarena import Bot, Game, bots

# By seats and the bot in seat 0, among `random`s: its share of wins, and its points a round.
PUBLISHED = {
    (2, bots.Greedy): {"wins": 0.554, "points": 23.6},
    (6, bots.Greedy): {"wins": 0.158, "points": 29.4},
    (2, bots.Random): {"points": 20.7},
    (6, bots.Random): {"points": 31.4},
}
ROUNDING = {"wins": 0.0005, "points": 0.05}


@dataclass(frozen=True)
class Figure:
    name: str
    published: float
    measured: float
    error: float
    """One standard error of `measured`."""

    def agrees(self, errors: float) -> bool:
        return abs(self.measured - self.published) <= errors * self.error + ROUNDING[self.name]


def compare(seats: int, first: type[Bot], rounds: int) -> list[Figure]:
    players = [first(), *(bots.Random() for _ in range(seats - 1))]
    for seat, player in enumerate(players):
        player.rng = Random(seat)
    samples: dict[str, list[float]] = {"wins": [], "points": []}
    for number in range(rounds):
        game = Game("classic", seats, seed=number, dealer=number % seats, record=False)
        while not game.over:
            game.apply(players[game.seat].decide(game.view(game.seat)))
        samples["wins"].append(game.winner == 0)
        # When all seats play alike, each is a sample of the same figure.
        samples["points"].append(fmean(game.scores) if first is bots.Random else game.scores[0])
    return [
        Figure(name, published, fmean(samples[name]), stdev(samples[name]) / rounds**0.5)
        for name, published in PUBLISHED[seats, first].items()
    ]


def main(rounds: int) -> None:
    for seats, first in PUBLISHED:
        for figure in compare(seats, first, rounds):
            print(
                f"{first.__name__.lower()}, {seats} seats, {figure.name}: "
                f"{figure.measured:.4f} ± {1.96 * figure.error:.4f}, published {figure.published}",
                "" if figure.agrees(1.96) else "(outside the 95% interval)",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200_000)
