"""`unoarena serve`: every role as a child process, or one role in this process."""

import contextlib
import fcntl
import json
import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from unoarena._core.address import Address, is_loopback, join_host_port, split_host_port
from unoarena._core.cores import usable_cores
from unoarena._core.interrupts import outside_the_handler
from unoarena._core.login import write_private
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import ConflictError, InvalidInputError
from unoarena_server.launcher import roles
from unoarena_server.launcher.supervisor import Child, Supervisor
from unoarena_server.runtime.hosts import advertised_target
from unoarena_server.runtime.settings import (
    Settings,
    is_embedded_broker,
)
from unoarena_server.runtime.site_address import local_url
from unoarena_server.runtime.stopping import stopped_by

log = logging.getLogger(__name__)

Endpoints = dict[str, object]

_ENDPOINTS = "endpoints.json"
_SLOW_HOUSE_BOTS = ("searcher",)
_CORES_AN_ARBITER = 4
_MOST_ARBITERS = 8


class _Ports:
    """Settles each address now, so that a child keeps it when it is started again."""

    def __init__(self) -> None:
        self._held: list[socket.socket] = []

    def claim(self, address: str, flag: str) -> str:
        host, port = split_host_port(address)
        try:
            family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
            held = socket.create_server((host, port), family=family)
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
            raise ConflictError(
                f"Cannot listen on {address}: {reason.lower()}. Stop what uses it, or choose "
                f"another address with {flag}; port 0 picks a free one."
            ) from None
        self._held.append(held)
        return join_host_port(host, held.getsockname()[1])

    def any_beside(self, address: str, flag: str) -> str:
        return self.claim(join_host_port(split_host_port(address)[0], 0), flag)

    def hand_over(self) -> None:
        """Stop listening, so that the roles can.

        Linux lets a socket stay bound beside theirs. That keeps the system from giving the port
        to another program while a role is starting.
        """
        listeners, self._held = self._held, []
        for listener in listeners:
            family, address = listener.family, listener.getsockname()
            listener.close()
            if sys.platform == "linux":
                self._held.append(reserve := socket.socket(family))
                reserve.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                with contextlib.suppress(OSError):
                    reserve.bind(address)

    def release(self) -> None:
        for held in self._held:
            held.close()


def _check_certificate(settings: Settings) -> None:
    if bool(settings.tls_certificate) != bool(settings.tls_key):
        raise InvalidInputError("--tls-cert and --tls-key go together.")


def _check_exposure(settings: Settings) -> None:
    _check_certificate(settings)
    secured = settings.tls_certificate or settings.public_host or settings.insecure
    if not secured and not is_loopback(settings.grpc_address[0]):
        raise InvalidInputError(
            f"On {settings.grpc}, tokens would cross the network unencrypted. Add --public-host "
            "NAME to make a certificate, or --tls-cert and --tls-key, or else --insecure."
        )


def _house_groups() -> list[list[str]]:
    """A bot that searches always has a process of its own; with cores to spare, each has."""
    quick = [name for name in HOUSE_BOTS if name not in _SLOW_HOUSE_BOTS]
    groups = [[name] for name in quick] if usable_cores() >= 4 else [quick]
    return groups + [[name] for name in HOUSE_BOTS if name in _SLOW_HOUSE_BOTS]


