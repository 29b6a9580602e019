"""The fixed positions that are put to every upload, so that their answers can be compared."""

import itertools
from collections.abc import Iterator, Sequence
from random import Random
from typing import Final

from unoarena.rules import Game, Variant

POSITIONS: Final = 600
NO_ANSWER: Final = 255
"""Any other answer is an index into the legal actions, in one byte."""

SAME_LUCK: Final = slice(0, None, 2)
"""Here all bots get the same seed, so a house bot's subclass breaks ties just as it does."""
OWN_LUCK: Final = slice(1, None, 2)
"""Here each gets its own, so two bots that choose by lot do not agree."""

_MOST_A_GAME: Final = 8
_MOST_MOVES: Final = 300
_MOST_GAMES: Final = 4 * POSITIONS
_SHARE_ASKED: Final = 0.5


def positions(variants: Sequence[Variant], seats: int, scoring: str, target: int) -> Iterator[Game]:
    """Games in which `game.seat` has several cards to choose from. Each holds until the next.

    There are fewer than POSITIONS only if the variants hardly ever give a choice.
    """
    games = (
        Game(variants[number % len(variants)], seats, seed=number, scoring=scoring, target=target)
        for number in range(_MOST_GAMES)
    )
    found = (each for game in games for each in itertools.islice(_choices(game), _MOST_A_GAME))
    return itertools.islice(found, POSITIONS)


def bot_seed(position: int, subject: int) -> int:
    return position + POSITIONS * subject * (position % 2)


def _choices(game: Game) -> Iterator[Game]:
    # Of a generator's methods, only this one gives the same numbers in every Python.
    chance = Random(game.seed).random
    for _ in range(_MOST_MOVES):
        if game.over:
            return
        view = game.view(game.seat)
        if len(view.playable) > 1 and not view.penalty and chance() < _SHARE_ASKED:
            yield game
        # The plays come first among the actions.
        legal = game.legal_actions()
        options = legal[: len(view.playable)] or legal
        game.apply(options[int(chance() * len(options))])
