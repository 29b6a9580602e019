"""A private PgBouncer in transaction mode, in front of one of the tests' PostgreSQL servers."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.support.deploy import program
from tests.support.services import free_port
from tests.support.waiting import wait_for


class PgBouncer:
    def __init__(self, postgres, **settings):
        command = [shutil.which("/usr/sbin/pgbouncer") or program("pgbouncer")]
        self._postgres, self.port = postgres, free_port()
        self._folder = tempfile.TemporaryDirectory(prefix="unoarena-pgbouncer-")
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "any",
            "pool_mode": "transaction",
            # So that a client seldom gets the same connection twice running.
            "server_round_robin": 1,
            **settings,
        }
        if os.geteuid() == 0:
            settings["user"] = "nobody"
        lines = ["[databases]", f"* = host={postgres.host} port={postgres.port} user=arena"]
        lines += ["[pgbouncer]", *(f"{name} = {value}" for name, value in settings.items())]
        file = Path(self._folder.name, "pgbouncer.ini")
        file.write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen([*command, file], stderr=subprocess.DEVNULL)
        wait_for(self._listens, "PgBouncer")

    def _listens(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def new_database(self):
        name = self._postgres.new_database().rpartition("/")[2]
        return f"postgresql://arena@127.0.0.1:{self.port}/{name}"

    def close(self):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()
