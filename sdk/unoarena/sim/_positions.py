"""From the referee's games and views to the simulator's tables."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from unoarena.errors import InvalidInputError
from unoarena.rules import Game, View, _actions, _table
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._guess import guess_from
from unoarena.rules._history import latest_colors
from unoarena.rules._variant import MAX_CARD_KINDS
from unoarena.sim._jit import jit
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rounds import SCORINGS
from unoarena.sim._rules import KINDS, TURN, FlatVariant, Rules
from unoarena.sim._sets import words
from unoarena.sim._table import Table, add_to_pile, below, give, pick

_SAME_IN_BOTH: Final = (
    *("winner", "seat", "round", "dealer", "turns", "top", "color", "direction", "cursor", "again"),
    *("actor", "victim", "chosen", "catcher", "color_before", "held", "carried", "penalty"),
)


class Hidden(Record):
    """What is left to deal. The cards that could be anywhere are in the table's pile."""

    missing: Array = array(np.int64, _actions.MAX_SEATS)
    """How many cards each hand lacks."""
    reshuffled: Array = array(np.uint8, 256)
    """Unseen cards of the last reshuffle, of which `in_pile` have not been drawn."""
    reshuffled_size: int
    in_pile: int
    buried: Array = array(np.uint8, 256)
    """Cards that are known to be in the pile, from a seat that left."""
    buried_size: int


def seat_players(table: Table, present: Sequence[bool], scoring: str, target: int) -> None:
    seats = len(present)
    table.seats, table.playing = seats, sum(present)
    table.scoring, table.target = SCORINGS.index(scoring), target
    table.present[:seats] = present
    for seat in range(seats):
        for way, direction in enumerate((1, -1)):
            around = ((seat + direction * step) % seats for step in range(1, seats + 1))
            table.neighbours[way, seat] = next(other for other in around if present[other])


def load_game(flat: FlatVariant, game: Game, table: Table) -> None:
    """Fill an empty table with all of a game but the order of its draw pile."""
    source = game._table
    load_table(flat, source, source.hands, source.pile, table)
    if source.recording:
        view = game.view(0)
        _load_habits(view, table)


def load_view(flat: FlatVariant, view: View, table: Table, hidden: Hidden) -> None:
    """Fill an empty table with what a seat knows. `deal_hidden` completes it."""
    guess = guess_from(view)
    layout = guess.layout
    hands = [*layout.hands]
    hands[view.seat] = guess.table.hands[view.seat]
    load_table(flat, guess.table, hands, layout.loose, table)
    _load_habits(view, table)
    hidden.missing[: len(hands)] = np.subtract(guess.sizes, [len(hand) for hand in hands])
    hidden.reshuffled[: len(layout.for_top)] = layout.for_top
    hidden.reshuffled_size = len(layout.for_top)
    hidden.in_pile = min(guess.recall.reshuffled_left, len(layout.for_top))
    hidden.buried[: len(layout.bottom)] = layout.bottom
    hidden.buried_size = len(layout.bottom)
    # Compiled code would read past the end of the pile.
    if hidden.missing.sum() > table.pile_size + hidden.reshuffled_size - hidden.in_pile:
        raise InvalidInputError("The hands of this view hold more cards than its events leave.")


def load_table(
    flat: FlatVariant, source: _table.Table, hands: list[list[int]], pile: list[int], table: Table
) -> None:
    seat_players(table, source.present, source.scoring, source.target)
    for name in _SAME_IN_BOTH:
        setattr(table, name, getattr(source, name))
    table.scores[: source.seats] = source.scores
    table.drew_on[:] = table.named[:] = NO_COLOR
    for seat, hand in enumerate(hands):
        table.hands[seat] = _counts(hand)
        table.holds[seat] = words(sum({1 << card for card in hand}))
        table.in_color[seat] = _counts([source.catalogue.colors[c] for c in hand], NO_COLOR + 1)
        table.sizes[seat] = len(hand)
    table.evidence[:] = _counts(hands[source.actor][: source.held])
    # Sorted, so that a seed gives the same playouts whatever the pile's real order is.
    table.pile[: len(pile)], table.pile_size = sorted(pile), len(pile)
    table.discards[:], table.discards_size = _counts(source.discards), len(source.discards)
    if source.winner == _table.NOBODY:
        table.asking = KINDS[type(source.asking)]
        table.step = flat.place_of(source.steps[-1]) if source.steps else TURN
        legal = sum(1 << action for action in source.choices.ids)
        table.playable[:] = words(legal >> _actions.FIRST_PLAY)
        table.others = legal % (1 << _actions.FIRST_PLAY)


def _load_habits(view: View, table: Table) -> None:
    latest = latest_colors(view)
    table.color_before = latest.before
    table.drew_on[: table.seats] = latest.drew_on
    table.named[: table.seats] = latest.named


def _counts(values: list[int], length: int = MAX_CARD_KINDS) -> Array:
    return np.bincount(np.array(values, np.intp), minlength=length)


@jit
def deal_hidden(rules: Rules, table: Table, hidden: Hidden) -> None:
    """Deal the cards that a view hides. It reorders `hidden.reshuffled`."""
    cards = hidden.reshuffled
    for place in range(hidden.in_pile):
        other = place + below(table, hidden.reshuffled_size - place)
        cards[place], cards[other] = cards[other], cards[place]
    for place in range(hidden.in_pile, hidden.reshuffled_size):
        add_to_pile(table, cards[place])
    for seat in range(table.seats):
        for _ in range(hidden.missing[seat]):
            card = pick(table)
            if seat == table.actor and table.sizes[seat] < table.held:
                table.evidence[card] += 1
            give(rules, table, seat, card)
    for place in range(hidden.in_pile):
        add_to_pile(table, cards[place])
    for place in range(hidden.buried_size):
        add_to_pile(table, hidden.buried[place])
