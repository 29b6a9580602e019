"""The arbiters as one worker sees them: where they are, and which have let it down."""

import logging
import time
from collections import Counter
from datetime import datetime

from sqlalchemy.orm import Session

from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.runtime import hosts, processes
from unoarena_server.runtime.settings import Settings

log = logging.getLogger(__name__)

_LONGEST_AVOIDED = 15.0


class Arbiters:
    """Shared by the worker's tasks. A race between two changes only how long one is avoided."""

    def __init__(self, token: OwnToken, settings: Settings) -> None:
        self._token = token
        self._settings = settings
        self._addresses: dict[str, Address] = {}
        self._seen_at: dict[str, datetime] = {}
        self._avoided: dict[str, tuple[datetime, float]] = {}
        self._failures: Counter[str] = Counter()

    def usable(self, session: Session) -> list[str]:
        """Those to give matches to.

        SQL goes on listing a dead or frozen arbiter for a while, so one that has failed this
        worker is passed over until it has beaten again.
        """
        found = []
        for row in processes.alive(session, "arbiter"):
            if row.id not in self._addresses:
                self._addresses[row.id] = Address.parse(row.address)
            self._seen_at[row.id] = row.seen_at
            beat, until = self._avoided.get(row.id, (None, 0.0))
            if row.seen_at != beat and time.monotonic() >= until:
                found.append(row.id)
        return sorted(found)

    def address(self, arbiter: str) -> Address:
        """How this worker and its sandboxes reach it."""
        return hosts.from_inside(self._addresses[arbiter], self._settings)

    def advertised(self, arbiter: str) -> str:
        """Where a bot is sent."""
        return self._addresses[arbiter].target

    def login(self, arbiter: str) -> Login:
        return Login(self.address(arbiter), self._token.get())

    def avoid(self, arbiter: str, problem: str, *, had_worked: bool = False) -> None:
        """`problem` is logged once for a run of failures, unless it is empty."""
        if time.monotonic() < self._avoided.get(arbiter, (None, 0.0))[1]:
            return  # Another task has met the same failure.
        if had_worked:
            self._failures.pop(arbiter, None)
        if problem and not self._failures[arbiter]:
            log.warning("%s", problem)
        pause = min(_LONGEST_AVOIDED, 2 ** min(self._failures[arbiter], 10) / 2)
        self._failures[arbiter] += 1
        self._avoided[arbiter] = self._seen_at[arbiter], time.monotonic() + pause
