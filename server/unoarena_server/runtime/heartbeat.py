"""What every process does: say in SQL that it lives, and serve metrics and health checks."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

import prometheus_client
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector

from unoarena._core.address import join_host_port, split_host_port
from unoarena.errors import ConflictError, UnavailableError
from unoarena_server.runtime import processes
from unoarena_server.runtime.hosts import reachable_host
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database
from unoarena_server.store.models import Process
from unoarena_server.store.offers import Offer

log = logging.getLogger(__name__)

_OUTAGE_SECONDS = 3.0


class Heartbeat:
    def __init__(self, database: Database, settings: Settings, role: str) -> None:
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.id = uuid.uuid4().hex
        self.registry = CollectorRegistry()
        self.registrations = 0
        """Rises when the process finds that SQL had forgotten it."""
        self.sandbox_problem = ""
        """Why a worker cannot run uploads. Each beat tells SQL."""
        self.offer: Callable[[], Offer | None] = lambda: None
        """What a worker can host."""
        self._problem: str | None = "It is starting."
        self._outage = ""
        self._outage_until = 0.0
        ProcessCollector(registry=self.registry)
        ready = Gauge(
            "unoarena_ready", "1 if the process can write to SQL and work.", registry=self.registry
        )
        ready.set_function(lambda: self.problem is None)
        self._database = database
        self._queues: Callable[[], Iterable[str]] = tuple
        self._stopping = False
        self._lock = threading.Lock()
        self._beating = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)
        host, port = split_host_port(settings.metrics)
        self._server = _serve(host, port, self.registry, lambda: self.problem)
        self._row: dict[str, object] = {
            "role": role,
            "host": socket.gethostname()[:255],
            "pid": os.getpid(),
            "metrics": join_host_port(reachable_host(host), self._server.server_address[1]),
        }

    @property
    def problem(self) -> str | None:
        """Why it is not ready; None when it is."""
        return self._outage or self._problem

    def report_outage(self, error: UnavailableError) -> None:
        """Say once that SQL has failed, and be unready until it has not for a while.

        On a disk that is nearly full, a beat's small write may go through where games do not.
        """
        with self._lock:
            if not self._outage:
                log.error("%s", error)
            self._outage, self._outage_until = str(error), time.monotonic() + _OUTAGE_SECONDS

    def start(self, *, address: str = "", queues: Callable[[], Iterable[str]] = tuple) -> None:
        """`queues` gives those that a worker is taking tasks from."""
        self._row["address"], self._queues = address, queues
        self._beat()
        self._thread.start()

    def beat_now(self) -> None:
        """For news that should not wait for the next beat."""
        if self._thread.is_alive() and not self._stopped.is_set():
            self._beat()

    def announce_stopping(self) -> None:
        self._stopping = True
        self._beat()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread.is_alive():
            self._thread.join()
        try:
            with self._database.write(shared=True) as session:
                processes.sign_off(session, self.id)
        except UnavailableError:
            pass

    def _keep_beating(self) -> None:
        # Spread out, so that processes started together do not queue for SQLite together.
        while not self._stopped.wait(processes.BEAT_SECONDS - time.monotonic() % 0.1):
            try:
                self._beat()
            except Exception:
                log.exception("A heartbeat failed, and is tried again.")

    def _beat(self) -> None:
        # One at a time, or older news could be written last.
        with self._beating:
            self._write()

    def _write(self) -> None:
        news = {
            "stopping": self._stopping,
            "queues": ",".join(self._queues()),
            "sandbox_problem": self.sandbox_problem,
            "offer": self.offer(),
            "outage": self._database.outage,
        }
        try:
            with self._database.write(shared=True) as session:
                if not processes.beat(session, self.id, **news):
                    processes.register(session, Process(id=self.id, **self._row, **news))
                    self.registrations += 1
        except UnavailableError as error:
            self.report_outage(error)
            return
        with self._lock:
            self._problem = "It is stopping." if self._stopping else None
            if self._outage and time.monotonic() > self._outage_until:
                self._outage = ""
                log.info("The database can be written again, and work goes on.")


def _serve(
    host: str, port: int, registry: CollectorRegistry, problem: Callable[[], str | None]
) -> ThreadingTCPServer:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    kind = "text/plain; version=0.0.4; charset=utf-8"
                    self._reply(200, prometheus_client.generate_latest(registry), kind)
                case "/healthz":
                    self._reply(200, b"ok\n")
                case "/readyz":
                    reason = problem()
                    self._reply(503 if reason else 200, f"{reason or 'ok'}\n".encode())
                case _:
                    self._reply(404, b"Try /metrics, /healthz or /readyz.\n")

        def _reply(self, status: int, body: bytes, kind: str = "text/plain; charset=utf-8") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Iterable[object]) -> None:
            """Scrapes are not news."""

    # Not HTTPServer, whose reverse lookup of its own address can take half a minute.
    class Server(ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise ConflictError(
            f"Cannot serve metrics on {join_host_port(host, port)}: {error.strerror}. "
            "Choose another address with --metrics."
        ) from None
    threading.Thread(target=server.serve_forever, args=(60,), name="metrics", daemon=True).start()
    return server
