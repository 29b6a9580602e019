"""Each challenger meets the field, which is everybody else, in one leg."""

import functools
from collections.abc import Sequence
from itertools import combinations
from math import comb

from unoarena._core.text import unknown
from unoarena.errors import InvalidInputError
from unoarena_server.tournaments.formats.pairings import Entrant, History, Pairing
from unoarena_server.tournaments.formats.ranking import by_win_rate
from unoarena_server.tournaments.formats.round_robin import TILE
from unoarena_server.tournaments.formats.sampling import sample, sampled_tables
from unoarena_server.tournaments.spec import Stage


def pair(
    stage: Stage, seats: int, entrants: Sequence[Entrant], history: History, seed: int
) -> list[Pairing]:
    if history:
        return []
    chosen = challengers(stage, entrants)
    taken = {each.id for each in chosen}
    field = [each for each in entrants if each.id not in taken and not each.withdrawn]
    size = min(seats - 1, len(field))
    count = sampled_tables(stage, seats, comb(len(field), size))
    owners = {each.owner for each in field} - {None} if count and seats > 2 else set()

    @functools.cache
    def opponents(without: str | None) -> list[tuple[int, ...]]:
        """The same tables for every challenger, bar one whose owner has bots in the field."""
        if not count:
            return list(combinations([each.id for each in field], size))
        rivals = [each for each in field if without is None or each.owner != without]
        rivals = rivals if len(rivals) >= size else field
        picks = sample([each.owner for each in rivals], size, count, seed)
        return [tuple(rivals[at].id for at in pick) for pick in picks]

    tiled = [
        ((row // TILE, column // TILE), Pairing((challenger.id, *others)))
        for row, challenger in enumerate(each for each in chosen if not each.withdrawn)
        for column, others in enumerate(
            opponents(challenger.owner if challenger.owner in owners else None)
        )
    ]
    return [table for _, table in sorted(tiled, key=lambda each: each[0])]


def challengers(stage: Stage, entrants: Sequence[Entrant]) -> list[Entrant]:
    """The entrants that the stage names as challengers, or else the top seed."""
    if not stage.challengers:
        return [each for each in entrants if each.competing][:1]
    # Either side may leave out the version; an exact name wins.
    named = {each.name.partition("@")[0]: each for each in reversed(entrants)}
    exact = {each.name: each for each in entrants}
    found = {}
    for name in stage.challengers:
        entrant = exact.get(name) or named.get(name) or exact.get(name.partition("@")[0])
        if entrant is None:
            raise InvalidInputError(unknown("challenger", name, exact))
        found[entrant.id] = entrant
    return list(found.values())


def count_tables(stage: Stage, seats: int, entrants: int, yardsticks: int) -> int:
    challenging = len(stage.challengers) or 1
    possible = comb(entrants + yardsticks - challenging, seats - 1)
    return challenging * (sampled_tables(stage, seats, possible) or possible)


def count_legs(stage: Stage, seats: int, players: int) -> int:
    return 1


def tiers(stage: Stage, entrants: Sequence[Entrant], history: History) -> list[list[int]]:
    return by_win_rate(stage, entrants, history)
