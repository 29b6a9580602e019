"""Monte Carlo search over the deals that fit a view."""

from unoarena import Game, View
from unoarena.bots._moves import WINS, Move
from unoarena.bots._playout import Playouts
from unoarena.bots._tactician import Tactician

_MOST_CANDIDATES = 3
_WIDEST_GAP = 18.0
"""Moves that the rules of thumb put further behind their best are not searched."""
_BATCH = 32
# How much more often a move must win to displace the tactician's: always, and by point of gap.
_MARGIN = 0.008
_MARGIN_BY_GAP = 0.0022


class Searcher(Tactician):
    """Tries the tactician's best few moves on the same guessed deals, and keeps the best."""

    deals = 128
    """How many deals it guesses for a close decision. A clear one stops early."""

    def _choose(self, view: View, moves: list[Move]) -> Move:
        candidates = _shortlist(view, moves)
        if len(candidates) == 1:
            return candidates[0]
        memory = self._recall(view)
        unseen, playouts = memory.unseen(view.hand), Playouts(view, memory.deck)
        handicaps = {m: _MARGIN + _MARGIN_BY_GAP * (moves[0].score - m.score) for m in candidates}
        handicaps[moves[0]] = 0.0
        values: dict[Move, list[float]] = {move: [] for move in candidates}
        leader = moves[0]
        for dealt in range(1, self.deals + 1):
            deal = Game.from_view(view, self.rng, hands=memory.guess_hands(view, unseen, self.rng))
            for move, found in values.items():
                found.append(playouts.value(deal, move) - handicaps[move])
            if dealt % _BATCH == 0 or dealt == self.deals:
                leader = max(values, key=lambda move: sum(values[move]))
                values = {
                    move: found
                    for move, found in values.items()
                    if move is leader or _may_catch_up(found, values[leader])
                }
                if len(values) == 1:
                    break
        return leader


def _shortlist(view: View, moves: list[Move]) -> list[Move]:
    if moves[0].score >= WINS:
        return moves[:1]
    close = [move for move in moves if moves[0].score - move.score <= _WIDEST_GAP]
    if view.playable:
        # A wild is tried with its best colour; naming the colour gets a search of its own.
        cards = [move.card for move in close]
        close = [move for place, move in enumerate(close) if cards.index(move.card) == place]
    return close[:_MOST_CANDIDATES]


def _may_catch_up(values: list[float], leader: list[float]) -> bool:
    """Whether a move is within noise of the leader, comparing them deal by deal."""
    behind = [ahead - value for value, ahead in zip(values, leader, strict=True)]
    mean = sum(behind) / len(behind)
    variance = sum([(each - mean) ** 2 for each in behind]) / len(behind)
    return mean * mean * len(behind) < 1.5 * variance
