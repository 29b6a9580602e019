"""What a role is given when it is started."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unoarena_server.runtime.settings import Settings

ROLES = ("arbiter", "worker", "scheduler", "web", "house-bots")


@dataclass(frozen=True)
class Launch:
    """Each entry point in the group `unoarena.roles` takes one, and works until SIGTERM."""

    settings: Settings
    arguments: Sequence[str]
    on_ready: Callable[[], None]
    stop: threading.Event
    """Set at SIGTERM, for a role that handles no signal itself."""
