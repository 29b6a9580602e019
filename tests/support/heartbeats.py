"""Roles that look alive in a database, and do nothing."""

from contextlib import ExitStack, contextmanager

from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.settings import Settings


@contextmanager
def beating(database, *roles):
    with ExitStack() as stack:
        for role in roles:
            heartbeat = Heartbeat(database, Settings(str(database.url), ""), role)
            heartbeat.start()
            stack.callback(heartbeat.stop)
        yield
