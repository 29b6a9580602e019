"""Chances as one seat sees them: the hidden cards are dealt many times, as they could well be."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numba import float64, int64, uint32

from unoarena._core.game_log import GameLog
from unoarena.analysis._evaluator import Evaluator, Model, add_estimate, lot, model
from unoarena.analysis._notes import Notes, note
from unoarena.bots._champion.traits import WILD
from unoarena.rules import _codes
from unoarena.sim._engine import apply
from unoarena.sim._jit import inline, jit, kernel, whole
from unoarena.sim._positions import Hidden, deal_hidden
from unoarena.sim._records import Array
from unoarena.sim._rules import PENALTY, Rules
from unoarena.sim._sets import any_in, both, first, rest, stored
from unoarena.sim._table import Table, below, give, hand_of, random_word, remove

UNKNOWN: Final = -1.0
TABLES: Final = 3
"""What the seat knows, one way to fill in the rest, and one to try things on."""

_TRIES: Final = 40
_TEMPTED: Final = 0.4
"""How often a bot that is not known plays a card as a bluff, against when it would be honest."""


class Sight(NamedTuple):
    """A position as a seat knows it. The arrays are as `load_view` fills them."""

    rules: Rules
    tables: Array
    hidden: Array
    codes: Array
    """The events so far, as it saw them."""
    seat: int


class Estimates(NamedTuple):
    chances: Array
    """By action, and then by seat."""
    gains: Array
    errors: Array
    """By action: what it gives the seat over the first one, and the standard error of that."""


def codes_seen_by(log: GameLog, seat: int) -> Array:
    return np.array(_codes.seen_by(log._codes, 0, len(log._codes), seat), np.uint32)


@inline
def _exchange(rules: Rules, table: Table, notes: Notes, seat: int, card: int) -> None:
    """For a card of the pile that the seat could well hold."""
    for _ in range(_TRIES if table.pile_size else 0):
        place = below(table, table.pile_size)
        other = whole(table.pile[place])
        color = rules.colors[other]
        if color == WILD or table.in_color[seat, color] < notes.could_be[seat, color]:
            remove(rules, table, seat, card)
            give(rules, table, seat, other)
            table.pile[place] = card
            if seat == table.actor and table.evidence[card]:
                table.evidence[card] -= 1
                table.evidence[other] += 1
            return


@jit
def _heed_draws(rules: Rules, known: Table, notes: Notes, table: Table) -> None:
    """A seat that drew on a colour has no more of it than it has gained since."""
    for seat in range(table.seats):
        for color in range(WILD):
            cards = both(hand_of(table, seat), stored(rules.of_color[color]))
            while any_in(cards):
                card, cards = first(cards), rest(cards)
                for _ in range(whole(table.hands[seat, card]) - whole(known.hands[seat, card])):
                    if table.in_color[seat, color] > notes.could_be[seat, color]:
                        _exchange(rules, table, notes, seat, card)


@inline
def _is_bluff(rules: Rules, table: Table) -> bool:
    for card in range(rules.kinds):
        color = rules.colors[card]
        if table.evidence[card] and (
            color == table.color_before or (color == WILD and rules.wilds_bluff)
        ):
            return True
    return False


@jit
def _deal(
    rules: Rules, notes: Notes, tables: Array, hidden: Array, bluffing: float, source: Table
) -> None:
    """From the first of `tables` and `hidden` to the second."""
    known, table = tables[0], tables[1]
    at_stake = known.asking == PENALTY and rules.challengeable[known.top] != 0
    wanted = lot(source) < bluffing
    for _ in range(_TRIES):
        seed = random_word(source)
        tables[1], hidden[1] = tables[0], hidden[0]
        table.random = seed
        deal_hidden(rules, table, hidden[1])
        _heed_draws(rules, known, notes, table)
        if not at_stake:
            return
        bluff = _is_bluff(rules, table)
        if (not bluff or lot(source) < _TEMPTED) if bluffing == UNKNOWN else bluff == wanted:
            return


@kernel(
    *(Rules.one, Model.one, Evaluator.one, Table.many, Hidden.many, uint32[::1], int64[::1]),
    *(float64, float64[:, :, ::1]),
)
def sample(
    rules: Rules,
    model: Model,
    evaluator: Evaluator,
    tables: Array,
    hidden: Array,
    codes: Array,
    actions: Array,
    bluffing: float,
    chances: Array,
) -> None:
    """Fill in `chances`, by sample, action and seat. A sample's actions share their cards."""
    for code in codes:
        note(rules, evaluator.notes, whole(code))
    known, trial = tables[0], tables[2]
    for number in range(len(chances)):
        _deal(rules, evaluator.notes, tables, hidden, bluffing, known)
        seed = random_word(known)
        for place in range(len(actions)):
            tables[2] = tables[1]
            apply(rules, trial, actions[place])
            add_estimate(rules, model, evaluator, trial, seed, 1.0, chances[number, place])


def estimate(
    sight: Sight,
    evaluator: Evaluator,
    actions: Sequence[int],
    samples: int,
    seed: int,
    bluffing: float = UNKNOWN,
) -> Estimates:
    """`bluffing` is the chance that a card which the seat may challenge was a bluff."""
    position, evaluator.notes = sight.tables[0], Notes.new()
    position.random = seed
    found = np.zeros((samples, len(actions), position.seats))
    about = sight.tables, sight.hidden, sight.codes, np.array(actions, np.int64)
    sample(sight.rules, model(), evaluator, *about, bluffing, found)
    gains = found[:, :, sight.seat] - found[:, :1, sight.seat]
    return Estimates(found.mean(axis=0), gains.mean(axis=0), gains.std(axis=0) / samples**0.5)