def _children(settings: Settings, ports: _Ports) -> list[Child]:
    # Bots are redirected to further arbiters, whose ports a firewall would not know of.
    fronted = settings.public_host or settings.advertise
    reachable = is_loopback(settings.grpc_address[0]) and not fronted
    arbiters = min(max(1, usable_cores() // _CORES_AN_ARBITER), _MOST_ARBITERS) if reachable else 1
    settings = replace(settings, own_arbiter=advertised_target(settings))
    plan = [Child("arbiter", replace(settings, advertise=settings.own_arbiter))]
    for _ in range(arbiters - 1):
        plan.append(
            Child("arbiter", replace(settings, grpc=ports.any_beside(settings.grpc, "--grpc")))
        )
    plan += [Child(role, settings) for role in ("worker", "scheduler", "web")]
    plan += [Child("house-bots", settings, names) for names in _house_groups()]
    host, port = split_host_port(settings.metrics)
    for number, child in enumerate(plan):
        metrics = ports.claim(join_host_port(host, port and port + number), "--metrics")
        child.settings = replace(child.settings, metrics=metrics)
    return plan


@contextlib.contextmanager
def _sole_use_of(data_dir: Path) -> Iterator[None]:
    with _writing_to(data_dir):
        lock = (data_dir / "serve.lock").open("w")
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(
                f"An arena is already serving from {data_dir}. Stop it, or give another --data-dir."
            ) from None
        yield


def _endpoints(server: str, http: str, metrics: list[str]) -> Endpoints:
    endpoints: Endpoints = {}
    if server:
        endpoints |= {"grpc": Address.parse(server).target, "server": server}
    if http:
        endpoints["http"] = local_url(http)
    endpoints["metrics"] = [f"{local_url(address)}/metrics" for address in metrics]
    return endpoints


def _published(data_dir: Path) -> Endpoints:
    try:
        return dict(json.loads((data_dir / _ENDPOINTS).read_text()))
    except (OSError, ValueError, TypeError):
        return {}


def _publish(data_dir: Path, endpoints: Endpoints) -> None:
    """Commands find the arbiter by this file, so another role in the same folder leaves it be."""
    if "grpc" in endpoints or "grpc" not in _published(data_dir):
        with _writing_to(data_dir):
            write_private(data_dir / _ENDPOINTS, json.dumps(endpoints, indent=2) + "\n")


@contextlib.contextmanager
def _writing_to(data_dir: Path) -> Iterator[None]:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InvalidInputError(
            f"Cannot write to {data_dir}: {error.strerror}. Check the folder's permissions and "
            "the disk's free space, or give another --data-dir."
        ) from None


def serve_all(settings: Settings, data_dir: Path, on_ready: Callable[[Endpoints], None]) -> None:
    _check_exposure(settings)
    stop = threading.Event()
    signals = [signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    with (
        stopped_by(signals, lambda: outside_the_handler(stop.set)),
        _sole_use_of(data_dir),
        contextlib.ExitStack() as cleanup,
    ):
        ports = _Ports()
        cleanup.callback(ports.release)
        (data_dir / _ENDPOINTS).unlink(missing_ok=True)
        grpc, http = ports.claim(settings.grpc, "--grpc"), ports.claim(settings.http, "--http")
        settings = replace(settings, grpc=grpc, http=http)
        children = _children(settings, ports)
        # In a child too, so that this process stays small.
        preparing = Child(roles.PREPARE, settings, [str(data_dir)])
        preparing.start()
        supervisor = Supervisor(children, stop)
        cleanup.callback(supervisor.stop)
        try:
            supervisor.load()
            server = preparing.wait_until_ready(stop)
        finally:
            preparing.reap(0)
        ports.hand_over()
        if not stop.is_set():
            supervisor.start()
        if not stop.is_set():
            endpoints = _endpoints(server, http, [child.settings.metrics for child in children])
            _publish(data_dir, endpoints)
            on_ready(endpoints)
            supervisor.watch()


def serve_role(
    role: str, settings: Settings, data_dir: Path, on_ready: Callable[[Endpoints], None]
) -> None:
    from unoarena_server.launcher.prepare import admit_admin, prepare

    ports = _Ports()
    if role == "arbiter":
        _check_exposure(settings)
        settings = replace(settings, grpc=ports.claim(settings.grpc, "--grpc"))
    if role == "web":
        _check_certificate(settings)
        settings = replace(settings, http=ports.claim(settings.http, "--http"))
    settings = replace(settings, metrics=ports.claim(settings.metrics, "--metrics"))
    own, *others = _house_groups() if role == "house-bots" else [[]]
    beside = [
        replace(settings, metrics=ports.any_beside(settings.metrics, "--metrics")) for _ in others
    ]
    children = [Child(role, each, names) for each, names in zip(beside, others, strict=True)]
    with _writing_to(data_dir):
        if role == "arbiter" or "grpc" not in _published(data_dir):
            (data_dir / _ENDPOINTS).unlink(missing_ok=True)
    prepare(settings)
    server = str(admit_admin(settings, data_dir)) if role == "arbiter" else ""
    ports.hand_over()
    shared_database = not settings.database_url.startswith("sqlite")
    if (
        role in ("worker", "scheduler")
        and shared_database
        and is_embedded_broker(settings.broker_url)
    ):
        log.warning("Without --broker-url, only workers in the same folder get the tasks.")

    def announce() -> None:
        metrics = [each.metrics for each in (settings, *beside)]
        endpoints = _endpoints(server, settings.http if role == "web" else "", metrics)
        _publish(data_dir, endpoints)
        on_ready(endpoints)

    stop = threading.Event()
    supervisor = Supervisor(children, stop)
    watcher = threading.Thread(target=supervisor.watch, name="supervisor")
    watcher.start()
    try:
        roles.run(role, own, settings, announce)
    finally:
        stop.set()
        watcher.join()
        supervisor.stop()
        ports.release()
