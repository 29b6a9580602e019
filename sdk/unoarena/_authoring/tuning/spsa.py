"""Simultaneous perturbation stochastic approximation, on a scale from 0 to 1 in each dimension.

Each step measures two points on opposite sides of the present one, in all dimensions at once, and
moves towards the better. The answer is the mean of the later points, which averages the noise out.
"""

import math
from collections.abc import Sequence
from random import Random
from statistics import fmean

# How far the two points lie from the present one, and how far it moves: first, and at the end.
_REACH = (0.3, 0.12)
_STRIDE = (0.12, 0.02)
_MEMORY = 0.9
_WIDENING = 1.5


class Spsa:
    def __init__(
        self, start: Sequence[float], grains: Sequence[float], steps: int, rng: Random
    ) -> None:
        """A dimension of whole numbers has a grain: the share of the scale that each takes."""
        self._path = [list(start)]
        self._grains = grains
        self._steps = steps
        self._rng = rng
        self._signs: list[int] = []
        self._squares = self._weight = 0.0
        self._widened = 1.0

    def ask(self) -> tuple[list[float], list[float]]:
        """The two points to measure next. They may lie off the scale."""
        self._signs = [self._rng.choice((-1, 1)) for _ in self._grains]
        reach = self._now(_REACH) * self._widened
        # Far enough apart to be different whole numbers.
        offsets = [
            sign * max(reach, 0.501 * grain)
            for sign, grain in zip(self._signs, self._grains, strict=True)
        ]
        pairs = list(zip(self._path[-1], offsets, strict=True))
        return [at + offset for at, offset in pairs], [at - offset for at, offset in pairs]

    def tell(self, lead: float) -> None:
        """By how much the first of those points did better than the second."""
        stride = 0.0
        if lead:
            # Relative to recent leads, since nobody knows how much these settings matter.
            self._squares = _MEMORY * self._squares + lead * lead
            self._weight = _MEMORY * self._weight + 1
            stride = self._now(_STRIDE) * lead / math.sqrt(self._squares / self._weight)
            self._widened = max(1.0, self._widened / _WIDENING)
        else:
            # A bot's play often changes in steps, and a flat stretch shows no way on.
            self._widened = min(self._widened * _WIDENING, 1 / self._now(_REACH))
        moved = zip(self._path[-1], self._signs, self._grains, strict=True)
        self._path.append(
            [min(max(at + sign * stride, grain / 2), 1 - grain / 2) for at, sign, grain in moved]
        )

    @property
    def best(self) -> list[float]:
        return [fmean(places) for places in zip(*self._path[len(self._path) // 2 :], strict=True)]

    def _now(self, schedule: tuple[float, float]) -> float:
        first, last = schedule
        return first * math.pow(last / first, (len(self._path) - 1) / self._steps)
