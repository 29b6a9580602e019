"""Thousands of games on the simulator, as a Gymnasium vector environment."""

import os
from collections.abc import Sequence
from typing import Any, Final

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from unoarena import Game, IllegalActionError, Variant
from unoarena._authoring.loading import set_up
from unoarena.errors import InvalidInputError
from unoarena.rl._encoding import Encoding
from unoarena.rl._policy import Policy, PolicyBot, indexes_of
from unoarena.rl._setting import (
    filling_the_table,
    observation_space,
    reward_for_losing,
    state_space,
)
from unoarena.rl._tables import Observations, Tables
from unoarena.rules._table import NOBODY
from unoarena.sim._arguments import counted, seed_or_none, thread_count
from unoarena.sim._batches import NEW_GAME, OUTSIDE
from unoarena.sim._policies import POLICIES
from unoarena.sim._records import Array

MAX_ENVS: Final = 1 << 17

_AGENT: Final = 0
_MODES: Final = {"next-step": AutoresetMode.NEXT_STEP, "same-step": AutoresetMode.SAME_STEP}


class UnoVectorEnv(VectorEnv[Observations, Any, Any]):
    def __init__(
        self,
        variant: str | os.PathLike[str] | Variant,
        seats: int,
        scoring: str,
        target: int,
        opponents: Sequence[str | Policy | type[PolicyBot]],
        num_envs: int,
        autoreset_mode: object,
        threads: int | None,
    ) -> None:
        self.encoding = Encoding(variant)
        # Dealt only so that the referee refuses what it would not play.
        seats = Game(self.encoding.variant, seats, scoring=scoring, target=target).seats
        self.num_envs = counted(num_envs, "num_envs", MAX_ENVS)
        self.metadata = {"autoreset_mode": _mode(autoreset_mode), "render_modes": []}
        seated = [_opponent(each) for each in filling_the_table(opponents, seats)]
        self._built_in = np.array(
            [OUTSIDE] + [x if isinstance(x, int) else OUTSIDE for x in seated]
        )
        self._policies = {seat: x for seat, x in enumerate(seated, 1) if not isinstance(x, int)}
        self._loss = reward_for_losing(seats)
        self._tables = Tables(
            self.encoding, self.num_envs, seats, scoring, target, thread_count(threads)
        )
        self._all = np.arange(self.num_envs)
        self._masks: Array | None = None
        self.single_observation_space = observation_space(self.encoding)
        self.single_action_space = gymnasium.spaces.Discrete(len(self.encoding.actions))
        self.single_state_space = state_space(self.encoding)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        super().reset(seed=seed_or_none(seed))
        self._masks = None
        self._tables.rows["random"] = self.np_random.integers(2**63, size=self.num_envs)
        self._deal(self._all)
        return self._observe(), {}

    def step(self, actions: ArrayLike) -> tuple[Observations, Array, Array, Array, dict[str, Any]]:
        masks, winners = self._running(), self._tables.rows["winner"]
        finished = winners != NOBODY
        indexes = _legal(np.asarray(actions), masks, finished, "step() was given")
        # If an opponent's policy raises, the games stay where it stopped, and only a reset helps.
        self._masks = None
        self._play(self._all, np.where(finished, NEW_GAME, indexes))
        self._deal(np.flatnonzero(finished & (winners != NOBODY)))
        terminated = winners != NOBODY
        rewards = np.where(winners == _AGENT, 1.0, np.where(terminated, self._loss, 0.0))
        infos: dict[str, Any] = {}
        if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP and terminated.any():
            infos = self._final(terminated)
            self._deal(np.flatnonzero(terminated))
        return self._observe(), rewards, terminated, np.zeros_like(terminated), infos

    def action_masks(self) -> NDArray[np.bool_]:
        return self._running().astype(np.bool_)

    def state(self) -> NDArray[np.float32]:
        """For a critic: each game's observation, and then its other hands."""
        self._running()
        return self._tables.state(_AGENT)

    def _running(self) -> Array:
        """The masks of the decisions that are waiting."""
        if self._masks is None:
            raise gymnasium.error.ResetNeeded("No games are running. Call reset() first.")
        return self._masks

    def _observe(self) -> Observations:
        seen = self._tables.observe(_AGENT, self._all)
        self._masks = seen["action_mask"].copy()
        return seen

    def _deal(self, rows: Array) -> None:
        """An episode cannot start finished, as it would if the agent never had a choice."""
        while len(rows):
            self._play(rows, np.full(len(rows), NEW_GAME))
            rows = rows[self._tables.rows["winner"][rows] != NOBODY]

    def _play(self, rows: Array, indexes: Array) -> None:
        """Take actions, and let the opponents play until the agent is asked or the game is over."""
        self._tables.advance(self._built_in, rows, indexes)
        asked = self._tables.rows["seat"]
        while self._policies and len(rows := rows[asked[rows] > _AGENT]):
            for seat, policy in self._policies.items():
                if len(waiting := rows[asked[rows] == seat]):
                    self._tables.advance(self._built_in, waiting, self._ask(policy, seat, waiting))

    def _ask(self, policy: Policy, seat: int, rows: Array) -> Array:
        seen, who = self._tables.observe(seat, rows), f"The policy in seat {seat}"
        masks = seen["action_mask"]
        indexes = indexes_of(policy(seen["observation"], masks.copy()), masks, who)
        return _legal(indexes, masks, np.zeros(len(rows), np.bool_), f"{who} gave")

    def _final(self, terminated: Array) -> dict[str, Any]:
        rows = np.flatnonzero(terminated)
        seen, last = self._tables.observe(_AGENT, rows), np.full(self.num_envs, None)
        last[rows] = [
            dict(zip(seen, parts, strict=True)) for parts in zip(*seen.values(), strict=True)
        ]
        ended = {"_final_obs": terminated.copy(), "_final_info": terminated.copy()}
        return {"final_obs": last, "final_info": {}} | ended


def _legal(indexes: Array, masks: Array, ignored: Array, given: str) -> Array:
    """Compiled code trusts its actions, so each is checked here before any is taken."""
    if indexes.shape != (len(masks),) or indexes.dtype.kind not in "iu":
        raise InvalidInputError(
            f"{given} an array of {indexes.dtype} with shape {indexes.shape}. It needs one action "
            f"index for each game: whole numbers with shape ({len(masks)},)."
        )
    within = np.clip(indexes, 0, masks.shape[1] - 1).astype(np.int64)
    fine = ((masks[np.arange(len(masks)), within] != 0) & (within == indexes)) | ignored
    if not fine.all():
        row = fine.argmin()
        raise IllegalActionError(
            f"{given} action {indexes[row]} in row {row}, which is not legal. "
            f"The mask allows: {', '.join(map(str, np.flatnonzero(masks[row])))}."
        )
    return within


def _opponent(given: object) -> int | Policy:
    if isinstance(given, str) and given.lower() in POLICIES:
        return POLICIES.index(given.lower())
    if isinstance(given, type) and issubclass(given, PolicyBot):
        set_up(given)
        return given.policy
    if callable(given) and not isinstance(given, type):
        return given
    raise InvalidInputError(
        f"{getattr(given, '__name__', given)!r} cannot play in a vector environment. An opponent "
        f"is one of {', '.join(POLICIES)}, a function policy(observations, masks), or a PolicyBot "
        "class. Any other bot can play in rl.single_env."
    )


def _mode(given: object) -> AutoresetMode:
    for name, mode in _MODES.items():
        if given in (name, mode, mode.value):
            return mode
    raise InvalidInputError(f"`autoreset_mode` is {' or '.join(map(repr, _MODES))}, not {given!r}.")
