"""The engine's speed and RLCard's, in two-seat rounds for each second of this process's CPU."""

import itertools
import time
from collections.abc import Callable
from random import random

from unoarena.rules import ActionKind, Game

_ROUNDS_BETWEEN_READINGS = 20
# No deal is played twice, which would flatter the engine's caches.
_seeds = itertools.count()


def _rate(play_round: Callable[[int], None], seconds: float) -> float:
    start, rounds = time.process_time(), 0
    while True:
        for _ in range(_ROUNDS_BETWEEN_READINGS):
            play_round(next(_seeds))
        rounds += _ROUNDS_BETWEEN_READINGS
        spent = time.process_time() - start
        if spent > seconds:
            return rounds / spent


def engine_rounds_per_second(seconds: float) -> float:
    """Wilderness through `legal_actions` and `apply`, with the cut and the deal, and events kept.

    Each seat plays any playable card, names any colour, calls UNO and never challenges.
    """
    challenge = ActionKind.CHALLENGE

    def play_round(number: int) -> None:
        game = Game("wilderness", 2, seed=number)
        while legal := game.legal_actions():
            action = legal[0]
            if action.card:
                action = legal[int(random() * (len(legal) - 1))]
            elif action.color:
                action = legal[int(random() * len(legal))]
            elif action.kind is challenge:
                action = legal[-1]
            game.apply(action)

    return _rate(play_round, seconds)


def rlcard_rounds_per_second(seconds: float) -> float:
    """RLCard's `UnoGame`, stepped with random legal actions. It draws only when it is stuck."""
    from rlcard.games.uno.game import UnoGame

    game = UnoGame(num_players=2)

    def play_round(_: int) -> None:
        game.init_game()
        while not game.is_over():
            legal = game.get_legal_actions()
            game.step(legal[int(random() * len(legal))])

    return _rate(play_round, seconds)
