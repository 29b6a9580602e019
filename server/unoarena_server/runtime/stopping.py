"""The bound on how long any of the arena's processes takes to stop."""

import logging
import os
import threading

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
