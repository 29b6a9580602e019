"""The house bots. Wherever a command takes a bot, it takes one of their names."""

from unoarena._bot import Bot
from unoarena.bots._champion.bot import Champion
from unoarena.bots._searcher import Searcher
from unoarena.bots._simple import Greedy, Random
from unoarena.bots._tactician import Tactician

HOUSE_BOTS: dict[str, type[Bot]] = {
    "random": Random,
    "greedy": Greedy,
    "tactician": Tactician,
    "searcher": Searcher,
    "champion": Champion,
}

__all__ = ["HOUSE_BOTS", "Champion", "Greedy", "Random", "Searcher", "Tactician"]
