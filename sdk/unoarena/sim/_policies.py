"""How seats choose in a playout. Each uses only what its seat may know."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from unoarena.errors import InvalidInputError
from unoarena.rules import _actions
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._spelling import unknown
from unoarena.sim import _rules
from unoarena.sim._jit import inline, jit
from unoarena.sim._records import Array
from unoarena.sim._rules import Rules
from unoarena.sim._sets import Cards, any_in, first, last, lowest_bit, rest, stored, without
from unoarena.sim._table import Table, after, below, random_word

POLICIES: Final = ("heuristic", "greedy", "random")
HEURISTIC, GREEDY, RANDOM = range(len(POLICIES))

# The heuristic's numbers were chosen by playing it against itself at two seats and at four.
_FEW_COLORED: Final = 2
_FEW_CARDS: Final = 3
_MANY_CARDS: Final = 7


def policy_numbers(names: Sequence[object]) -> Array:
    texts = [str(name).lower() for name in names]
    for text in texts:
        if text not in POLICIES:
            raise InvalidInputError(unknown("policy", text, POLICIES))
    return np.array([POLICIES.index(text) for text in texts], np.int64)


@inline
def _random_card(table: Table, cards: Cards) -> int:
    """Any of them, with each copy as likely as the next."""
    hand, copies, left = table.hands[table.seat], 0, cards
    while any_in(left):
        copies += hand[first(left)]
        left = rest(left)
    lot = below(table, copies) - hand[first(cards)]
    while lot >= 0:
        cards = rest(cards)
        lot -= hand[first(cards)]
    return first(cards)


@inline
def _dearest_card(rules: Rules, table: Table, cards: Cards) -> int:
    best = 0
    while any_in(cards):
        lot = random_word(table) & 0xFFFF
        points = int(np.int64(rules.points[first(cards)]))
        best = max(best, (points << 16 | lot) << 8 | first(cards))
        cards = rest(cards)
    return best & 0xFF


@inline
def _hints(table: Table, seat: int, color: int) -> int:
    """1 if a seat seems to lack a colour, and -1 if it seems to want it."""
    who = np.uint8(seat)
    return int(np.int64(table.drew_on[who] == color) - np.int64(table.named[who] == color))


@inline
def _best_colored_card(rules: Rules, table: Table, cards: Cards, following: int) -> int:
    """Leave a colour that the next seat lacks, or else one that the hand has plenty of, or none.

    Of two equal cards the later is taken, so one that acts goes before a number.
    """
    best, in_color = 0, table.in_color[np.uint8(table.seat)]
    danger = table.sizes[np.uint8(following)] <= _FEW_CARDS
    while any_in(cards):
        card = np.uint8(first(cards))
        color, acts = rules.colors[card], rules.program[card] != _rules.TURN
        appeal = 8 * (1 + _hints(table, following, color)) + 4 * (danger & acts)
        appeal += in_color[color] + 4 * (in_color[color] == 1)
        best = max(best, appeal << 8 | card)
        cards = rest(cards)
    return best & 0xFF


@inline
def _heuristic_play(rules: Rules, table: Table, cards: Cards) -> int:
    """It keeps a wild for the end, and draws rather than spend its only one early."""
    seat, following = table.seat, after(table, table.seat, table.direction)
    colored = without(cards, stored(rules.of_color[NO_COLOR]))
    if any_in(colored):
        return _actions.FIRST_PLAY + _best_colored_card(rules, table, colored, following)
    wilds = table.in_color[seat, NO_COLOR]
    near_the_end = table.sizes[seat] - wilds <= _FEW_COLORED or table.sizes[following] <= _FEW_CARDS
    if near_the_end or wilds > 1 or table.penalty or not table.others:
        return _actions.FIRST_PLAY + last(cards)
    return _actions.DRAW if table.asking == _rules.TURN else _actions.PASS


@inline
def _best_color(table: Table, policy: int) -> int:
    """The one most held, with ties by lot. The heuristic minds the next seat's hints too."""
    best, lots, following = 0, random_word(table), after(table, table.seat, table.direction)
    for color in range(NO_COLOR):
        appeal = int(np.int64(table.in_color[table.seat, color]))
        if policy == HEURISTIC and appeal:
            appeal += 4 + 2 * _hints(table, following, color)
        best = max(best, (appeal << 16 | lots >> 16 * color & 0xFFFF) << 8 | color)
    return best & 0xFF


@jit
def _target(table: Table, policy: int) -> int:
    """At random, or else the opponent with the fewest cards."""
    seat = target = after(table, table.seat, table.direction)
    for count in range(2, table.playing):
        seat = after(table, seat, table.direction)
        if (
            below(table, count) == 0
            if policy == RANDOM
            else table.sizes[seat] < table.sizes[target]
        ):
            target = seat
    return target


@inline
def _suspects_a_bluff(table: Table) -> bool:
    """A large hand is likely to have had the colour, unless its seat has drawn on that."""
    return bool(table.held >= _MANY_CARDS and table.drew_on[table.actor] != table.color_before)


@inline
def choose(rules: Rules, table: Table, policy: int) -> int:
    """The action of the seat that is to decide."""
    cards, asking = stored(table.playable), table.asking
    if any_in(cards):
        if policy == HEURISTIC:
            return _heuristic_play(rules, table, cards)
        card = (
            _dearest_card(rules, table, cards) if policy == GREEDY else _random_card(table, cards)
        )
        return _actions.FIRST_PLAY + card
    if asking == _rules.NAME_COLOR:
        color = below(table, NO_COLOR) if policy == RANDOM else _best_color(table, policy)
        return _actions.FIRST_COLOR + color
    if asking == _rules.CHOOSE_TARGET:
        return _actions.FIRST_TARGET + _target(table, policy)
    if asking == _rules.PENALTY:
        challenges = policy == HEURISTIC and _suspects_a_bluff(table)
        return _actions.CHALLENGE if challenges else _actions.ACCEPT
    # It calls UNO, catches, or draws for want of a card.
    return lowest_bit(table.others)
