"""Finding a bot in games, by the name that a person would give it."""

from collections.abc import Collection, Iterable

from unoarena._core.game_log import GameLog
from unoarena._core.text import some
from unoarena.errors import InvalidInputError, NotFoundError


def match_name(wanted: str, names: Collection[str]) -> str:
    """The one of `names` that is meant. Its owner, version and settings may be left out."""

    def spellings(name: str) -> list[set[str]]:
        """The closest first."""
        bare = name.partition("@")[0].partition("(")[0]
        return [
            {name},
            {name.lower(), bare.lower()},
            {x.rpartition("/")[2].lower() for x in (name, bare)},
        ]

    for closeness, text in enumerate([wanted, wanted.lower(), wanted.lower()]):
        found = sorted(name for name in names if text.strip() in spellings(name)[closeness])
        if len(found) > 1:
            raise InvalidInputError(f"{wanted} could be {some(found)}. Name one of those.")
        if found:
            return found[0]
    if not names:
        raise NotFoundError("There are no games to analyse.")
    raise NotFoundError(f"{wanted[:80]} is not in these games. They have: {some(sorted(names))}.")


def seats_of(bot: str, games: Iterable[GameLog]) -> tuple[str, list[tuple[GameLog, int]]]:
    """Its name in the games, and each seat that it played itself, to the end or to a forfeit."""
    logs = list(games)
    name = match_name(bot, {each for log in logs for each in log.bots})
    seats = [
        (log, seat)
        for log in logs
        for seat, each in enumerate(log.bots)
        if each == name and seat not in log.stand_ins
    ]
    if not seats:
        raise NotFoundError(f"{name} had gone, and random finished each of these games for it.")
    return name, seats
