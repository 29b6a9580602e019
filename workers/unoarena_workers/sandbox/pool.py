"""The sandboxes that one worker keeps."""

import threading
from collections import Counter
from collections.abc import Callable

from unoarena.errors import LimitError, UnavailableError
from unoarena_workers.sandbox.process import Sandbox


class SandboxPool:
    """Keeps at most `size` sandboxes, one for each version. Those that no match uses are paused."""

    def __init__(self, size: int = 16) -> None:
        self._size = size
        self._sandboxes: dict[int, Sandbox] = {}  # The least recently used comes first.
        self._users: Counter[int] = Counter()
        self._closed = False
        self._lock = threading.Lock()

    def acquire(self, version_id: int, start: Callable[[], Sandbox]) -> Sandbox:
        """The version's sandbox, running. If it has none alive, `start` is called."""
        with self._lock:
            if self._closed:
                raise UnavailableError("The worker is shutting down, and starts no more bots.")
            sandbox = self._sandboxes.get(version_id)
            if sandbox is None or not sandbox.alive:
                self._discard(version_id)
                self._make_room()
                sandbox = self._sandboxes[version_id] = start()
            elif version_id not in self._users:
                sandbox.resume()
            self._users[version_id] += 1
            return sandbox

    def release(self, version_id: int) -> None:
        """Undo one `acquire`."""
        with self._lock:
            self._users -= Counter([version_id])
            if version_id in self._users or version_id not in self._sandboxes:
                return
            sandbox = self._sandboxes[version_id] = self._sandboxes.pop(version_id)
            if sandbox.alive:
                sandbox.pause()
            else:
                self._discard(version_id)

    def close(self) -> None:
        """Stop every sandbox, in use or not."""
        with self._lock:
            self._closed = True
            for version_id in list(self._sandboxes):
                self._discard(version_id)

    def _make_room(self) -> None:
        if len(self._sandboxes) < self._size:
            return
        idle = [key for key in self._sandboxes if key not in self._users]
        if not idle:
            raise LimitError(
                f"All {self._size} of this worker's sandboxes are in use. Wait for a match to end."
            )
        self._discard(min(idle, key=lambda key: self._sandboxes[key].alive))

    def _discard(self, version_id: int) -> None:
        if sandbox := self._sandboxes.pop(version_id, None):
            sandbox.stop()
