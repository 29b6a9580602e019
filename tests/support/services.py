"""Private PostgreSQL and Redis servers, which a test may also stop and start.

Each listens on `host`, and its command follows `prefix`, which must exec it. Given an `authority`
from `certificates`, it takes only TLS, under a certificate for `host`, and its URLs verify that.
"""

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
    def __init__(self, *, authority=None, host="127.0.0.1", prefix=()):
        self.host, self.port = host, free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="unoarena-postgres-"))
        self._prefix = prefix
        self._query = f"?sslmode=verify-full&sslrootcert={authority.root}" if authority else ""
        self._settings = [f"listen_addresses={host}", f"ssl={'on' if authority else 'off'}"]
        self._settings += ["unix_socket_directories=", "fsync=off", "max_connections=300"]
        self._as_owner = []
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root, which the prefix may still need to be.
            shutil.chown(self.folder, "nobody")
            self._as_owner = ["setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"]
        initdb = [postgres_folder() / "initdb", "-A", "trust", "-U", "arena", "-E", "UTF8"]
        command = [*self._as_owner, *initdb, "--no-locale", "--no-sync", "-D", self.folder]
        subprocess.run(command, check=True, capture_output=True, cwd="/")
        self._write("pg_hba.conf", f"{'hostssl' if authority else 'host'} all all all trust\n")
        if authority:
            chain, key = authority.issue(host)
            self._write("server.crt", chain.read_text())
            self._write("server.key", key.read_text())
        self.start()

    def _write(self, name, text):
        file = self.folder / name
        file.write_text(text)
        file.chmod(0o600)
        shutil.chown(file, self.folder.stat().st_uid)

    def url(self, database="postgres"):
        return f"postgresql://arena@{self.host}:{self.port}/{database}{self._query}"

    def start(self):
        command = [*self._prefix, *self._as_owner, postgres_folder() / "postgres"]
        command += ["-D", self.folder, "-p", str(self.port)]
        command += [f"--{setting}" for setting in self._settings]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd="/")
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
    def __init__(self, *, authority=None, host="127.0.0.1", prefix=()):
        self.host, self.port = host, free_port()
        self._prefix, self._authority = prefix, authority
        self._used = 0
        self._settings = {"bind": host, "port": self.port, "save": "", "databases": 999}
        self._settings["protected-mode"] = "no"
        if authority:
            chain, key = authority.issue(host)
            self._settings |= {"port": 0, "tls-port": self.port, "tls-auth-clients": "no"}
            self._settings |= {"tls-cert-file": chain, "tls-key-file": key}
        self.start()

    def url(self, database=0):
        address = f"{self.host}:{self.port}/{database}"
        if self._authority:
            return f"rediss://{address}?ssl_cert_reqs=required&ssl_ca_certs={self._authority.root}"
        return f"redis://{address}"

    def start(self):
        """It starts empty."""
        command = [*self._prefix, "redis-server"]
        for name, value in self._settings.items():
            command += [f"--{name}", str(value)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        with redis.Redis.from_url(self.url()) as client:
            wait_for(lambda: _answers(client.ping), "Redis")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def new_database(self):
        self._used += 1
        return self.url(self._used)

    close = stop
