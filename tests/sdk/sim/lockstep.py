"""A game that the referee and the simulator play side by side, from the same cards."""

from collections import Counter

import numpy as np

from unoarena.rl import Encoding
from unoarena.rl._tables import Tables
from unoarena.sim._batches import OUTSIDE
from unoarena.sim._engine import NO_ACTION
from unoarena.sim._playouts import play_out
from unoarena.sim._positions import Hidden, load_game, load_view
from unoarena.sim._rules import flatten
from unoarena.sim._table import EVENTS_KEPT, Table

ONLY = np.zeros(1, np.int64)
PUBLIC = (
    *("seat", "asking", "step", "playable", "others", "top", "color", "direction", "turns"),
    *("penalty", "present", "scores", "discards", "drew_on", "named", "color_before"),
)


class Lockstep:
    def __init__(self, game):
        self.game, self.encoding = game, Encoding(game.variant)
        self.tables = Tables(self.encoding, 1, game.seats, "round", 1, threads=1)
        self.table = self.tables.rows[0]
        self.load()

    def load(self):
        self.tables.rows.view(np.uint8)[:] = 0
        load_game(flatten(self.game.variant), self.game, self.table)

    def apply(self, action):
        """The simulator is told which cards the referee drew, and nothing else."""
        game, table = self.game, self.table
        index = self.encoding.index(game.view(game.seat), action)
        heard = len(game._table.events)
        game.apply(action)
        news = game._table.events[heard:]
        if len(news) > EVENTS_KEPT:
            self.load()
            return
        table.events[: len(news)] = np.array(news) & 0xFFFF0000
        table.event_count, table.foretold = 0, len(news)
        self.tables.advance(np.full(game.seats, OUTSIDE), ONLY, np.array([index]))
        assert table.events[: table.event_count].tolist() == news

    def compare(self, viewer):
        game, table, kinds = self.game, self.table, len(self.game.variant.cards)
        assert (table.seat, table.winner) == (game.seat, -1 if game.winner is None else game.winner)
        assert table.scores[: game.seats].tolist() == list(game.scores)
        for seat, hand in enumerate(game._table.hands):
            assert table.hands[seat, :kinds].tolist() == [
                *np.bincount(np.array(hand, int), minlength=kinds)
            ]
        assert Counter(table.pile[: table.pile_size].tolist()) == Counter(game._table.pile)
        view, seen = game.view(viewer), self.tables.observe(viewer, ONLY)
        assert seen["action_mask"][0].tobytes() == self.encoding.mask(view).tobytes()
        assert seen["observation"][0].tobytes() == self.encoding.observation(view).tobytes()

    def compare_with_view(self):
        """A table from the view is the same but for the hidden cards, and a playout loses none."""
        game, true, flat = self.game, self.table, flatten(self.game.variant)
        tables, hidden = Table.zeros(2), Hidden.zeros(2)
        load_view(flat, game.view(game.seat), tables[0], hidden[0])
        for name in PUBLIC:
            assert np.array_equal(tables[0][name], true[name]), name
        assert np.array_equal(tables[0].sizes + hidden[0].missing, true.sizes)
        assert (tables[0].hands <= true.hands).all()
        policies, wins = np.zeros((2, game.seats), np.int64)
        play_out(flat.rules, tables, hidden, NO_ACTION, policies, 0, 1, wins)
        end = tables[1]
        pile = np.bincount(end.pile[: end.pile_size], minlength=len(end.discards))
        assert np.array_equal(end.hands.sum(axis=0) + end.discards + pile, flat.rules.copies)
        assert true.present[wins.argmax()]


def play_in_lockstep(game, rng, decisions=150, leaving=0.0, from_views=0.1):
    """Any legal action, but mostly a card. Now and then the simulator takes the position afresh."""
    both = Lockstep(game)
    for _ in range(decisions):
        if game.over:
            break
        both.compare(game.seat if rng.random() < 0.9 else rng.randrange(game.seats))
        if rng.random() < from_views:
            both.compare_with_view()
        legal = game.legal_actions()
        both.apply(rng.choice(legal[:-1] if legal[0].card and rng.random() < 0.8 else legal))
        present = [seat for seat in range(game.seats) if game.hand(seat)]
        if not game.over and rng.random() < leaving:
            game.leave(
                rng.choice(
                    [*present, game._table.actor if game.hand(game._table.actor) else game.seat]
                )
            )
            both.load()
        elif rng.random() < 0.05:
            both.load()
    both.compare(0)
    return game
