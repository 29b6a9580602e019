"""How often the champion wins, on deals that no bot was fitted to or chosen by."""

import secrets
from typing import NamedTuple

import unoarena
from unoarena.rules import VARIANTS


class Trial(NamedTuple):
    opponent: str
    seats: int
    variant: str
    rounds: int


TRIALS = (
    *(Trial("tactician", 2, variant, 20_000) for variant in VARIANTS),
    Trial("searcher", 2, "wilderness", 2000),
    Trial("tactician", 4, "wilderness", 8000),
)


def win_rate(trial: Trial) -> tuple[float, float, float]:
    """With its 95% interval. Each deal is played from every seat."""
    bots = ["champion", *[trial.opponent] * (trial.seats - 1)]
    result = unoarena.duel(
        *bots, variant=trial.variant, games=trial.rounds, seed=secrets.randbits(62)
    )
    row = next(row for row in result.standings if row.bot == "champion")
    return row.win_rate, row.low, row.high
