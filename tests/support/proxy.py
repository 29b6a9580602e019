"""Proxies on loopback: one whose connections a test can cut or black-hole, and an HTTP one."""

import base64
import contextlib
import http.client
import socket
import threading

import psutil


class _Connection:
    def __init__(self, proxy, client, client_port, server):
        self.client_port = client_port
        self.flowing = threading.Event()
        self.flowing.set()
        self._proxy = proxy
        self._ends = (client, server)

    def carry(self):
        """Until either end closes."""
        for end in self._ends:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        back = threading.Thread(target=self._pump, args=self._ends[::-1], daemon=True)
        back.start()
        self._pump(*self._ends)
        back.join()

    def cut(self):
        for end in self._ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.flowing.set()

    def _pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self._wait_for_flow()
                sink.sendall(data)
        self._wait_for_flow()
        self.cut()

    def _wait_for_flow(self):
        self._proxy.flowing.wait()
        self.flowing.wait()


class Proxy:
    def __init__(self, port):
        """It listens at `address`, and leads to this port on loopback."""
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.flowing = threading.Event()
        self.flowing.set()
        self._connections = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def connections(self, pid):
        """Those that a process has open."""
        ports = {each.laddr.port for each in psutil.Process(pid).net_connections("tcp")}
        return [each for each in list(self._connections) if each.client_port in ports]

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for connection in list(self._connections):
            connection.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(
                    target=self._serve, args=self._listener.accept(), daemon=True
                ).start()

    def _serve(self, client, peer):
        with client, contextlib.suppress(OSError), socket.socket() as server:
            server.connect(("127.0.0.1", self._port))
            connection = _Connection(self, client, peer[1], server)
            self._connections.add(connection)
            try:
                connection.carry()
            finally:
                self._connections.remove(connection)


class HttpProxy(Proxy):
    """It answers CONNECT. Whatever host is asked for, the tunnel leads to the port on loopback."""

    def __init__(self, port, credentials=""):
        self.asked = []
        """The target of each CONNECT, and the credentials that came with it."""
        self.refusal = b""
        self._credentials = credentials
        super().__init__(port)

    def _serve(self, client, peer):
        with client, contextlib.suppress(OSError), client.makefile("rb", 0) as request:
            target = request.readline().decode().partition(" ")[2].partition(" ")[0]
            header = http.client.parse_headers(request).get("Proxy-Authorization", "")
            credentials = base64.b64decode(header.removeprefix("Basic ")).decode()
            self.asked.append((target, credentials))
            if self._credentials not in ("", credentials):
                client.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            elif self.refusal:
                client.sendall(self.refusal)
            else:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                super()._serve(client, peer)


@contextlib.contextmanager
def black_hole(paths):
    """Meanwhile nothing arrives and nobody is told. Afterwards it all does, as TCP would resend.

    Each path is a connection, or a whole proxy with the connections that are yet to be made.
    """
    for path in paths:
        path.flowing.clear()
    try:
        yield
    finally:
        for path in paths:
            path.flowing.set()
