"""Keeps house bots connected to every arbiter, over the same stream as any other bot."""

import contextlib
import importlib
import logging
import threading

from unoarena._core.address import Address
from unoarena._core.login import Login
from unoarena._core.stream.session import Session, tune_interpreter
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import UnavailableError, UnoArenaError
from unoarena_server.accounts.tokens import OwnToken
from unoarena_server.bots.registry import HOUSE_EDITIONS
from unoarena_server.runtime import processes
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
    ready = False
    while True:
        with contextlib.suppress(UnavailableError):
            token.get()
            with database.read() as sql:
                wanted = {(n, a) for n in names for a in processes.arbiters(sql).values()}
            for key, (session, thread) in list(sessions.items()):
                if not thread.is_alive():
                    del sessions[key]
                elif key not in wanted:
                    # Its stream may outlive a late heartbeat, and then needs no second one.
                    session.retire()
            for name, address in wanted - sessions.keys():
                sessions[name, address] = _connect(name, address, token)
        if not ready and sessions and all(s.welcomed.is_set() for s, _ in sessions.values()):
            ready = True
            launch.on_ready()
        if launch.stop.wait(_LOOK_EVERY if ready and sessions else _LOOK_EAGERLY):
            break
    for session, _ in sessions.values():
        session.stop()
    heartbeat.stop()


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
