"""The rules of thumb that many authors arrive at alone, and how each would answer. No I/O.

One ranks the playable cards by up to three preferences, such as "no wild, then the most points,
then the colour held most", and takes the first or the last of those that tie.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from unoarena._core.similarity.positions import positions
from unoarena.rules import Card, Variant, View

_MOST_PREFERENCES = 3
_ATTACKS = ("reverse", "skip", "draw-two", "wild-draw-four")


def _traits(card: Card, view: View) -> tuple[int, ...]:
    return (
        card.is_wild,
        card.number is None and not card.is_wild,
        card.points,
        0 if card.is_wild else sum(other.color == card.color for other in view.hand),
        card.color == view.color,
        _ATTACKS.index(card.symbol) + 1 if card.symbol in _ATTACKS else 0,
        card.symbol in _ATTACKS[2:],
    )


def _orders(card: Card, view: View) -> tuple[int, ...]:
    return view.playable.index(card), view.hand.index(card)


@lru_cache(maxsize=4)
def plain_answers(
    variants: tuple[Variant, ...], seats: int, scoring: str, target: int
) -> NDArray[np.uint8]:
    """A row for each rule, with its answer in each of the fixed positions."""
    views = [game.view(game.seat) for game in positions(variants, seats, scoring, target)]
    if not views:
        return np.zeros((1, 0), np.uint8)
    width = max(len(view.playable) for view in views)
    playable = np.array([[at < len(view.playable) for at in range(width)] for view in views])
    tables = []
    for describe in (_traits, _orders):
        values = np.array([describe(card, view) for view in views for card in view.playable])
        table = np.zeros((values.shape[1], width, len(views)), np.float32)
        table.T[playable] = values
        tables.append([*table, *-table])
    preferences, orders = tables

    def narrowed(left: NDArray[np.bool_], depth: int) -> Iterator[NDArray[np.bool_]]:
        yield left
        for preference in preferences if depth else ():
            scores = np.where(left, preference, -np.inf)
            if ((best := scores == scores.max(axis=0)) != left).any():
                yield from narrowed(best, depth - 1)

    ties = {each.tobytes(): each for each in narrowed(playable.T, _MOST_PREFERENCES)}.values()
    answers = [np.where(tie, order, -np.inf).argmax(axis=0) for tie in ties for order in orders]
    return np.array(answers, np.uint8)
