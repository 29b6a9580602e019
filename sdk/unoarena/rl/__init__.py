"""Reinforcement learning: a PettingZoo environment, and a trained policy as a Bot.

Only `env` needs PettingZoo. The rest needs NumPy alone, so a trained bot can be uploaded.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from unoarena import Bot, Variant


@contextmanager
def _needs_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"unoarena.rl needs {error.name}. In a clone of the project, run: pip install '.[rl]'",
            name=error.name,
        ) from None


with _needs_the_extra():
    from unoarena.rl._encoding import Encoding
    from unoarena.rl._policy import PolicyBot

__all__ = ["Encoding", "PolicyBot", "env"]


def env(
    variant: str | os.PathLike[str] | Variant = "wilderness",
    seats: int = 2,
    *,
    scoring: str = "round",
    target: int = 500,
    opponents: Sequence[str | type[Bot]] = (),
    render_mode: str | None = None,
) -> Any:
    """A PettingZoo AEC environment in which an episode is one game.

    `opponents` are Bot classes, or bots as a command names them, that play the last seats inside
    the environment. The other seats are the agents `player_0`, `player_1` and so on.
    """
    with _needs_the_extra():
        from pettingzoo.utils.wrappers import OrderEnforcingWrapper

        from unoarena.rl._environment import UnoEnv

    return OrderEnforcingWrapper(UnoEnv(variant, seats, scoring, target, opponents, render_mode))
