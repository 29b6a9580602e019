"""A worker's slots, one for each task that it runs at once, and making room in them."""

import threading
import time
from collections.abc import Iterator, Sized
from contextlib import contextmanager

# However many tasks wait, a bundle plays this long, or starting it would be all that it did.
_SHORTEST_SLICE = 1.0
# Time for the slot that was given up to be taken.
_HANDOVER = 0.05


class Slots:
    """A worker takes one task more than it has slots. That is how it knows that one waits."""

    def __init__(self, count: int, taken: Sized) -> None:
        """`taken` holds the tasks that the worker has taken from the broker and not ended."""
        self.count = count
        self._taken = taken
        self._playing: dict[object, float] = {}
        self._given_up_at = 0.0
        self._lock = threading.Lock()

    @property
    def may_take(self) -> bool:
        return len(self._taken) <= self.count

    @property
    def playing(self) -> int:
        return len(self._playing)

    @contextmanager
    def play(self, bundle: object) -> Iterator[None]:
        with self._lock:
            self._playing[bundle] = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                del self._playing[bundle]

    def must_make_way(self, bundle: object) -> bool:
        """True for one bundle at a time, while a task waits for a slot."""
        now = time.monotonic()
        with self._lock:
            too_soon = max(self._playing[bundle] + _SHORTEST_SLICE, self._given_up_at + _HANDOVER)
            if self.may_take or now < too_soon:
                return False
            self._given_up_at = now
            return True
