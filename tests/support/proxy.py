"""A TCP proxy on loopback, whose connections a test can cut or black-hole."""

import contextlib
import socket
import threading

import psutil


class _Connection:
    def __init__(self, client, client_port, server):
        self.client_port = client_port
        self.flowing = threading.Event()
        self.flowing.set()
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
            while (data := source.recv(1 << 16)) and self.flowing.wait():
                sink.sendall(data)
        self.flowing.wait()
        self.cut()


class Proxy:
    def __init__(self, port):
        """It listens at `address`, and leads to this port on loopback."""
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._connections = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def connections(self, pid=None):
        """Those that a process has open, or else all."""
        if pid is None:
            return list(self._connections)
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
            connection = _Connection(client, peer[1], server)
            self._connections.add(connection)
            try:
                connection.carry()
            finally:
                self._connections.remove(connection)


@contextlib.contextmanager
def black_hole(connections):
    """Meanwhile nothing arrives and nobody is told. Afterwards it all does, as TCP would resend."""
    for connection in connections:
        connection.flowing.clear()
    try:
        yield
    finally:
        for connection in connections:
            connection.flowing.set()
