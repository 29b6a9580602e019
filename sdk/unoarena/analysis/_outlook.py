"""How an action leaves the seat that takes it, as amounts that a card counter would weigh.

The fitted styles depend on every line, and each amount uses only what the seat may know.
"""

from typing import Final

import numpy as np

from unoarena.analysis._deck import Deck
from unoarena.analysis._notes import Notes
from unoarena.bots._champion.traits import WILD
from unoarena.rules._table import NOBODY
from unoarena.sim._jit import inline, jit, whole
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rules import Rules
from unoarena.sim._sets import (
    NO_CARDS,
    WORD,
    Cards,
    any_in,
    both,
    either,
    first,
    just,
    rest,
    size_of,
    stored,
    without,
)
from unoarena.sim._table import Table, hand_of

AMOUNTS: Final = 32


class Unseen(Record):
    """The cards that the seat to decide cannot place."""

    each: float = array(np.float64)
    """One card's share of them."""
    wilds: float = array(np.float64)
    """The wilds' share."""
    once: Array = array(np.int64, 2)
    twice: Array = array(np.int64, 2)
    """The coloured cards with at least one unseen copy, and with two."""


@inline
def count_unseen(rules: Rules, table: Table, unseen: Unseen) -> None:
    hand, total = table.hands[np.uint8(table.seat)], rules.deck_size - table.discards_size
    for word in range(2):
        once = twice = 0
        for bit in range(WORD if rules.kinds > word * WORD else 0):
            card = np.uint8(word * WORD + bit)
            left = np.uint8(rules.copies[card] - table.discards[card] - hand[card])
            once, twice = once | whole(int(left > 0)) << bit, twice | whole(int(left > 1)) << bit
        colored = ~rules.of_color[WILD, word]
        unseen.once[word], unseen.twice[word] = once & colored, twice & colored
    total = max(1, total - table.sizes[np.uint8(table.seat)])
    unseen.each = 1 / total
    unseen.wilds = 1 - share_of(unseen, (-1, -1))


@inline
def share_of(unseen: Unseen, cards: Cards) -> float:
    count = size_of(both(cards, stored(unseen.once))) + size_of(both(cards, stored(unseen.twice)))
    return count * unseen.each


@inline
def _power(base: float, count: int) -> float:
    """For a count of up to 15."""
    result = 1.0
    for bit in range(4):
        result, base = result * (base if count >> bit & 1 else 1.0), base * base
    return result


@inline
def chance_of_none(
    notes: Notes, seat: int, size: int, color: int, of_color: float, others: float
) -> float:
    """That a hand has no card of a colour, nor of some others. Each is a share of the unseen."""
    size = min(size, 15)
    fresh = max(0, min(whole(notes.could_be[np.uint8(seat), np.uint8(color)]), size))
    elsewhere = max(0.0, 1 - others / (1.01 - of_color))
    return _power(max(0.0, 1 - of_color - others), fresh) * _power(elsewhere, size - fresh)


@inline
def _left_after_a_run(deck: Deck, table: Table, cards: Cards, fitting: Cards) -> int:
    """How many of its `cards` would stay in a hand that played on for as long as it could."""
    left, keepers = size_of(cards), stored(deck.keep_turn[np.uint8(table.playing == 2)])
    while any_in(both(both(cards, keepers), fitting)):
        card = first(both(both(cards, keepers), fitting))
        cards, fitting = without(cards, just(card)), either(fitting, stored(deck.follows[card]))
        left -= 1
    return left - any_in(both(cards, fitting))


@jit
def put_outlook(
    rules: Rules,
    deck: Deck,
    table: Table,
    notes: Notes,
    unseen: Unseen,
    played: int,
    color: int,
    follower: int,
    amounts: Array,
) -> None:
    """After a card, or NOBODY, has been played, and `follower` must match `color`."""
    seat, top = np.uint8(table.seat), np.uint8(table.top if played == NOBODY else played)
    cards, size = hand_of(table, table.seat), whole(table.sizes[seat])
    same, wilds = whole(table.in_color[seat, np.uint8(color)]), whole(table.in_color[seat, WILD])
    if played != NOBODY:
        cards = without(cards, just(played)) if table.hands[seat, top] == 1 else cards
        size, is_wild = size - 1, rules.colors[top] == WILD
        same, wilds = same - (not is_wild), wilds - is_wild
    all_wilds, suit = stored(rules.of_color[WILD]), stored(rules.of_color[np.uint8(color)])
    twins = without(without(stored(rules.same_symbol[top]), suit), all_wilds)
    left, reach, colors = without(cards, all_wilds), NO_CARDS, 0
    while any_in(left):
        reach, left = either(reach, stored(deck.follows[first(left)])), rest(left)
    for each in range(WILD):
        colors += any_in(both(cards, stored(rules.of_color[each])))
    follow_ups = both(cards, either(suit, twins))
    takers = stored(deck.keep_turn[1])
    theirs = max(1, whole(table.sizes[np.uint8(follower)]))
    mine, near, few = 1 / max(1, size), 1 / theirs, 1 / (size - wilds + 1)
    of_suit, of_twins = share_of(unseen, suit), share_of(unseen, twins)
    stuck = chance_of_none(notes, follower, theirs, color, of_suit, of_twins + unseen.wilds)
    cover, follows = share_of(unseen, reach) if colors else 1.0, any_in(follow_ups)
    run = _left_after_a_run(deck, table, cards, either(either(suit, twins), all_wilds))
    amounts[0], amounts[1], amounts[2], amounts[3] = near, theirs == 1, few, mine
    amounts[4], amounts[5] = max(0, min(size - wilds - theirs, 6)) / 6, min(wilds, 2) / 2
    amounts[6], amounts[7], amounts[8] = same * few, same > 0, (same > 0) * mine
    amounts[9], amounts[10] = any_in(both(both(cards, suit), takers)), 4 * of_suit - 1
    amounts[11] = 13 * of_twins
    amounts[12], amounts[13], amounts[14] = cover, cover * mine, colors / 4
    amounts[15] = wilds > 0 and size - wilds <= 1
    amounts[16], amounts[17], amounts[18] = (
        follows,
        follows * mine,
        any_in(both(follow_ups, takers)),
    )
    amounts[19], amounts[20], amounts[21] = stuck, stuck * near, stuck * follows
    amounts[22], amounts[23] = run == 0, 1 / (run + 1)
    acting = min(size_of(both(cards, takers)), 4)
    amounts[24], amounts[25], amounts[26] = acting / 2, acting * few, acting * near
    amounts[27], amounts[28] = min(size, 12) / 6, min(theirs, 12) / 6
    amounts[29], amounts[30] = min(notes.draws[seat], 3), min(notes.draws[np.uint8(follower)], 3)
    amounts[31] = (size > 2) * (theirs > 2) * wilds * few
