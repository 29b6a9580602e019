"""What the evaluator needs to know of a variant's cards, as flat tables."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from unoarena.bots._champion.traits import FAMILIES, WILD, Traits
from unoarena.rules import Variant
from unoarena.rules._variant import MAX_CARD_KINDS
from unoarena.sim._records import Array, Record, array
from unoarena.sim._sets import words

SWAPS, PASSES, SORTS = range(2 * FAMILIES, 2 * FAMILIES + 3)


class Deck(Record):
    """Its arrays are indexed by card id, or are sets of cards."""

    stacking: int
    challenges: int
    hands_move: int
    keep_turn: Array = array(np.int64, 2, 2)
    """The cards after which a seat goes again: at a larger table, and then against one opponent."""
    movers: Array = array(np.int64, 2)
    """The cards that swap or pass hands."""
    demanded: Array = array(np.int64, 2)
    """The cards that answer some card's demand."""
    follows: Array = array(np.int64, MAX_CARD_KINDS, 2)
    """The coloured cards that can be played on a card. After a wild, any of them can."""
    counters: Array = array(np.int64, MAX_CARD_KINDS)
    """A 1 in the byte of its colour, or of its family if it is wild, so that a sum counts all."""
    family: Array = array(np.uint8, MAX_CARD_KINDS)
    sorts: Array = array(np.uint8, MAX_CARD_KINDS)
    """Its family, counting those of wilds apart; or one of the two sorts that move hands."""


@lru_cache(maxsize=64)
def deck_of(variant: Variant) -> Deck:
    traits, deck = Traits(variant), Deck.new()
    cards = range(traits.kinds)
    colored = [card for card in cards if traits.color[card] != WILD]
    deck.stacking, deck.challenges = traits.stacking, traits.challenges
    deck.hands_move = traits.hands_move
    deck.keep_turn[0] = _set(card for card in cards if traits.again[card])
    deck.keep_turn[1] = _set(
        card for card in cards if traits.again[card] or traits.stops[card] or traits.reverses[card]
    )
    deck.movers[:] = _set(card for card in cards if traits.swaps[card] or traits.passes[card])
    deck.demanded[:] = _set(
        card for card in colored if any(bits >> traits.symbol[card] & 1 for bits in traits.demands)
    )
    for card in cards:
        color, symbol, family = traits.color[card], traits.symbol[card], traits.family[card]
        deck.follows[card] = _set(
            other
            for other in colored
            if color in (WILD, traits.color[other]) or traits.symbol[other] == symbol
        )
        deck.counters[card] = 1 << 8 * (WILD + family if color == WILD else color)
        deck.family[card], deck.sorts[card] = family, family + FAMILIES * (color == WILD)
        if traits.swaps[card] or traits.passes[card]:
            deck.sorts[card] = SWAPS if traits.swaps[card] else PASSES
    return deck


def _set(cards: Iterable[int]) -> list[int]:
    return words(sum(1 << card for card in cards))
