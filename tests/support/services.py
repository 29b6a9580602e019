"""Private PostgreSQL and Redis servers on loopback, which a test may also stop and start."""

import atexit
import contextlib
import glob
import itertools
import os
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import redis

from tests.support.waiting import wait_for

# Below the ports that the system gives out, so that nothing takes one while its server is down.
_ports = itertools.cycle(random.SystemRandom().sample(range(15000, 32000), 5000))
_claims = contextlib.ExitStack()
atexit.register(_claims.close)


def free_port():
    """A TCP port that no other process of the tests is given for as long as this one lives."""
    while True:
        address = ("127.0.0.1", next(_ports))
        with contextlib.suppress(OSError), socket.create_server(address):
            # The UDP port of the same number is the claim, and is in no server's way.
            _claims.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(address)
            return address[1]


def postgres_folder():
    """Where PostgreSQL's server programs are, or None."""
    found = [*sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))[-1:], shutil.which("initdb")]
    return next((Path(path).parent for path in found if path), None)


def missing_services():
    """Why the tests cannot use PostgreSQL and Redis here, or None."""
    if postgres_folder() is None or shutil.which("redis-server") is None:
        return "PostgreSQL and Redis are not both installed (Debian: postgresql, redis-server)"
    return None


def _answers(ask):
    try:
        return bool(ask())
    except (psycopg.OperationalError, redis.RedisError):
        return False


class Postgres:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="unoarena-postgres-"))
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "nobody")
        initdb = [postgres_folder() / "initdb", "-A", "trust", "-U", "arena", "-E", "UTF8"]
        command = [*initdb, "--no-locale", "--no-sync", "-D", self.folder]
        subprocess.run(command, check=True, capture_output=True, cwd="/", **self._as)
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://arena@127.0.0.1:{self.port}/{database}"

    def start(self):
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"]
        options = [f"--{setting}" for setting in [*settings, "max_connections=300"]]
        command = [
            postgres_folder() / "postgres",
            "-D",
            self.folder,
            "-p",
            str(self.port),
            *options,
        ]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd="/", **self._as)
        wait_for(
            lambda: _answers(lambda: psycopg.connect(self.url()).close() or True), "PostgreSQL"
        )

    def stop(self):
        """At once, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def new_database(self, template="template1"):
        name = f"arena_{uuid.uuid4().hex[:12]}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)


class Redis:
    def __init__(self):
        self.port = free_port()
        self._used = 0
        self.start()

    def start(self):
        """It starts empty."""
        options = [
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            "--databases",
            "999",
        ]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        wait_for(lambda: _answers(redis.Redis(port=self.port).ping), "Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_database(self):
        self._used += 1
        return f"redis://127.0.0.1:{self.port}/{self._used}"

    close = stop
