"""The state of a game, and the small moves that every rule is made of.

The fields mean what they do in the referee's `Table`. Hands and discards are counts by card id,
and the draw pile has no order: each card is picked from it at random, so nothing is shuffled.
"""

from typing import Final, Protocol

import numpy as np

from unoarena.rules import _codes
from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._cards import NO_COLOR
from unoarena.rules._table import NOBODY
from unoarena.rules._variant import MAX_CARD_KINDS
from unoarena.sim._jit import inline, jit
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rules import Rules
from unoarena.sim._sets import WORD, Cards, any_in, both, stored, without

EVENTS_KEPT: Final = 1024


class Table(Record):
    seats: int
    scoring: int
    target: int
    winner: int
    random: int

    # The decision.
    seat: int
    asking: int
    """The kind of step that asks."""
    playable: Array = array(np.int64, 2)
    others: int
    """The legal actions that play no card, as a bit for each id."""

    # The round.
    round: int
    dealer: int
    turns: int
    top: int
    color: int
    direction: int
    cursor: int
    again: int
    pile_size: int
    discards_size: int

    # The card that is taking effect.
    step: int
    interruption: int
    """A step that comes before `step`, unless it is TURN."""
    drawn: int
    actor: int
    victim: int
    chosen: int
    catcher: int
    color_before: int
    held: int
    carried: int
    penalty: int

    event_count: int
    foretold: int
    """While `event_count` is below this, `events` already holds the cards that are to come."""

    playing: int
    """How many seats have not left."""
    present: Array = array(np.uint8, MAX_SEATS)
    neighbours: Array = array(np.uint8, 2, MAX_SEATS)
    """The nearest seat that has not left: clockwise, and then the other way."""
    drew_on: Array = array(np.uint8, MAX_SEATS)
    named: Array = array(np.uint8, MAX_SEATS)
    sizes: Array = array(np.int16, MAX_SEATS)
    scores: Array = array(np.int32, MAX_SEATS)
    holds: Array = array(np.int64, MAX_SEATS, 2)
    in_color: Array = array(np.int16, MAX_SEATS, NO_COLOR + 1)
    pile: Array = array(np.uint8, 256)
    discards: Array = array(np.uint8, MAX_CARD_KINDS)
    evidence: Array = array(np.uint8, MAX_CARD_KINDS)
    """The actor's hand just after it played a card that can be challenged."""
    hands: Array = array(np.uint8, MAX_SEATS, MAX_CARD_KINDS)
    events: Array = array(np.uint32, EVENTS_KEPT)
    """The latest, as the referee codes them, in a ring."""


class HasGenerator(Protocol):
    random: int


@inline
def random_word(table: HasGenerator) -> int:
    """SplitMix64, by Steele, Lea and Flood."""
    table.random += -0x61C8864680B583EB
    word = np.uint64(table.random)
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(word ^ word >> np.uint64(31)))


@inline
def below(table: Table, count: int) -> int:
    """A random number from 0 to `count - 1`."""
    return (random_word(table) & 0xFFFFFFFF) * count >> 32


@inline
def emit(table: Table, kind: int, seat: int, value: int) -> None:
    table.events[table.event_count & (EVENTS_KEPT - 1)] = kind | seat << 8 | value << 16
    table.event_count += 1


@inline
def after(table: Table, seat: int, direction: int) -> int:
    """The nearest seat in a direction that has not left."""
    return int(np.int64(table.neighbours[np.uint8(direction < 0), np.uint8(seat)]))


@inline
def hand_of(table: Table, seat: int) -> Cards:
    return table.holds[np.uint8(seat), 0], table.holds[np.uint8(seat), 1]


