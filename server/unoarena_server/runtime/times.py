"""The long waits of an arena. They are no settings: only tests shorten them, to be done sooner."""

import json
import os
from dataclasses import asdict, dataclass
from typing import Final, Self

_VARIABLE = "_UNOARENA_TIMES"


@dataclass(frozen=True)
class Times:
    """In seconds."""

    lease: float = 10.0
    """How long a worker holds a match without renewing its lease."""
    grace: float = 30.0
    """How long a bot may be away during a match."""
    start_up: float = 30.0
    """For an uploaded bot to import, set up and connect."""
    build: float = 120.0
    """For an uploaded program to be built."""
    reconnecting: float = 6.0
    """After an arbiter starts, how long no bot is blamed for being absent."""
    drain: float = 5.0
    """After SIGTERM, how long games in flight get to finish."""
    slice: float = 300.0
    """How long one task deals the games of its matches. Its end waits for their longest game."""
    hosted_slice: float = 30.0
    """The same with uploads, whose sandboxes another tournament may be waiting for."""
    role_start: float = 120.0
    """For each of the roles of `serve` to be ready."""
    install: float = 1800.0
    """For a worker to install the packages of --sandbox-requirements."""
    retry: float = 2.0
    """From a task's failure to its next try."""
    stall: float = 60.0
    """How long the site waits for a client that neither sends its request nor reads the answer."""

    def to_environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def from_environment(cls) -> Self:
        return cls(**json.loads(os.environ.get(_VARIABLE) or "{}"))


TIMES: Final = Times.from_environment()
"""Those of this process, and of its children, which inherit the variable."""
