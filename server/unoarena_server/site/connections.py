"""The site's connections: with TLS or without on one port, and dropped when they stall."""

import asyncio
import socket
import ssl
import tempfile
from contextlib import suppress
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

from unoarena_server.runtime.times import TIMES
from unoarena_server.runtime.tls import Identity

_TLS_HANDSHAKE = b"\x16"


class Http(H11Protocol):
    """Uvicorn would wait for ever on a client that stops reading, or never ends its request."""

    _stall: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch(True)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if not self.flow.write_paused:
            self._watch(not self.cycle or self.cycle.response_complete or self.cycle.more_body)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._watch(True)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._watch(False)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch(False)
        super().connection_lost(exc)

    def _watch(self, waits_for_the_client: bool) -> None:
        if self._stall:
            self._stall.cancel()
        if waits_for_the_client:
            self._stall = self.loop.call_later(TIMES.stall, self.transport.abort)


def http_or_https(identity: Identity) -> type[asyncio.Protocol]:
    """Probes, Prometheus and proxies go on speaking plain HTTP to a site that has a certificate."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    with tempfile.NamedTemporaryFile() as file:
        file.write(identity.key + identity.chain)
        file.flush()
        context.load_cert_chain(file.name)
    greetings: set[asyncio.Task[None]] = set()

    class Either(asyncio.Protocol):
        def __init__(self, **arguments: Any) -> None:
            self._arguments = arguments

        def connection_made(self, transport: Any) -> None:
            # The transport would consume the first byte, so the socket is taken away from it.
            connection = transport.get_extra_info("socket").dup()
            transport.abort()
            greetings.add(task := asyncio.create_task(self._greet(connection)))
            task.add_done_callback(greetings.discard)

        async def _greet(self, connection: socket.socket) -> None:
            with suppress(OSError):
                secure = await _first_byte(connection) == _TLS_HANDSHAKE
                await asyncio.get_running_loop().connect_accepted_socket(
                    lambda: Http(**self._arguments), connection, ssl=context if secure else None
                )
                return
            connection.close()

    return Either


async def _first_byte(connection: socket.socket) -> bytes:
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, arrived.set)
    try:
        async with asyncio.timeout(TIMES.stall):
            await arrived.wait()
    finally:
        loop.remove_reader(connection)
    return connection.recv(1, socket.MSG_PEEK)
