"""The two set-ups that chaos runs on, behind one set of handles."""

import time

import psutil

from tests.chaos import faults
from tests.support.arena import Arena
from tests.support.cluster import Cluster
from tests.support.proxy import Proxy
from tests.support.services import Postgres, Redis, free_port
from tests.support.waiting import wait_for
from tests.support.watching import metric


class _OneMachine:
    def connect(self, bot, victim):
        return self.arena.connect(bot)

    def series(self, rng, count):
        return faults.series(self, rng, count)


class Apart(_OneMachine):
    """Two arbiters and three workers on a PostgreSQL and a Redis of their own."""

    has_services = True

    def __init__(self, folder, cleanup, times):
        self.postgres = Postgres()
        cleanup.callback(self.postgres.close)
        self.redis = Redis()
        cleanup.callback(self.redis.close)
        urls = {
            "UNOARENA_DATABASE_URL": self.postgres.new_database(),
            "UNOARENA_BROKER_URL": self.redis.new_database(),
        }
        self.arena = Cluster(
            folder, urls, arbiters=2, workers=3, web=True, proxied=True, times=times
        )
        cleanup.callback(self.arena.close)
        self.proxies = [member.proxy for member in self.arena.of("arbiter")]

    def roots(self):
        return [member.process.pid for member in self.arena.members]

    def choose(self, role, rng):
        """A process of this role: one that is at work, where some are and some are not."""
        members = self.arena.of(role)
        busy = members
        if role == "arbiter":
            busy = [each for each in members if metric(each.metrics, "unoarena_games_in_flight")]
        if role == "worker":
            before = {each: metric(each.metrics, "unoarena_games_total") for each in members}
            time.sleep(1)
            busy = [e for e in members if metric(e.metrics, "unoarena_games_total") > before[e]]
        busy = busy or members
        return psutil.Process(busy[int(rng.random() * len(busy))].process.pid)

    def replace(self, process, after):
        """Start a process again once it has ended, as its operator's init system would."""
        member = next(each for each in self.arena.members if each.process.pid == process.pid)
        member.process.wait(60)
        time.sleep(after)
        member.start()
        member.wait_until_ready()


class Embedded(_OneMachine):
    """One `unoarena serve`."""

    has_services = False

    def __init__(self, folder, cleanup, times):
        port = free_port()
        self.proxies = [Proxy(port)]
        cleanup.callback(self.proxies[0].close)
        address = self.proxies[0].address
        options = ["--grpc", f"127.0.0.1:{port}", "--advertise", address]
        self.arena = Arena(folder, *options, times=times)
        cleanup.callback(self.arena.close)
        self.arena.server = address

    def roots(self):
        return [self.arena.process.pid]

    def choose(self, role, rng):
        return wait_for(lambda: self.arena.child(role), f"the {role}")

    def replace(self, process, after):
        """`serve` sees to it."""
        process.wait(60)
