"""The sandboxes that one worker keeps."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from unoarena.errors import LimitError, UnavailableError
from unoarena_workers.sandbox.process import Sandbox

Key = TypeVar("Key", bound=Hashable)


class SandboxPool(Generic[Key]):
    """Keeps at most `size` sandboxes, one for each key. Those that no match uses are paused."""

    def __init__(self, size: int = 16) -> None:
        self.size = size
        self._sandboxes: dict[Key, Sandbox] = {}  # The least recently used comes first.
        self._users: Counter[Key] = Counter()
        self._idle_since: dict[Key, float] = {}
        self._closed = False
        self._lock = threading.Lock()

    @property
    def in_use(self) -> set[Key]:
        return set(self._users)

    def acquire(self, key: Key, start: Callable[[], Sandbox]) -> Sandbox:
        """The key's sandbox, running. If it has none alive, `start` is called."""
        with self._lock:
            if self._closed:
                raise UnavailableError("The worker is shutting down, and starts no more bots.")
            sandbox = self._sandboxes.get(key)
            if sandbox is None or not sandbox.alive:
                self._discard(key)
                self._make_room()
                sandbox = self._sandboxes[key] = start()
            elif key not in self._users:
                sandbox.resume()
            self._users[key] += 1
            self._idle_since.pop(key, None)
            return sandbox

    def release(self, key: Key) -> None:
        """Undo one `acquire`."""
        with self._lock:
            self._users -= Counter([key])
            if key in self._users or key not in self._sandboxes:
                return
            sandbox = self._sandboxes[key] = self._sandboxes.pop(key)
            if sandbox.alive:
                sandbox.pause()
                self._idle_since[key] = time.monotonic()
            else:
                self._discard(key)

    def stop_idle(self, seconds: float) -> None:
        """Stop those that have been paused for this long."""
        with self._lock:
            for key, since in list(self._idle_since.items()):
                if time.monotonic() - since >= seconds:
                    self._discard(key)

    def close(self) -> None:
        """Stop every sandbox, in use or not."""
        with self._lock:
            self._closed = True
            for key in list(self._sandboxes):
                self._discard(key)

    def _make_room(self) -> None:
        if len(self._sandboxes) < self.size:
            return
        idle = [key for key in self._sandboxes if key not in self._users]
        if not idle:
            raise LimitError(
                f"All {self.size} of this worker's sandboxes are in use. Wait for a match to end."
            )
        self._discard(min(idle, key=lambda key: self._sandboxes[key].alive))

    def _discard(self, key: Key) -> None:
        self._idle_since.pop(key, None)
        if sandbox := self._sandboxes.pop(key, None):
            sandbox.stop()
