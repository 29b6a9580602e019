"""Games that outlast their task's slice.

A slow bot's game can take minutes. Calling it off would waste it, and waiting for it would keep a
slot from other work. So one thread sees such games to their end, and deals no new ones.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from unoarena.errors import UnavailableError
from unoarena_workers.matches.bundle import Bundle
from unoarena_workers.matches.hosting import Hosting

log = logging.getLogger(__name__)

_STEP_EVERY = 0.2
_IDLY_EVERY = 1.0


class Overtime:
    """It also tends the sandboxes, which outlive the tasks that start them."""

    def __init__(
        self,
        hosting: Hosting,
        stopping: threading.Event,
        on_outage: Callable[[UnavailableError], None],
    ) -> None:
        self._hosting = hosting
        self._stopping = stopping
        self._on_outage = on_outage
        self._bundles: list[Bundle] = []
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="overtime", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def take(self, bundle: Bundle) -> None:
        """The caller is done with it."""
        if bundle:
            bundle.wind_down()
            self._bundles.append(bundle)
        else:
            bundle.close()

    def close(self, deadline: float) -> None:
        """Let the games in flight go on until a monotonic time, and hand back the rest."""
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()
        while self._bundles and time.monotonic() < deadline:
            self._step()
            time.sleep(_STEP_EVERY / 4)
        for bundle in self._bundles:
            with self._logging_errors():
                bundle.give_back()
            bundle.close()
        with self._logging_errors():
            self._hosting.close()

    def _run(self) -> None:
        while not self._closed.wait(_STEP_EVERY if self._bundles else _IDLY_EVERY):
            self._step()

    def _step(self) -> None:
        for bundle in list(self._bundles):
            with self._logging_errors(), bundle.called_off_on_error():
                stopping = self._stopping.is_set()
                bundle.wind_down(even_ungathered=stopping)
                bundle.step(0)
                # Whatever stops the worker may have stopped a sandbox, which is then not blamed.
                if not self._stopping.is_set():
                    bundle.watch_sandboxes()
            if not bundle:
                self._bundles.remove(bundle)
                bundle.close()
        with self._logging_errors():
            self._hosting.tend()

    @contextmanager
    def _logging_errors(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError as error:
            self._on_outage(error)
        except Exception:
            log.exception("The worker failed outside a task. Games in flight are dealt again.")
