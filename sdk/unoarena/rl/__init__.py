"""Reinforcement learning: environments to train in, and a trained policy as a Bot.

Only the environments need the extra. The rest needs NumPy alone, so a trained bot can be uploaded.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from unoarena import Bot, Variant
from unoarena._core.extras import needing

with needing("unoarena.rl", "rl"):
    from unoarena.rl._encoding import Encoding
    from unoarena.rl._policy import Policy, PolicyBot

if TYPE_CHECKING:
    from gymnasium.vector import AutoresetMode

    from unoarena.rl._single import UnoSingleEnv
    from unoarena.rl._vector import UnoVectorEnv

__all__ = ["Encoding", "PolicyBot", "env", "single_env", "vector_env"]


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
    with needing("unoarena.rl", "rl"):
        from pettingzoo.utils.wrappers import OrderEnforcingWrapper

        from unoarena.rl._environment import UnoEnv

    return OrderEnforcingWrapper(UnoEnv(variant, seats, scoring, target, opponents, render_mode))


def single_env(
    variant: str | os.PathLike[str] | Variant = "wilderness",
    seats: int = 2,
    *,
    scoring: str = "round",
    target: int = 500,
    opponents: Sequence[str | type[Bot]] = ("random",),
    render_mode: str | None = None,
) -> "UnoSingleEnv":
    """A Gymnasium environment for one agent, in seat 0, in which an episode is one game.

    `opponents` are as in `env`: one for each other seat, or one for them all.
    """
    with needing("unoarena.rl", "rl"):
        from unoarena.rl._single import UnoSingleEnv

    return UnoSingleEnv(variant, seats, scoring, target, opponents, render_mode)


def vector_env(
    variant: str | os.PathLike[str] | Variant = "wilderness",
    seats: int = 2,
    *,
    scoring: str = "round",
    target: int = 500,
    opponents: Sequence[str | Policy | type[PolicyBot]] = ("random",),
    num_envs: int = 1024,
    autoreset_mode: "str | AutoresetMode" = "next-step",
    threads: int | None = None,
) -> "UnoVectorEnv":
    """A Gymnasium vector environment: `num_envs` games on the simulator, with the agent in seat 0.

    `opponents` has one for each other seat, or one for them all. Each is one of `sim.POLICIES`, a
    `PolicyBot` class, or a function that is called as `PolicyBot.policy` is.
    """
    with needing("unoarena.rl", "rl"):
        from unoarena.rl._vector import UnoVectorEnv

    return UnoVectorEnv(
        variant, seats, scoring, target, opponents, num_envs, autoreset_mode, threads
    )
