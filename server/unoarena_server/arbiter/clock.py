"""Time as bots are charged for it: it stands still while the arbiter itself lags."""

from collections.abc import Callable
from typing import Final

TICK: Final = 0.02

_MOST_PER_TICK: Final = 1.5 * TICK


class Clock:
    """Whoever owns the event loop calls `tick` every TICK seconds.

    However late a tick is, the clock gains little more than TICK for it. A tick is late when the
    arbiter is busy, starved or frozen, and then answers may be waiting unread.
    """

    def __init__(self, real_time: Callable[[], float]) -> None:
        self._real_time = real_time
        self._ticked_at = real_time()
        self._elapsed = 0.0

    def now(self) -> float:
        return self._elapsed + min(self._real_time() - self._ticked_at, _MOST_PER_TICK)

    def tick(self) -> float:
        """Return the real seconds since the tick before."""
        real = self._real_time()
        passed, self._ticked_at = real - self._ticked_at, real
        self._elapsed += min(passed, _MOST_PER_TICK)
        return passed
