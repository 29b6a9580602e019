"""Carries bytes between a sandbox's Unix socket and the arbiter."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

from unoarena.errors import InvalidInputError

_CONNECT_TIMEOUT = 5.0
# A bot that connects in a loop must not keep the worker or the arbiter busy.
_ACCEPT_INTERVAL = 0.02


def parse_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 65536):
        raise InvalidInputError(f"The arbiter's address {address!r} is not of the form host:port.")
    return host.strip("[]"), int(port)


class Relay:
    """Listens at `path`. Connections past the limit are closed at once."""

    def __init__(self, path: Path, arbiter: str, connections: int) -> None:
        self._arbiter = parse_address(arbiter)
        self._connections = connections
        # Each open connection's sockets: the bot's, and the arbiter's once it answers.
        self._links: list[list[socket.socket]] = []
        self._pumps: set[int] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._listener = socket.socket(socket.AF_UNIX)
        # A socket's path may have 107 bytes; by way of a descriptor its folder can be anywhere.
        folder = os.open(path.parent, os.O_PATH)
        try:
            self._listener.bind(f"/proc/self/fd/{folder}/{path.name}")
        finally:
            os.close(folder)
        path.chmod(0o666)
        self._listener.listen(connections)
        self._acceptor = threading.Thread(target=self._accept, name="relay", daemon=True)
        self._acceptor.start()

    def threads(self) -> list[int]:
        """The kernel's ids of the threads that carry bytes."""
        with self._lock:
            return list(self._pumps)

    def close(self) -> None:
        self._closed.set()
        _cut(self._listener)
        self._acceptor.join()
        self._listener.close()
        with self._lock:
            for link in self._links:
                _cut(*link)

    def _accept(self) -> None:
        while not self._closed.is_set():
            with suppress(OSError):
                bot, _ = self._listener.accept()
                with self._lock:
                    if len(self._links) < self._connections:
                        self._links.append(link := [bot])
                        threading.Thread(target=self._serve, args=(link,), daemon=True).start()
                    else:
                        bot.close()
            self._closed.wait(_ACCEPT_INTERVAL)

    def _serve(self, link: list[socket.socket]) -> None:
        bot = link[0]
        # An arbiter that is down looks to the bot as it would without a relay: it tries again.
        with suppress(OSError):
            arbiter = socket.create_connection(self._arbiter, _CONNECT_TIMEOUT)
            with self._lock:
                link.append(arbiter)
            arbiter.settimeout(None)
            arbiter.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=self._pump, args=(arbiter, bot), daemon=True)
            back.start()
            self._pump(bot, arbiter)
            back.join()
        with self._lock:
            self._links.remove(link)
            for end in link:
                end.close()

    def _pump(self, source: socket.socket, sink: socket.socket) -> None:
        with self._lock:
            self._pumps.add(threading.get_native_id())
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with self._lock:
            self._pumps.remove(threading.get_native_id())
        # HTTP/2 has no use for a half-closed connection.
        _cut(source, sink)


def _cut(*sockets: socket.socket) -> None:
    for end in sockets:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
