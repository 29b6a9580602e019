"""A trained policy as a Bot."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unoarena import Action, Bot, Variant, View
from unoarena.errors import InvalidInputError
from unoarena.rl._encoding import Encoding

Policy = Callable[[NDArray[np.float32], NDArray[np.int8]], ArrayLike]

_encoding_of = lru_cache(maxsize=64)(Encoding)


class PolicyBot(Bot):
    """Plays a policy that was trained on `Encoding`'s observations. Override `policy`."""

    @classmethod
    def policy(cls, observations: NDArray[np.float32], masks: NDArray[np.int8]) -> ArrayLike:
        """For each row, a score for every action (the best legal one is taken), or an index."""
        raise InvalidInputError(
            f"{cls.__name__} needs the class method policy(cls, observations, masks)."
        )

    def decide(self, view: View) -> Action:
        return self.decide_batch([self], [view])[0]

    @classmethod
    def decide_batch(cls, bots: Sequence[Self], views: Sequence[View]) -> Sequence[Action]:
        # One stream may carry games of several variants, whose vectors can differ in length.
        rows: dict[Variant, list[int]] = {}
        for row, view in enumerate(views):
            rows.setdefault(view.variant, []).append(row)
        actions: dict[int, Action] = {}
        for variant, alike in rows.items():
            chosen = cls._ask(_encoding_of(variant), [views[row] for row in alike])
            actions.update(zip(alike, chosen, strict=True))
        return [actions[row] for row in range(len(views))]

    @classmethod
    def _ask(cls, encoding: Encoding, views: list[View]) -> list[Action]:
        observations = np.stack([encoding.observation(view) for view in views])
        masks = np.stack([encoding.mask(view) for view in views])
        indexes = indexes_of(cls.policy(observations, masks), masks, f"{cls.__name__}.policy()")
        return [encoding.action(view, index) for view, index in zip(views, indexes, strict=True)]


def indexes_of(answer: ArrayLike, masks: NDArray[np.int8], who: str) -> NDArray[Any]:
    """The action indexes that a policy gave, or the best legal ones by the scores that it gave."""
    answer = np.asarray(answer)
    if answer.shape == masks.shape:
        best: NDArray[np.intp] = np.where(masks, answer, -np.inf).argmax(axis=1)
        # Where every legal action scores minus infinity, that ties with the illegal ones.
        illegal = masks[np.arange(len(masks)), best] == 0
        best[illegal] = masks[illegal].argmax(axis=1)
        return best
    if answer.shape != (len(masks),):
        raise InvalidInputError(
            f"{who} gave an array of shape {answer.shape}. It must give "
            f"scores of shape {masks.shape}, or action indexes of shape ({len(masks)},)."
        )
    return answer
