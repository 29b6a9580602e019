"""The arbiters as one worker sees them: its links, and which arbiters have let it down."""

import logging
import queue
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy.orm import Session

from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena.errors import UnoArenaError
from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_server.runtime import processes
from unoarena_workers.matches.link import ArbiterLink, BusySandboxes

log = logging.getLogger(__name__)

# An order holds its variant's definition, and a message must fit the lowest limit that can be set.
_ORDERS_A_MESSAGE = 24
_LONGEST_AVOIDED = 15.0


class Arbiters:
    def __init__(self, token: OwnToken, busy: BusySandboxes) -> None:
        self.inbox: queue.SimpleQueue[pb.Report] = queue.SimpleQueue()
        self.addresses: dict[str, Address] = {}
        self._token = token
        self._busy = busy
        self._links: dict[str, ArbiterLink] = {}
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
            if row.id not in self.addresses:
                self.addresses[row.id] = Address.parse(row.address)
            self._seen_at[row.id] = row.seen_at
            beat, until = self._avoided.get(row.id, (None, 0.0))
            if row.seen_at != beat and time.monotonic() >= until:
                found.append(row.id)
        return sorted(found)

    def reach(self, arbiter: str) -> bool:
        """Open a link if there is none, and say whether there now is."""
        if arbiter not in self._links:
            login = Login(self.addresses[arbiter], self._token.get())
            try:
                self._links[arbiter] = ArbiterLink(login, self.inbox, self._busy)
            except UnoArenaError as error:
                self._avoid(arbiter, str(error))
        return arbiter in self._links

    def start(self, arbiter: str, orders: Sequence[pb.Order]) -> None:
        for first in range(0, len(orders), _ORDERS_A_MESSAGE):
            self._links[arbiter].send(start=orders[first : first + _ORDERS_A_MESSAGE])

    def tell(self, arbiter: str, **matches: Collection[int]) -> None:
        """Send `drain` or `cancel`. Without a link, the arbiter has called them off already."""
        if link := self._links.get(arbiter):
            link.send(**matches)

    def redirect(self, arbiter: str, destinations: Mapping[int, str]) -> None:
        """Have idle versions sent from this arbiter to others."""
        if self.reach(arbiter):
            targets = {version: self.addresses[to].target for version, to in destinations.items()}
            self._links[arbiter].send(redirect=targets)

    def broken(self) -> list[str]:
        return [arbiter for arbiter, link in self._links.items() if link.broken]

    def drop(self, arbiter: str, *, in_use: bool) -> bool:
        """Close a broken link, and say whether it had ever worked."""
        link = self._links.pop(arbiter)
        link.close()
        if link.answered:
            del self._failures[arbiter]
        # One that stops in order has handed its matches back, and is no news.
        self._avoid(arbiter, link.problem if in_use else "")
        return link.answered

    def close(self) -> None:
        """Every arbiter then calls off this worker's matches."""
        while self._links:
            self._links.popitem()[1].close()

    def _avoid(self, arbiter: str, problem: str) -> None:
        if problem and not self._failures[arbiter]:
            log.warning("%s", problem)
        pause = min(_LONGEST_AVOIDED, 2 ** min(self._failures[arbiter], 10) / 2)
        self._failures[arbiter] += 1
        self._avoided[arbiter] = self._seen_at[arbiter], time.monotonic() + pause
