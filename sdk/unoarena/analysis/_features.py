"""The start of a turn, with every hand known, as a sparse row of numbers for each seat.

The trained weights depend on every line. Colours are listed by their part in the position, the
active one first and then by how many the seat holds, so that no colour is learned apart.
"""

from typing import Final

import numpy as np

from unoarena.analysis._deck import Deck
from unoarena.analysis._styles import STYLES
from unoarena.bots._champion.traits import ATTACK, FAMILIES, PLAIN, WILD
from unoarena.rules import _actions
from unoarena.sim._jit import inline, jit
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rounds import worth
from unoarena.sim._rules import Rules
from unoarena.sim._sets import (
    NO_CARDS,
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
from unoarena.sim._table import Table, after, hand_of, matching

FEATURES: Final = 432
"""Room for them all."""


class Row(Record):
    """The features that are not zero."""

    count: int
    width: int
    places: Array = array(np.int32, FEATURES)
    values: Array = array(np.float32, FEATURES)


class Hand(Record):
    worth: int
    left: int
    """How many cards it would have after playing on from here for as long as it can."""
    left_at_best: int
    """The same, if it could start with any card."""
    colored: Array = array(np.int64, 2)
    reach: Array = array(np.int64, 2)
    """The coloured cards on which it can play a coloured one."""
    counts: Array = array(np.int16, WILD + 1, FAMILIES)
    links: Array = array(np.int16, WILD)
    """By colour, how many of its cards have a symbol that it holds in another colour too."""


class Survey(Record):
    """What the rows of a position share."""

    pile: int
    """The sum of its cards' `Deck.counters`."""
    order: Array = array(np.int64, WILD)
    hands: Array = array(Hand.dtype, _actions.MAX_SEATS)


@inline
def _left_after_a_run(deck: Deck, table: Table, seat: int, fitting: Cards) -> int:
    cards, left = hand_of(table, seat), int(np.int64(table.sizes[seat]))
    keepers = stored(deck.keep_turn[np.uint8(table.playing == 2)])
    while any_in(both(both(cards, keepers), fitting)):
        card = first(both(both(cards, keepers), fitting))
        left -= table.hands[seat, card]
        cards, fitting = without(cards, just(card)), either(fitting, stored(deck.follows[card]))
    return left - any_in(both(cards, fitting))


@jit
def _sum_up(rules: Rules, deck: Deck, table: Table, seat: int, hand: Hand) -> None:
    for color in range(WILD + 1):
        for family in range(FAMILIES):
            hand.counts[color, family] = 0
    for color in range(WILD):
        hand.links[color] = 0
    cards, reach = hand_of(table, seat), NO_CARDS
    colored = without(cards, stored(rules.of_color[WILD]))
    while any_in(cards):
        card = np.uint8(first(cards))
        color = rules.colors[card]
        hand.counts[color, deck.family[card]] += table.hands[seat, card]
        if color != WILD:
            reach = either(reach, stored(deck.follows[card]))
            hand.links[color] += size_of(both(colored, stored(rules.same_symbol[card]))) > 1
        cards = rest(cards)
    hand.colored[0], hand.colored[1] = colored
    hand.reach[0], hand.reach[1] = reach
    hand.worth = worth(rules, table, seat)
    hand.left_at_best = _left_after_a_run(deck, table, seat, (-1, -1))
    hand.left = _left_after_a_run(deck, table, seat, matching(rules, table))


@jit
def survey(rules: Rules, deck: Deck, table: Table, found: Survey) -> None:
    pile = 0
    for place in range(table.pile_size):
        pile += deck.counters[table.pile[place]]
    found.pile = pile
    for seat in range(table.seats):
        if table.present[seat]:
            _sum_up(rules, deck, table, seat, found.hands[seat])


@inline
def _amount(row: Row, value: float) -> None:
    count = np.uint32(row.count)
    row.places[count], row.values[count] = row.width, value
    row.count += value != 0
    row.width += 1


@inline
def _one_of(row: Row, choice: int, choices: int) -> None:
    """The first choice has no feature, and the last stands for any greater."""
    count = np.uint32(row.count)
    row.places[count], row.values[count] = row.width + min(choice, choices - 1) - 1, 1
    row.count += choice > 0
    row.width += choices - 1


@inline
def _put_table(rules: Rules, deck: Deck, table: Table, found: Survey, seat: int, row: Row) -> None:
    _one_of(row, table.playing - 2, 5)
    _one_of(row, deck.stacking + 2 * (not deck.challenges), 4)
    _one_of(row, (not rules.may_decline) + 2 * (rules.most_drawn > 1), 4)
    _one_of(row, deck.hands_move + 2 * rules.wilds_bluff, 4)
    _amount(row, max(0, 16 - table.pile_size) / 16)
    for family in range(FAMILIES):
        _amount(
            row, min(15 * (found.pile >> 8 * (WILD + family) & 0xFF) / (table.pile_size + 2), 3)
        )
    other, turns = table.seat, 0
    while other != seat:
        other, turns = after(table, other, table.direction), turns + 1
    _one_of(row, turns, 6)
    _amount(row, after(table, seat, table.direction) == table.seat)


@inline
def _rank(table: Table, seat: int, color: int) -> int:
    following = after(table, seat, table.direction)
    held = 256 * int(table.in_color[seat, color]) - int(table.in_color[following, color])
    return held + 2**20 * (color == table.color)


@jit
def _order_colors(table: Table, seat: int, order: Array) -> None:
    for color in range(WILD):
        place, rank = color, _rank(table, seat, color)
        while place and _rank(table, seat, order[place - 1]) < rank:
            order[place] = order[place - 1]
            place -= 1
        order[place] = color


@jit
def _put_outline(table: Table, seat: int, hand: Hand, styles: Array, row: Row) -> None:
    size, wilds = table.sizes[seat], table.in_color[seat, WILD]
    _one_of(row, size, 11)
    _amount(row, max(0, min(size, 40) - 10) / 8)
    _one_of(row, size - wilds, 6)
    _one_of(row, wilds, 4)
    _one_of(row, hand.counts[WILD, ATTACK], 3)
    _one_of(row, hand.left + 1, 7)
    _one_of(row, styles[seat], STYLES)


@jit
def _put_hand(
    rules: Rules, deck: Deck, table: Table, found: Survey, seat: int, rival: int, row: Row
) -> None:
    """Its cards by colour, and how they meet those of a rival."""
    hand, theirs = found.hands[seat], found.hands[rival]
    colored = stored(hand.colored)
    unanswered = without(colored, stored(theirs.reach))
    colors = lone = 0
    for color in found.order:
        count, of_color = table.in_color[seat, color], stored(rules.of_color[color])
        colors += count > 0
        lone += count == 1 and not hand.links[color]
        _one_of(row, count, 6)
        _one_of(row, count - hand.counts[color, PLAIN] - hand.counts[color, ATTACK], 3)
        _one_of(row, hand.counts[color, ATTACK], 3)
        _one_of(row, hand.links[color], 3)
        _one_of(row, size_of(both(unanswered, of_color)), 3)
        _amount(row, any_in(both(both(colored, of_color), stored(deck.demanded))))
        _amount(row, any_in(both(both(colored, of_color), stored(deck.movers))))
        _one_of(row, (table.drew_on[seat] == color) + 2 * (table.named[seat] == color), 4)
    _one_of(row, colors, 5)
    _one_of(row, lone, 4)
    for family in range(ATTACK):
        _one_of(row, hand.counts[WILD, family], 3)
    _one_of(row, hand.left_at_best + 1, 9)
    _one_of(row, size_of(both(colored, stored(deck.movers))), 4)
    _one_of(row, size_of(both(colored, stored(theirs.reach))), 7)
    _amount(row, min(hand.worth, 600) / 100)
    fitting = both(colored, matching(rules, table))
    keepers = stored(deck.keep_turn[1])
    _one_of(row, size_of(fitting), 4)
    _one_of(row, size_of(both(fitting, keepers)), 3)
    _one_of(row, size_of(both(fitting, unanswered)), 3)
    _one_of(row, size_of(without(fitting, stored(rules.of_color[table.color]))), 3)
    _amount(row, any_in(both(fitting, stored(deck.movers))))


@jit
def describe(
    rules: Rules, deck: Deck, table: Table, styles: Array, found: Survey, seat: int, row: Row
) -> None:
    """Fill in a seat's row, after `survey`."""
    row.count = row.width = 0
    following, previous = after(table, seat, table.direction), after(table, seat, -table.direction)
    _order_colors(table, seat, found.order)
    _put_table(rules, deck, table, found, seat, row)
    for color in found.order:
        _amount(row, 6 * (found.pile >> 8 * color & 0xFF) / (table.pile_size + 8) - 1.25)
    _put_outline(table, seat, found.hands[seat], styles, row)
    _put_hand(rules, deck, table, found, seat, following, row)
    _put_outline(table, following, found.hands[following], styles, row)
    _put_hand(rules, deck, table, found, following, seat, row)
    if previous == following:
        return
    _put_outline(table, previous, found.hands[previous], styles, row)
    theirs, mine = stored(found.hands[previous].colored), stored(found.hands[seat].reach)
    _one_of(row, size_of(both(theirs, mine)), 5)
    _one_of(row, size_of(without(theirs, mine)), 5)
    for color in found.order:
        _one_of(row, table.in_color[previous, color], 3)
    fewest, other = 8, after(table, following, table.direction)
    while other != previous:
        fewest, other = min(fewest, table.sizes[other]), after(table, other, table.direction)
    _one_of(row, 8 - fewest, 8)
