"""How any of the arena's processes stops: in bounded time, and only once."""

import contextlib
import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence

from unoarena_server.runtime.times import TIMES

log = logging.getLogger(__name__)

DRAIN_SECONDS = TIMES.drain
STOP_SECONDS = 10.0
"""After SIGTERM, when the process ends whatever it is still waiting for."""


def end_in_time() -> None:
    """Call when told to stop. Ending abruptly loses nothing: the process's leases run out."""

    def end() -> None:
        log.warning("It could not stop in order within %.0f s, and ends now.", STOP_SECONDS)
        os._exit(1)

    timer = threading.Timer(STOP_SECONDS, end)
    timer.daemon = True
    timer.start()


@contextlib.contextmanager
def stopped_by(signals: Sequence[signal.Signals], stop: Callable[[], object]) -> Iterator[None]:
    """The signals call `stop` in the block, and do nothing after it.

    By then the process is exiting, and a handler that raised or started a thread would only print
    a traceback.
    """
    for number in signals:
        signal.signal(number, lambda *_: stop())
    try:
        yield
    finally:
        for number in signals:
            # Not SIG_IGN, which a child process would inherit.
            signal.signal(number, lambda *_: None)
