"""Backing off from work that a bug makes fail each time."""

import time
from collections import Counter
from collections.abc import Hashable

MOST_FAILURES = 5
"""In a row, after which a job is no longer tried at every wake-up."""

_FIRST_REST = 10
_LONGEST_REST = 3600


class Failures:
    def __init__(self) -> None:
        self._counts: Counter[Hashable] = Counter()
        self._resting_until: dict[Hashable, float] = {}

    def is_resting(self, job: Hashable) -> bool:
        return time.monotonic() < self._resting_until.get(job, 0.0)

    def add(self, job: Hashable) -> int:
        """Return how many times in a row it has now failed."""
        self._counts[job] += 1
        if (beyond := self._counts[job] - MOST_FAILURES) >= 0:
            rest = min(_FIRST_REST * 2**beyond, _LONGEST_REST)
            self._resting_until[job] = time.monotonic() + rest
        return self._counts[job]

    def forget(self, job: Hashable) -> None:
        del self._counts[job]
        self._resting_until.pop(job, None)
