"""One agent among bots, as a plain Gymnasium environment."""

import os
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from unoarena import Bot, Game, IllegalActionError, Variant
from unoarena.rl._environment import UnoEnv
from unoarena.rl._setting import filling_the_table

_AGENT = "player_0"

Observation = dict[str, Any]


class UnoSingleEnv(gymnasium.Env[Observation, int]):
    metadata = {"render_modes": UnoEnv.metadata["render_modes"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        variant: str | os.PathLike[str] | Variant,
        seats: int,
        scoring: str,
        target: int,
        opponents: Sequence[str | type[Bot]],
        render_mode: str | None,
    ) -> None:
        seated = filling_the_table(opponents, Game(variant, seats).seats)
        self._table = UnoEnv(variant, seats, scoring, target, seated, render_mode)
        self._running = False
        self.encoding, self.render_mode = self._table.encoding, render_mode
        self.observation_space = self._table.observation_space(_AGENT)
        self.action_space = self._table.action_space(_AGENT)
        self.state_space = self._table.state_space

    @property
    def game(self) -> Game:
        return self._table.game

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._table.reset(int(self.np_random.integers(2**63)))
        self._running = True
        return self._table.observe(_AGENT), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Gymnasium lets an agent take any action of its space, so an illegal one is replaced."""
        if not self._running:
            raise gymnasium.error.ResetNeeded("No game is running. Call reset() first.")
        view, illegal = self.game.view(0), False
        try:
            self.encoding.action(view, action)
        except IllegalActionError:
            if not self.action_space.contains(action):
                raise
            action, illegal = self.encoding.index(view, view.legal_actions[-1]), True
        self._table.step(action)
        self._running = not self.game.over
        seen, reward = self._table.observe(_AGENT), self._table.rewards[_AGENT]
        return seen, reward, self.game.over, False, {"illegal_action": illegal}

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask as sb3-contrib asks for it."""
        return self.encoding.mask(self.game.view(0)).astype(np.bool_)

    def state(self) -> NDArray[np.float32]:
        return self.encoding.state(self.game, 0)

    def render(self) -> Any:
        return self._table.render()

    def close(self) -> None:
        self._table.close()
