"""Keeps house bots connected to every arbiter, over the same stream as any other bot."""

import contextlib
import importlib
import logging
import threading
from collections.abc import Mapping
from datetime import datetime

from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena._core.stream.session import Session, tune_interpreter
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import UnavailableError, UnoArenaError
from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.bots.registry import HOUSE_EDITIONS
from unoarena_server.runtime import hosts, processes
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.launch import Launch
from unoarena_server.store.database import Database

log = logging.getLogger(__name__)

_LOOK_EVERY = 2.0
_LOOK_EAGERLY = 0.2


def run(launch: Launch) -> None:
    """Its arguments name the bots that this process plays."""
    settings, names = launch.settings, launch.arguments
    database = Database(settings.database_url)
    heartbeat = Heartbeat(database, settings, "house-bots")
    token = OwnToken(database)
    for name in names:
        HOUSE_BOTS[name].setup()
    tune_interpreter()
    # Each idle stream would wake ten times a second for signals, which its thread never gets.
    importlib.import_module("grpc._common").__dict__["MAXIMUM_WAIT_TIMEOUT"] = 5.0
    heartbeat.start()
    sessions: dict[tuple[str, Address], tuple[Session, threading.Thread]] = {}
    outages = _Outages()
    refusal: UnoArenaError | None = None
    ready = False
    while True:
        with contextlib.suppress(UnavailableError):
            token.get()
            with database.read() as sql:
                rows = processes.alive(sql, "arbiter")
                beats = {Address.parse(row.address): row.seen_at for row in rows}
            wanted = {(name, address) for name in names for address in beats}
            for key, (session, thread) in list(sessions.items()):
                if not thread.is_alive():
                    del sessions[key]
                elif key not in wanted:
                    # Its stream may outlive a late heartbeat, and then needs no second one.
                    session.retire()
            for name, address in wanted - sessions.keys():
                inside = hosts.from_inside(address, settings)
                sessions[name, address] = _connect(name, inside, token)
            problems = {at: s.problem for (_, at), (s, _) in sessions.items() if s.problem}
            for address in outages.news(problems, beats):
                message = _explain(problems[address])
                if ready or address.target != settings.own_arbiter:
                    log.warning("%s", message)
                else:
                    refusal = UnoArenaError(message)
        if refusal:
            break
        awaited = [s for (_, at), (s, _) in sessions.items() if at not in outages.known]
        if not ready and awaited and all(session.welcomed.is_set() for session in awaited):
            ready = True
            launch.on_ready()
        if launch.stop.wait(_LOOK_EVERY if ready and sessions else _LOOK_EAGERLY):
            break
    for session, _ in sessions.values():
        session.stop()
    heartbeat.stop()
    if refusal:
        raise refusal


class _Outages:
    """Tells an arbiter that lives and cannot be reached from a dead one that SQL still lists."""

    def __init__(self) -> None:
        self.known: set[Address] = set()
        self._beats: dict[Address, datetime] = {}

    def news(
        self, problems: Mapping[Address, str], beats: Mapping[Address, datetime]
    ) -> set[Address]:
        """Those that have beaten since their problem began, each only once."""
        self._beats = {at: self._beats.get(at, beats[at]) for at in problems if at in beats}
        earlier = self.known
        self.known = {at for at, first in self._beats.items() if beats[at] != first}
        return self.known - earlier


def _explain(problem: str) -> str:
    return (
        f"The house bots cannot join an arbiter that is running. {problem} "
        "If that address does not lead to it from here, give the arbiter another with --advertise."
    )


def _connect(name: str, address: Address, token: OwnToken) -> tuple[Session, threading.Thread]:
    def login() -> Login:
        return Login(address, token.get())

    def play() -> None:
        try:
            session.run()
        except UnoArenaError as error:
            log.warning("%s", error, extra={"bot": name})

    session = Session(HOUSE_BOTS[name], name, HOUSE_EDITIONS[name], login, fixed=True)
    thread = threading.Thread(target=play, name=name, daemon=True)
    thread.start()
    return session, thread
