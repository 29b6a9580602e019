"""An arena whose roles run apart, each in a folder of its own, on PostgreSQL and Redis."""

import json
import subprocess

from tests.support.arena import BRISK, Arena
from tests.support.command import COMMAND
from tests.support.proxy import Proxy
from tests.support.services import free_port
from tests.support.waiting import wait_for


class Member:
    """One `serve --role`. It keeps its ports when it is started again."""

    def __init__(self, cluster, role):
        self.role = role
        self.name = f"{role}-{len(cluster.of(role)) + 1}"
        self.data_dir = cluster.folder / self.name
        self.log = cluster.folder / f"{self.name}.log"
        host = cluster.hosts[self.name] if cluster.hosts else None
        ip, self._prefix = (host.address, host.prefix) if host else ("127.0.0.1", ())
        self.metrics = f"{ip}:{free_port()}"
        self._cluster = cluster
        self._options = ["--data-dir", self.data_dir, "--metrics", self.metrics]
        self.proxy = None
        if role == "web":
            self._options += ["--http", f"{ip}:{free_port()}"]
        if role == "arbiter":
            port = free_port()
            self.address = f"{ip}:{port}"
            self._options += ["--grpc", self.address]
            if host:
                public = cluster.members[0].address if cluster.members else self.address
                self._options += ["--public-host", public, "--advertise", self.address]
            if cluster.proxied:
                self.proxy = Proxy(port)
                self.address = self.proxy.address
                self._options += ["--advertise", self.address]
        self.start()

    def start(self):
        (self.data_dir / "endpoints.json").unlink(missing_ok=True)
        with self.log.open("ab") as file:
            self.process = subprocess.Popen(
                [*self._prefix, COMMAND, "serve", "--role", self.role, *map(str, self._options)],
                env=self._cluster.environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                # As under an init system, each has its own share of the processor.
                start_new_session=True,
            )

    def wait_until_ready(self, seconds=120):
        file = self.data_dir / "endpoints.json"
        wait_for(lambda: file.exists() or self.process.poll() is not None, self.name, seconds)
        assert file.exists(), self.log.read_text()
        return json.loads(file.read_text())

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster(Arena):
    def __init__(
        self,
        folder,
        urls,
        *,
        arbiters=1,
        workers=1,
        web=False,
        proxied=False,
        hosts=None,
        times=BRISK,
    ):
        """With `proxied`, everyone reaches each arbiter through a proxy.

        With `hosts`, each member runs on the host of its name, and the arbiters use TLS.
        """
        self.hosts = hosts
        self.members = []
        self.proxied = proxied
        self._roles = ["arbiter"] * arbiters + ["worker"] * workers
        self._roles += ["scheduler", "house-bots"] + ["web"] * web
        super().__init__(folder, urls=urls, times=times)

    def start(self):
        self.process = None
        for role in self._roles:
            self.members.append(Member(self, role))
        for member in self.members:
            member.wait_until_ready()
        first = self.members[0]
        self.server = first.wait_until_ready()["server"] if self.hosts else first.address
        self.environment["UNOARENA_DATA_DIR"] = str(first.data_dir)
        self.admin_token = (first.data_dir / "admin.token").read_text().strip()
        self.admin = self.client(self.admin_token)

    def add(self, role, seconds=120):
        self.members.append(member := Member(self, role))
        member.wait_until_ready(seconds)
        return member

    def of(self, role):
        return [member for member in self.members if member.role == role]

    def stop(self):
        for member in self.members:
            member.process.terminate()
        for member in self.members:
            member.process.wait(60)
            if member.proxy:
                member.proxy.close()
