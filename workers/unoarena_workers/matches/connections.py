"""One bundle's links to arbiters, and the orders that it sends on them."""

import queue
from collections.abc import Collection, Mapping, Sequence

from unoarena.errors import UnoArenaError
from unoarena_server.internal.v1 import referee_pb2 as pb
from unoarena_workers.matches.arbiters import Arbiters
from unoarena_workers.matches.link import ArbiterLink, BusySandboxes

# An order holds its variant's definition, and a message must fit the lowest limit that can be set.
_ORDERS_A_MESSAGE = 24


class Connections:
    def __init__(self, arbiters: Arbiters, busy: BusySandboxes) -> None:
        self.inbox: queue.SimpleQueue[pb.Report] = queue.SimpleQueue()
        self._arbiters = arbiters
        self._busy = busy
        self._links: dict[str, ArbiterLink] = {}

    def reach(self, arbiter: str) -> bool:
        """Open a link if there is none, and say whether there now is."""
        if arbiter not in self._links:
            login = self._arbiters.login(arbiter)
            try:
                self._links[arbiter] = ArbiterLink(login, self.inbox, self._busy)
            except UnoArenaError as error:
                self._arbiters.avoid(arbiter, str(error))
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
            targets = {v: self._arbiters.advertised(to) for v, to in destinations.items()}
            self._links[arbiter].send(redirect=targets)

    def broken(self) -> list[str]:
        return [arbiter for arbiter, link in self._links.items() if link.broken]

    def drop(self, arbiter: str, *, in_use: bool) -> bool:
        """Close a broken link, and say whether it had ever worked."""
        link = self._links.pop(arbiter)
        link.close()
        # One that stops in order has handed its matches back, and is no news.
        self._arbiters.avoid(arbiter, link.problem if in_use else "", had_worked=link.answered)
        return link.answered

    def close(self) -> None:
        """Every arbiter then calls off the bundle's matches."""
        while self._links:
            self._links.popitem()[1].close()
