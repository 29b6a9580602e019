"""The house bots. Wherever a command takes a bot, it takes one of their names."""

from unoarena._bot import Bot
from unoarena.bots._simple import Greedy, Random

HOUSE_BOTS: dict[str, type[Bot]] = {"random": Random, "greedy": Greedy}

__all__ = ["HOUSE_BOTS", "Greedy", "Random"]
