"""The simulator's speed and the environments', for each second of this process's CPU."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from unoarena import Game, rl, sim

_seeds = itertools.count()
_lots = np.random.default_rng(0)


def _rate(work: Callable[[], int], seconds: float) -> float:
    start, done = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        done += work()
    return done / spent


def playouts_per_second(seconds: float) -> float:
    """Whole rounds by the default policy, 1,000 from each new game's first view, on one thread."""

    def work() -> int:
        game = Game("wilderness", 2, seed=next(_seeds))
        sim.win_chances(game.view(game.seat), 1000, threads=1)
        return 1000

    return _rate(work, seconds)


def _any_legal(masks: Any) -> Any:
    """Both environments' agents choose so, and the time that it takes is counted."""
    return (masks * _lots.integers(1, 127, masks.shape, np.int8)).argmax(axis=-1)


def vector_steps_per_second(seconds: float) -> float:
    """The agent's steps against `random`. One that only starts a new game is not counted."""
    env = rl.vector_env(opponents=["random"], threads=1)
    seen, _ = env.reset(seed=next(_seeds))

    def work() -> int:
        nonlocal seen
        seen, _, over, _, _ = env.step(_any_legal(seen["action_mask"]))
        return len(over) - int(over.sum())

    return _rate(work, seconds)


def env_steps_per_second(seconds: float) -> float:
    env = rl.env(opponents=["random"])
    env.reset(seed=next(_seeds))

    def work() -> int:
        seen, _, over, _, _ = env.last()
        if over:
            env.reset()
        else:
            env.step(_any_legal(seen["action_mask"]))
        return not over

    return _rate(work, seconds)