@inline
def give(rules: Rules, table: Table, seat: int, card: int) -> None:
    # Unsigned, so that no index has to be checked for counting from the end.
    who, which = np.uint8(seat), np.uint8(card)
    table.hands[who, which] += 1
    table.holds[who, which // WORD] |= 1 << (card & (WORD - 1))
    table.in_color[who, rules.colors[which]] += 1
    table.sizes[who] += 1


@inline
def remove(rules: Rules, table: Table, seat: int, card: int) -> None:
    who, which = np.uint8(seat), np.uint8(card)
    table.hands[who, which] -= 1
    table.holds[who, which // WORD] ^= np.int64(table.hands[who, which] == 0) << (card & (WORD - 1))
    table.in_color[who, rules.colors[which]] -= 1
    table.sizes[who] -= 1


@inline
def discard(table: Table, card: int) -> None:
    table.discards[np.uint8(card)] += 1
    table.discards_size += 1


@inline
def lay(rules: Rules, table: Table, card: int, kind: int, seat: int) -> None:
    """Put a card on the discard pile, as the one to match."""
    discard(table, card)
    table.top = card
    table.color_before = table.color
    table.color = rules.colors[np.uint8(card)]
    emit(table, kind, seat, card)


@inline
def add_to_pile(table: Table, card: int) -> None:
    table.pile[table.pile_size] = card
    table.pile_size += 1


@jit
def _reshuffle(rules: Rules, table: Table) -> None:
    table.discards[table.top] -= 1
    for card in range(rules.kinds):
        for _ in range(table.discards[card]):
            add_to_pile(table, card)
        table.discards[card] = 0
    table.discards[table.top] = table.discards_size = 1
    emit(table, _codes.RESHUFFLE, _codes.NO_SEAT, table.pile_size)


@jit
def _foretold_place(table: Table) -> int:
    card = table.events[table.event_count & (EVENTS_KEPT - 1)] >> 16
    place = table.pile_size - 1
    while place > 0 and table.pile[place] != card:
        place -= 1
    return place


@inline
def pick(table: Table) -> int:
    """Take a card from the draw pile, which must have one."""
    foretold = table.event_count < table.foretold
    place = np.uint8(_foretold_place(table) if foretold else below(table, table.pile_size))
    card = np.int64(table.pile[place])
    table.pile_size -= 1
    table.pile[place] = table.pile[np.uint8(table.pile_size)]
    return int(card)


@inline
def next_card(rules: Rules, table: Table) -> int:
    """Take a card from the draw pile, or NOBODY when no card is to be had."""
    if table.pile_size == 0:
        if table.discards_size < 2:
            return NOBODY
        _reshuffle(rules, table)
    return pick(table)


@inline
def draw(rules: Rules, table: Table, seat: int, kind: int) -> int:
    card = next_card(rules, table)
    if card != NOBODY:
        give(rules, table, seat, card)
        emit(table, kind, seat, card)
    return card


@jit
def take(rules: Rules, table: Table, seat: int, count: int) -> None:
    """Make a seat draw, unless it has left."""
    if table.present[seat]:
        for _ in range(count):
            draw(rules, table, seat, _codes.TAKE)


@inline
def miss_turn(table: Table) -> None:
    table.again = False
    if table.present[table.victim]:
        table.cursor = table.victim
        emit(table, _codes.SKIP, table.victim, 0)


@inline
def matching(rules: Rules, table: Table) -> Cards:
    """The cards that fit on the discard pile."""
    same = rules.same_symbol[np.uint8(table.top)]
    colored, wilds = rules.of_color[np.uint8(table.color)], rules.of_color[NO_COLOR]
    return same[0] | colored[0] | wilds[0], same[1] | colored[1] | wilds[1]


@inline
def would_bluff(rules: Rules, table: Table, seat: int) -> bool:
    """Whether it would be a bluff for a seat to play one of its wilds now."""
    if table.in_color[seat, table.color]:
        return True
    return bool(rules.wilds_bluff and table.in_color[seat, NO_COLOR] > 1)


@inline
def allowed(rules: Rules, table: Table, seat: int, cards: Cards) -> Cards:
    """Those of a seat's cards that the rules on bluffing let it play."""
    guarded = stored(rules.honest_only)
    if any_in(both(cards, guarded)) and would_bluff(rules, table, seat):
        return without(cards, guarded)
    return cards


@inline
def ask(table: Table, seat: int, cards: Cards, others: int) -> bool:
    """Offer a seat some plays and some other actions."""
    table.seat = seat
    table.playable[0], table.playable[1] = cards
    table.others = others
    return True
