"""What everybody at a table could have noted of the round, from its public events."""

import numpy as np

from unoarena.bots._champion.traits import WILD
from unoarena.rules import _codes
from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._table import NOBODY
from unoarena.sim._jit import inline, jit, whole
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rules import Rules
from unoarena.sim._table import EVENTS_KEPT, Table

_ANY = 100


class Notes(Record):
    color: int
    drawing: int
    """The seat whose turn it is, if it has drawn."""
    could_be: Array = array(np.int16, MAX_SEATS, WILD + 1)
    """By seat and colour, the cards that it has gained since it last drew on that colour."""
    draws: Array = array(np.int16, MAX_SEATS)
    """How many cards each seat has drawn since it last played."""
    bluffs: Array = array(np.int8, MAX_SEATS)
    challenges: Array = array(np.int8, MAX_SEATS)
    """These two are 1 if the seat did so at its last chance, -1 if it did not, or else 0."""


@inline
def _gain(notes: Notes, seat: int, count: int) -> None:
    for color in range(WILD):
        notes.could_be[np.uint8(seat), color] += count


@inline
def _play(notes: Notes, seat: int, color: int) -> None:
    could_be, notes.draws[np.uint8(seat)] = notes.could_be[np.uint8(seat)], 0
    if notes.drawing == seat:
        _gain(notes, seat, -1)
        could_be[notes.color] = 0
    elif could_be[color] > 0:
        could_be[color] -= 1
    elif color != WILD:
        # It held what it seemed to lack, so its draws prove nothing.
        for other in range(WILD):
            could_be[other] = _ANY


@jit
def note(rules: Rules, notes: Notes, code: int) -> None:
    """It never looks at a card that is private."""
    kind, seat, value = code & 0xFF, code >> 8 & 0xFF, code >> 16
    if kind == _codes.PLAY:
        _play(notes, seat, whole(rules.colors[value]))
        notes.color, notes.drawing = rules.colors[value], NOBODY
    elif kind == _codes.DRAW:
        _gain(notes, seat, 1)
        notes.could_be[seat, notes.color], notes.drawing = 0, seat
        notes.draws[seat] += 1
    elif kind == _codes.PASS:
        notes.drawing = NOBODY
    elif kind == _codes.TAKE or kind == _codes.RECEIVE:
        _gain(notes, seat, 1)
    elif kind == _codes.COLOR:
        notes.color = value
    elif kind == _codes.TURN_UP or kind == _codes.FLIP:
        notes.color, notes.drawing = rules.colors[value], NOBODY
    elif kind == _codes.DEAL:
        notes.draws[seat] = 0
        for color in range(WILD):
            notes.could_be[seat, color] = _ANY
    elif kind == _codes.CHALLENGE or kind == _codes.ACCEPT:
        notes.challenges[seat] = 1 if kind == _codes.CHALLENGE else -1
    elif kind == _codes.BLUFF or kind == _codes.HONEST:
        notes.bluffs[seat] = 1 if kind == _codes.BLUFF else -1


@inline
def note_events(rules: Rules, notes: Notes, table: Table) -> None:
    """Take in those that the table holds, and clear them."""
    if table.event_count <= EVENTS_KEPT:
        for place in range(table.event_count):
            note(rules, notes, whole(table.events[place]))
    table.event_count = 0
