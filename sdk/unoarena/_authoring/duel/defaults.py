"""The defaults and limits that `duel`, as a command and as a function, and `tune` share."""

import os
from typing import Final

from unoarena._core.cores import usable_cores

GAMES: Final = 2000
MAX_GAMES: Final = 10**9
MARGIN: Final = 10
MARGINS: Final = (0.5, 400)
MAX_JOBS: Final = 60
"""Windows cannot wait for more processes at once."""
MAX_MOVE_TIME: Final = 3600

_SPRT_GAMES = 1_000_000


def games(sprt: bool) -> int:
    return _SPRT_GAMES if sprt else GAMES


def jobs() -> int:
    return min(MAX_JOBS, usable_cores())


def seed() -> int:
    return int.from_bytes(os.urandom(8)) % 10**9
