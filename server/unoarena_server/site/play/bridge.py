"""Keeps a stream for each person whom this process serves, at the arbiter that has their match.

The arbiter holds the game, and a new stream gets it from its start. So nothing here has to outlive
the process, and any web process can take a seat over from another.
"""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select

from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena._core.states import OPEN_MATCHES
from unoarena.errors import UnavailableError
from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.runtime import hosts
from unoarena_server.runtime.settings import Settings
from unoarena_server.site.play.seat import Seat
from unoarena_server.site.play.stream import Stream
from unoarena_server.store.database import Database
from unoarena_server.store.lists import among
from unoarena_server.store.models import Match, Process

log = logging.getLogger(__name__)

_LOOK_EAGERLY = 0.1
_LOOK_EVERY = 1.0
_RECONNECT_SECONDS = 1.0
_PLACES = (
    select(Match.id, Match.lease, Process.address)
    .outerjoin(Process, Process.id == Match.arbiter)
    .where(among(Match.id, parameter="ids"), Match.state.in_(OPEN_MATCHES))
)


@dataclass
class _Served:
    asked_at: float
    """When its browser last came."""
    stream: Stream | None = None
    earlier: Seat | None = None
    """What the stream before had heard, for until this one has caught up."""
    arbiter: str = ""
    lease: int = 0
    problem: str = ""


class Bridge:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._token = OwnToken(database)
        self._served: dict[int, _Served] = {}
        self._wake = threading.Event()
        self._stopped = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="bridge", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def seat(self, match: int) -> Seat | None:
        """What the person of an open match knows. None until its cards are dealt."""
        served = self._serve(match)
        if served.stream and (seat := served.stream.seat):
            served.earlier = None
            return seat
        return served.earlier

    def answer(self, match: int, deal: str, move: int, action: str) -> None:
        served = self._serve(match)
        until = time.monotonic() + _RECONNECT_SECONDS
        while time.monotonic() < until:
            if (stream := served.stream) and stream.seat and stream.ended_at is None:
                stream.answer(deal, move, action)
                return
            time.sleep(_LOOK_EAGERLY / 4)

    def _serve(self, match: int) -> _Served:
        served = self._served.setdefault(match, _Served(0.0))
        served.asked_at = time.monotonic()
        if served.stream is None or served.stream.ended_at:
            self._wake.set()
        return served

    def _run(self) -> None:
        while not self._stopped:
            self._wake.clear()
            try:
                with suppress(UnavailableError):
                    self._follow_matches()
            except Exception:
                log.exception("The site failed to connect people to their games.")
            waiting = any(not each.stream for each in list(self._served.values()))
            pause = _LOOK_EAGERLY if waiting else _LOOK_EVERY
            self._wake.wait(pause if self._served else None)
        for served in list(self._served.values()):
            if served.stream:
                served.stream.close()

    def _follow_matches(self) -> None:
        if not (ids := list(self._served)):
            return
        with self._database.read() as session:
            rows = session.connection().execute(_PLACES, {"ids": ids})
            places = {match: (lease, address) for match, lease, address in rows}
        for match in ids:
            if match not in places:
                if stream := self._served.pop(match).stream:
                    stream.close()
            elif places[match][1]:
                # Asking for the token also keeps it alive.
                self._connect(match, *places[match], self._token.get())

    def _connect(self, match: int, lease: int, arbiter: str, token: str) -> None:
        served = self._served[match]
        old, is_new_lease = served.stream, lease != served.lease
        served.lease = lease
        if is_new_lease:
            served.earlier = None
        if old and arbiter == served.arbiter:
            # Another web process may have the seat now, so only the browser can ask for it back.
            if old.ended_at is None or not (is_new_lease or served.asked_at > old.ended_at):
                return
            if old.problem and old.problem != served.problem:
                log.warning("%s", old.problem, extra={"match": match})
            served.problem = old.problem
            served.earlier = None if is_new_lease else old.seat
        if old:
            old.close()
        address = hosts.from_inside(Address.parse(arbiter), self._settings)
        served.stream, served.arbiter = Stream(match, Login(address, token)), arbiter
