"""What `analyse` returns."""

import json
from dataclasses import dataclass
from typing import Final

CAUTION: Final = (
    "The judge is a bot, not the truth. It compares each decision with what champion would have "
    "done, on only what your bot could see. To be sure of a change, duel the old against the new."
)


@dataclass(frozen=True)
class Habit:
    """A share is None where there was no chance to show the habit."""

    name: str
    text: str
    chances: int
    """How many the bot had."""
    bot: float | None
    opponents: float | None
    champion: float | None
    """In games against itself."""


@dataclass(frozen=True)
class Cost:
    """The chance of winning that one kind of decision gives away in a game, on average."""

    kind: str
    title: str
    cost: float
    low: float
    high: float
    """With `low`, its 95% interval."""
    per_game: float
    """How many such decisions a game has."""
    advice: str
    """A sentence or two; empty unless the interval is above 0."""


@dataclass(frozen=True)
class Example:
    game: str
    move: int
    """How many events the game had before the decision."""
    seat: int
    kind: str
    position: str
    played: str
    better: str
    cost: float
    test: str
    """The source of a test function. It needs `testing` and `BOT`, as in `Analysis.tests`."""


@dataclass(frozen=True)
class Analysis:
    bot: str
    games: int
    wins: int
    habits: tuple[Habit, ...]
    costs: tuple[Cost, ...]
    """The largest first."""
    examples: tuple[Example, ...]
    caution: str = CAUTION

    def tests(self, bot: str = ".") -> str:
        """A file of the examples' tests, for the bot at a path. Each fails until it is mended."""
        head = f"from unoarena import testing\n\nBOT = {json.dumps(bot)}\n"
        return "\n\n".join([head, *(example.test for example in self.examples)])
