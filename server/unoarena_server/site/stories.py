"""Games' stories, worked out on demand by the site's own analyst, and remembered for a while."""

import threading
import time
from functools import lru_cache
from typing import Any

from unoarena_server.analysis.analyst import FOREGROUND, Analyst, GaveUpError, can_analyse
from unoarena_server.runtime.settings import Settings

_KEPT = 200
_IDLE_SECONDS = 3600
_PATIENCE_SECONDS = 5.0
_MOST_WAITING = 3
"""Each holds one of the site's threads."""


class Stories:
    def __init__(self, settings: Settings) -> None:
        self._analyst = Analyst(settings, FOREGROUND, _IDLE_SECONDS)
        self._waiting = threading.BoundedSemaphore(_MOST_WAITING)
        self.get = lru_cache(_KEPT)(self._work_out)
        """The answer of a job. It raises GaveUpError if that cannot be had at once."""

    def prepare(self) -> None:
        """Somebody is about to open a replay."""
        if can_analyse():
            self._analyst.start()

    def close(self) -> None:
        self._analyst.close()

    def _work_out(self, job: str, *arguments: object) -> Any:
        if not self._waiting.acquire(blocking=False):
            raise GaveUpError("Too many are waiting.")
        until = time.monotonic() + _PATIENCE_SECONDS
        try:
            return self._analyst.run(job, *arguments, give_up=lambda: time.monotonic() > until)
        finally:
            self._waiting.release()
