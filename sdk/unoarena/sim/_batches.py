"""Many tables at once, with the observations and action indexes of `rl.Encoding`."""

from typing import Final

import numpy as np
from numba import float32, int8, int64

from unoarena.rules import _actions
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._table import NOBODY
from unoarena.sim import _rules
from unoarena.sim._engine import NO_ACTION, apply
from unoarena.sim._jit import inline, jit, kernel
from unoarena.sim._policies import choose
from unoarena.sim._records import Array, Record
from unoarena.sim._rounds import start_game
from unoarena.sim._rules import Rules
from unoarena.sim._sets import any_in, first, lowest_bit, rest, stored
from unoarena.sim._table import Table

NEW_GAME: Final = -1
"""In place of an action's index."""
OUTSIDE: Final = -1
"""In place of a policy: the seat's actions come from the caller."""

# The order of the `decision` part of an observation. A demand counts as a turn.
_DECISIONS: Final = (
    *(_rules.TURN, _rules.AFTER_DRAWING, _rules.PENALTY, _rules.UNO_CALL, _rules.CATCH),
    *(_rules.NAME_COLOR, _rules.CHOOSE_TARGET),
)


class Layout(Record):
    """Where each part of an observation starts, and the encoding's other constants."""

    hand: int
    unseen: int
    top: int
    color: int
    color_before: int
    hand_sizes: int
    drew_on: int
    named: int
    scores: int
    scoring: int
    draw_pile: int
    penalty: int
    decision: int
    full_hand: int
    first_play: int


@inline
def _place(table: Table, viewer: int, seat: int) -> int:
    place = (seat - viewer) * table.direction
    return place + table.seats if place < 0 else place


@inline
def _action(layout: Layout, table: Table, index: int) -> int:
    if index >= layout.first_play:
        return _actions.FIRST_PLAY + index - layout.first_play
    if index < _actions.FIRST_TARGET:
        return index
    place = index - _actions.FIRST_TARGET + 1
    return _actions.FIRST_TARGET + (table.seat + place * table.direction) % table.seats


@kernel(Rules.one, Layout.one, Table.many, int64[::1], int64[::1], int64[::1])
def advance(
    rules: Rules, layout: Layout, tables: Array, policies: Array, rows: Array, indexes: Array
) -> None:
    """Take a legal action at each of some tables, and play on until an OUTSIDE seat is asked."""
    for number in range(len(rows)):
        table, action = tables[rows[number]], NO_ACTION
        if indexes[number] == NEW_GAME:
            start_game(rules, table)
        else:
            action = _action(layout, table, indexes[number])
        while True:
            apply(rules, table, action)
            if table.winner != NOBODY or policies[table.seat] == OUTSIDE:
                break
            action = choose(rules, table, policies[table.seat])


@inline
def _mark(vector: Array, start: int, color: int) -> None:
    if color != NO_COLOR:
        vector[start + color] = 1


@jit
def _encode(rules: Rules, layout: Layout, table: Table, viewer: int, vector: Array) -> None:
    for index in range(len(vector)):
        vector[index] = 0
    hand, unseen = vector[layout.hand :], vector[layout.unseen :]
    for card in range(rules.kinds):
        copies, held = np.float32(rules.copies[card]), np.float32(table.hands[viewer, card])
        share = max(copies, np.float32(1))
        hand[card] = held / share
        unseen[card] = (copies - held - np.float32(table.discards[card])) / share
    vector[layout.top + table.top] = 1
    _mark(vector, layout.color, table.color)
    _mark(vector, layout.color_before, table.color_before)
    for seat in range(table.seats):
        place = _place(table, viewer, seat)
        vector[layout.hand_sizes + place] = min(table.sizes[seat] / layout.full_hand, 1)
        vector[layout.scores + place] = min(table.scores[seat] / table.target, 1)
        _mark(vector, layout.drew_on + place * NO_COLOR, table.drew_on[seat])
        _mark(vector, layout.named + place * NO_COLOR, table.named[seat])
    vector[layout.scoring + table.scoring] = 1
    vector[layout.draw_pile] = table.pile_size / rules.deck_size
    vector[layout.penalty] = min(table.penalty / layout.full_hand, 1)
    if viewer == table.seat:
        kind = _rules.TURN if table.asking == _rules.DEMAND else table.asking
        for index, decision in enumerate(_DECISIONS):
            vector[layout.decision + index] = decision == kind


@jit
def _mask(layout: Layout, table: Table, viewer: int, mask: Array) -> None:
    for index in range(len(mask)):
        mask[index] = 0
    if viewer != table.seat:
        return
    cards, others = stored(table.playable), table.others
    while any_in(cards):
        mask[layout.first_play + first(cards)] = 1
        cards = rest(cards)
    while others:
        index = lowest_bit(others)
        if index >= _actions.FIRST_TARGET:
            place = _place(table, viewer, index - _actions.FIRST_TARGET)
            index = _actions.FIRST_TARGET + place - 1
        mask[index] = 1
        others &= others - 1


@kernel(Rules.one, Layout.one, Table.many, int64, int64[::1], float32[:, ::1], int8[:, ::1])
def observe(
    rules: Rules,
    layout: Layout,
    tables: Array,
    viewer: int,
    rows: Array,
    observations: Array,
    masks: Array,
) -> None:
    """Fill in what one seat sees at each of some tables."""
    for number in range(len(rows)):
        table = tables[rows[number]]
        _encode(rules, layout, table, viewer, observations[number])
        _mask(layout, table, viewer, masks[number])
