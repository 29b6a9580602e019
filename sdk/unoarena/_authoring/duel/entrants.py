"""The bots of a duel, each under a name of its own."""

from collections.abc import Sequence
from typing import NamedTuple

from unoarena._authoring.loading import LoadedBot, load_bot, unload, warnings_for
from unoarena._bot import Bot


class Entrant(NamedTuple):
    bot: type[Bot]
    name: str
    fuller_name: str
    """For when another bot has the same `name`."""


def distinct_names(entrants: Sequence[Entrant]) -> tuple[str, ...]:
    stems = []
    for bot, name, fuller_name in entrants:
        taken = any(other.bot is not bot and other.name == name for other in entrants)
        stems.append(fuller_name if taken else name)
    counts = [stems[: index + 1].count(stem) for index, stem in enumerate(stems)]
    return tuple(f"{stem}#{n}" if n > 1 else stem for stem, n in zip(stems, counts, strict=True))


class Lineup:
    """The bots that a process has loaded, for one duel after another."""

    def __init__(self) -> None:
        self.loaded: dict[str, LoadedBot] = {}

    def load(self, specs: Sequence[str]) -> list[Entrant]:
        """A bot that is named again is loaded once. Those that are not named are unloaded."""
        for spec in self.loaded.keys() - specs:
            unload(self.loaded.pop(spec).bot)
        for spec in specs:
            if spec not in self.loaded:
                self.loaded[spec] = load_bot(spec)
        return [Entrant(self.loaded[spec].bot, self.loaded[spec].label, spec) for spec in specs]

    def warnings(self) -> list[str]:
        return [*dict.fromkeys(text for one in self.loaded.values() for text in warnings_for(one))]

    def close(self) -> None:
        self.load([])
