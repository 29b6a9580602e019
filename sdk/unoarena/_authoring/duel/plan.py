"""Which games a duel plays. Each follows from the seed and its own number alone."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from unoarena._core.game_log import GameLog
from unoarena.rules import Game, Variant


@dataclass(frozen=True)
class Plan:
    names: tuple[str, ...]
    """One for each entrant. An entrant is an index into these."""
    variant: Variant
    seed: int
    games: int
    scoring: str = "round"
    target: int = 500
    move_time: float | None = None
    paired: bool = True
    """Whether a deal is played again from each seat. A person would remember the cards."""
    record: Callable[[GameLog], object] | None = None
    """What makes a game ready to be saved, in the process that played it."""
    luck: bool = False
    """Whether that process also measures its luck."""

    def deal(self, number: int) -> tuple[Game, list[int]]:
        """Game `number`, counted from 1, and the entrant in each of its seats."""
        seats = len(self.names)
        deal, turn = divmod(number - 1, seats)
        seed = hashlib.sha256(f"{self.seed} {deal if self.paired else number}".encode()).digest()
        order = list(range(seats))
        if seats > 2:
            Random(f"{self.seed} {deal}").shuffle(order)
        game = Game(
            self.variant,
            seats,
            seed=seed,
            dealer=seats - 1,
            scoring=self.scoring,
            target=self.target,
        )
        return game, order[turn:] + order[:turn]
