"""The engine as a PettingZoo AEC environment."""

import os
from collections.abc import Sequence
from random import Random
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from unoarena import Bot, Game, Variant
from unoarena._authoring import modules
from unoarena._authoring.loading import load_bot, set_up
from unoarena._authoring.seat import Seat
from unoarena._core.programs.program import program_of
from unoarena.errors import InvalidInputError
from unoarena.rl._encoding import Encoding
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
        self.game = Game(self.encoding.variant, seats, scoring=scoring, target=target)
        if render_mode not in (None, *self.metadata["render_modes"]):
            modes = self.metadata["render_modes"]
            raise InvalidInputError(unknown("render mode", str(render_mode), modes))
        self.render_mode = render_mode
        self._scoring, self._target = scoring, target
        self._opponents = _load(opponents, seats)
        self._rng = Random()
        self.possible_agents = [f"player_{seat}" for seat in range(seats - len(opponents))]
        size, actions = self.encoding.size, len(self.encoding.actions)
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(actions) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (size,), np.float32),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in self.possible_agents
        }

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

    def step(self, action: int) -> None:
        game = self.game
        if game.over:
            self._was_dead_step(action)
            return
        game.apply(self.encoding.action(game.view(game.seat), action))
        self._let_opponents_play()
        if game.winner is None:
            self.agent_selection = self.possible_agents[game.seat]
        else:
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = 1.0 if seat == game.winner else -1 / (game.seats - 1)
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
        for program in filter(None, map(program_of, self._opponents)):
            program.stop()

    def _deal(self) -> None:
        self.game = game = Game(
            self.encoding.variant,
            self.game.seats,
            seed=self._rng.getrandbits(63),
            scoring=self._scoring,
            target=self._target,
        )
        self._seats = {
            seat: Seat(bot, game, seat, self._rng.getrandbits(32))
            for seat, bot in enumerate(self._opponents, len(self.possible_agents))
        }
        self._let_opponents_play()

    def _let_opponents_play(self) -> None:
        with modules.using(None):
            while self.game.seat in self._seats:
                self.game.apply(self._seats[self.game.seat].decide())
            if self.game.over:
                for seat in self._seats.values():
                    seat.finish()


def _load(opponents: Sequence[str | type[Bot]], seats: int) -> list[type[Bot]]:
    if isinstance(opponents, str | type) or not all(
        isinstance(bot, str) or (isinstance(bot, type) and issubclass(bot, Bot))
        for bot in opponents
    ):
        raise InvalidInputError('`opponents` is a list of names or Bot classes: ["random"].')
    if len(opponents) >= seats:
        raise InvalidInputError(
            f"{len(opponents)} opponents leave none of the {seats} seats to an agent. Add a seat."
        )
    bots = [load_bot(bot).bot if isinstance(bot, str) else bot for bot in opponents]
    for bot in dict.fromkeys(bots):
        set_up(bot)
    return bots
