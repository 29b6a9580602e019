"""The simulator's tables, seen through an encoding."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from unoarena.rl._encoding import FIRST_PLAY, FULL_HAND, Encoding
from unoarena.rules._actions import MAX_SEATS
from unoarena.sim import _batches
from unoarena.sim._positions import seat_players
from unoarena.sim._records import Array
from unoarena.sim._rules import flatten
from unoarena.sim._table import Table

Observations = dict[str, Array]

_ROWS_A_THREAD: Final = 2048
"""With fewer, waking a thread costs more than it saves."""


class Tables:
    def __init__(
        self, encoding: Encoding, count: int, seats: int, scoring: str, target: int, threads: int
    ) -> None:
        self.encoding, self.threads = encoding, threads
        self.rows = Table.zeros(count)
        seat_players(self.rows[0], [True] * seats, scoring, target)
        self.rows[1:] = self.rows[0]
        self._derive()

    def _derive(self) -> None:
        self._rules = flatten(self.encoding.variant).rules
        self._layout = layout = _batches.Layout.new()
        layout.full_hand, layout.first_play = FULL_HAND, FIRST_PLAY
        for name, part in self.encoding.parts.items():
            setattr(layout, name, part.start)
        _batches.advance.load()
        _batches.observe.load()

    def advance(self, policies: Array, rows: Array, indexes: Array) -> None:
        def work(part: slice) -> None:
            _batches.advance(
                self._rules, self._layout, self.rows, policies, rows[part], indexes[part]
            )

        self._share(work, len(rows))

    def observe(self, seat: int, rows: Array) -> Observations:
        vectors = np.empty((len(rows), self.encoding.size), np.float32)
        masks = np.empty((len(rows), len(self.encoding.actions)), np.int8)

        def work(part: slice) -> None:
            _batches.observe(
                self._rules, self._layout, self.rows, seat, rows[part], vectors[part], masks[part]
            )

        self._share(work, len(rows))
        return {"observation": vectors, "action_mask": masks}

    def state(self, seat: int) -> NDArray[np.float32]:
        """What `Encoding.state` gives for each table."""
        every, seats, kinds = np.arange(len(self.rows)), self.rows[0].seats, self._rules.kinds
        places = (seat + np.outer(self.rows["direction"], np.arange(1, seats))) % seats
        hands = np.zeros((len(every), MAX_SEATS - 1, kinds), np.float32)
        hands[:, : seats - 1] = self.rows["hands"][every[:, None], places, :kinds]
        hands[:, : seats - 1] /= np.maximum(self._rules.copies[:kinds], 1)
        seen = self.observe(seat, every)["observation"]
        return np.hstack([seen, hands.reshape(len(every), -1)])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_rules": None, "_layout": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._derive()

    def _share(self, work: Callable[[slice], None], count: int) -> None:
        threads = min(self.threads, count // _ROWS_A_THREAD)
        if threads < 2:
            work(slice(None))
        else:
            parts = [
                slice(count * i // threads, count * (i + 1) // threads) for i in range(threads)
            ]
            list(_pool(self.threads, os.getpid()).map(work, parts))


@cache
def _pool(threads: int, _: int) -> ThreadPoolExecutor:
    """One for each process, since a forked one would inherit a pool without its threads."""
    return ThreadPoolExecutor(threads)
