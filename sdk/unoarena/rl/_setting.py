"""What the environments share: their spaces, their rewards and their seating."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from gymnasium import spaces

from unoarena.errors import InvalidInputError
from unoarena.rl._encoding import Encoding

T = TypeVar("T")


def observation_space(encoding: Encoding) -> spaces.Dict:
    return spaces.Dict(
        observation=spaces.Box(0, 1, (encoding.size,), np.float32),
        action_mask=spaces.Box(0, 1, (len(encoding.actions),), np.int8),
    )


def state_space(encoding: Encoding) -> spaces.Box:
    return spaces.Box(0, 1, (encoding.state_size,), np.float32)


def reward_for_losing(seats: int) -> float:
    """The winner gets 1, so that a game's rewards add up to nothing."""
    return -1 / (seats - 1)


def filling_the_table(opponents: Sequence[T], seats: int) -> list[T]:
    """For one agent: a list with one opponent stands for that one in every other seat."""
    if not isinstance(opponents, list | tuple):
        raise InvalidInputError('`opponents` is a list: ["random"].')
    if len(opponents) not in (1, seats - 1):
        raise InvalidInputError(
            f"The agent has one of the {seats} seats, so give {seats - 1} opponents, or one for "
            f"them all, and not {len(opponents)}."
        )
    return list(opponents) * ((seats - 1) // len(opponents))
