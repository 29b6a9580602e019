"""Tables at which the fitted styles play rounds against one another, a turn at a time."""

from typing import NamedTuple

import numpy as np
from selfplay import SEATS, compiled, mixed_variants
from sparse_rows import SparseRows

from unoarena.analysis._cues import Options, list_options
from unoarena.analysis._deck import Deck, deck_of
from unoarena.analysis._evaluator import load_into, lot
from unoarena.analysis._features import FEATURES, Row, Survey, describe, survey
from unoarena.analysis._notes import Notes, note_events
from unoarena.analysis._styles import FITTED, Styles, choose, pick_style
from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._table import NOBODY
from unoarena.sim._engine import NO_ACTION, apply
from unoarena.sim._positions import seat_players
from unoarena.sim._records import Array
from unoarena.sim._rounds import start_game, worth
from unoarena.sim._rules import TURN, Rules, flatten
from unoarena.sim._table import Table


class Room(NamedTuple):
    rules: Array
    decks: Array
    """These two are by variant."""
    tables: Array
    variants: Array
    styles: Array
    notes: Array
    starts: Array
    """Where each table's seats start, in any array that has a row for each seat."""


class Population:
    def __init__(self, count: int, rng: np.random.Generator) -> None:
        variants, chosen = mixed_variants(count, rng)
        sizes, tables = rng.choice(list(SEATS), count, p=list(SEATS.values())), Table.zeros(count)
        for table, seats in zip(tables, sizes, strict=True):
            seat_players(table, [True] * seats, "round", 1)
            table.random = rng.integers(2**62)
        self.room = Room(
            np.array([flatten(each).rules for each in variants], Rules.dtype),
            np.array([deck_of(each) for each in variants], Deck.dtype),
            *(tables, chosen, np.zeros((count, MAX_SEATS), np.int64), Notes.zeros(count)),
            np.append(0, np.cumsum(sizes)),
        )
        self.seats = int(sizes.sum())
        self._styles, self._options = load_into(Styles.new(), FITTED), Options.new()
        self.step()

    def rows(self) -> SparseRows:
        """The network's row for each seat."""
        starts, room = np.zeros(self.seats + 1, np.int64), self.seats * FEATURES
        places, values = np.empty(room, np.int32), np.empty(room, np.float32)
        _describe_all(self.room, Survey.new(), Row.new(), starts, places, values)
        return SparseRows(starts, places[: starts[-1]].copy(), values[: starts[-1]].copy())

    def step(self) -> tuple[Array, Array, Array]:
        """By seat: whether its round ended, whether it won, and what its hand was worth."""
        ended, won, left = np.zeros((3, self.seats), np.float32)
        _step_all(self.room, self._styles, self._options, ended, won, left)
        return ended, won, left


@compiled
def _describe_all(
    room: Room, found: Survey, row: Row, starts: Array, places: Array, values: Array
) -> None:
    for i in range(len(room.tables)):
        table, rules, deck = (
            room.tables[i],
            room.rules[room.variants[i]],
            room.decks[room.variants[i]],
        )
        survey(rules, deck, table, found)
        for seat in range(table.seats):
            describe(rules, deck, table, room.styles[i], found, seat, row)
            assert row.width <= FEATURES
            start = starts[room.starts[i] + seat]
            starts[room.starts[i] + seat + 1] = start + row.count
            for at in range(row.count):
                places[np.uint64(start + at)] = row.places[at]
                values[np.uint64(start + at)] = row.values[at]


@compiled
def _step_all(
    room: Room, styles: Styles, options: Options, ended: Array, won: Array, left: Array
) -> None:
    """To the next turn that has a choice, which may be in a new round."""
    for i in range(len(room.tables)):
        table, rules, deck = (
            room.tables[i],
            room.rules[room.variants[i]],
            room.decks[room.variants[i]],
        )
        while True:
            action = NO_ACTION
            if table.winner == NOBODY:
                note_events(rules, room.notes[i], table)
                list_options(rules, deck, table, room.notes[i], options)
                action = choose(styles, room.styles[i, table.seat], options, lot(table))
            else:
                for seat in range(table.seats):
                    room.styles[i, seat] = pick_style(styles.shares, lot(table))
                    room.notes[i].bluffs[seat] = room.notes[i].challenges[seat] = 0
                table.event_count = 0
                start_game(rules, table)
            apply(rules, table, action)
            if table.winner == NOBODY and table.asking == TURN:
                break
            start = room.starts[i]
            if table.winner != NOBODY and not ended[start]:
                for seat in range(table.seats):
                    ended[start + seat], won[start + seat] = 1, seat == table.winner
                    left[start + seat] = worth(rules, table, seat) * (seat != table.winner)
