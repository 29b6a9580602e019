"""The engine as a PettingZoo AEC environment."""

import os
from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from unoarena import Bot, Game, Variant
from unoarena.errors import InvalidInputError
from unoarena.rl._encoding import Encoding
from unoarena.rl._opponents import Opponents
from unoarena.rl._setting import observation_space, reward_for_losing, state_space
from unoarena.rules._spelling import unknown


class UnoEnv(AECEnv):  # type: ignore[misc]
    metadata: ClassVar[dict[str, Any]] = {
        "name": "unoarena_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(
        self,
        variant: str | os.PathLike[str] | Variant,
        seats: int,
        scoring: str,
        target: int,
        opponents: Sequence[str | type[Bot]],
        render_mode: str | None,
    ) -> None:
        super().__init__()
        self.encoding = Encoding(variant)
        # Dealt now so that bad settings are refused here and not at the first reset.
        game = Game(self.encoding.variant, seats, scoring=scoring, target=target)
        if render_mode not in (None, *self.metadata["render_modes"]):
            modes = self.metadata["render_modes"]
            raise InvalidInputError(unknown("render mode", str(render_mode), modes))
        self.render_mode = render_mode
        self._scoring, self._target = scoring, target
        self._opponents = Opponents(opponents, game)
        self._rng = Random()
        self.possible_agents = [f"player_{seat}" for seat in range(seats - len(opponents))]
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(len(self.encoding.actions)) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: observation_space(self.encoding) for agent in self.possible_agents
        }
        self.state_space = state_space(self.encoding)

    @property
    def game(self) -> Game:
        return self._opponents.game

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng.seed(int(seed))
        self.agents = self.possible_agents.copy()
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._deal()
        # An episode cannot start finished, as it would if no agent ever had a choice.
        while self.game.over:
            self._deal()
        self.agent_selection = self.possible_agents[self.game.seat]

    def observe(self, agent: str) -> dict[str, Any]:
        view = self.game.view(self.possible_agents.index(agent))
        return {
            "observation": self.encoding.observation(view),
            "action_mask": self.encoding.mask(view),
        }

    def state(self) -> NDArray[np.float32]:
        """The observation of the agent whose turn it is, and then the other hands."""
        return self.encoding.state(self.game, self.possible_agents.index(self.agent_selection))

    def step(self, action: int) -> None:
        game = self.game
        if game.over:
            self._was_dead_step(action)
            return
        game.apply(self.encoding.action(game.view(game.seat), action))
        self._opponents.play()
        if game.winner is None:
            self.agent_selection = self.possible_agents[game.seat]
        else:
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = 1.0 if seat == game.winner else reward_for_losing(game.seats)
                self.terminations[agent] = True
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        """The table with every hand face up."""
        game = self.game
        lines = [f"top {game.top}, colour {game.color or 'not named yet'}"]
        for seat in range(game.seats):
            hand = " ".join(map(str, game.hand(seat)))
            lines.append(f"{'>' if seat == game.seat else ' '} {seat}: {hand}")
        text = "\n".join(lines)
        if self.render_mode != "human":
            return text
        print(text)
        return None

    def close(self) -> None:
        """End the opponents that are programs."""
        self._opponents.close()

    def _deal(self) -> None:
        game = Game(
            self.encoding.variant,
            self.game.seats,
            seed=self._rng.getrandbits(63),
            scoring=self._scoring,
            target=self._target,
        )
        self._opponents.sit(game, self._rng)
        self._opponents.play()
