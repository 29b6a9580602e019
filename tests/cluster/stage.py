"""The stage for `tests.chaos.ordeal` on which each part of an arena has a host to itself."""

import os

import psutil
import psycopg
import pytest
import redis

from tests.cluster import network, partitions
from tests.cluster.isolation import SCRATCH
from tests.support.certificates import Authority
from tests.support.cluster import Cluster
from tests.support.services import Postgres, Redis
from tests.support.waiting import wait_for
from tests.support.watching import fetch, still_running
from unoarena import Client, errors

# Never cut off, so that its bots have no excuse for a strike.
_SPARED = "spared-bots"


class Hosts:
    def __init__(self, folder, cleanup, times, longest):
        """No partition lasts over `longest` seconds."""
        self._longest = longest
        self.hosts = network.build([*partitions.HOSTS, _SPARED])
        cleanup.push(_assert_nothing_is_left)
        authority = Authority(folder)

        def start(kind, name):
            host = self.hosts[name]
            service = kind(authority=authority, host=host.address, prefix=host.prefix)
            cleanup.callback(service.close)
            return service

        self.postgres, self.redis = start(Postgres, "postgres"), start(Redis, "redis")
        urls = {
            "UNOARENA_DATABASE_URL": self.postgres.new_database(),
            "UNOARENA_BROKER_URL": self.redis.new_database(),
        }
        self.arena = Cluster(folder, urls, arbiters=2, workers=3, hosts=self.hosts, times=times)
        cleanup.callback(self.arena.close)
        self._assert_plain_text_is_refused()
        cleanup.push(self._assert_all_have_recovered)

    def roots(self):
        return [member.process.pid for member in self.arena.members]

    def connect(self, bot, victim):
        host = self.hosts[partitions.BOTS if victim else _SPARED]
        return self.arena.connect(bot, prefix=host.prefix)

    def series(self, rng, count):
        return partitions.series(rng, count, self.arena.times, self._longest)

    def _assert_plain_text_is_refused(self):
        with pytest.raises(psycopg.OperationalError, match="no encryption"):
            psycopg.connect(self.postgres.url(), sslmode="disable")
        with pytest.raises(redis.ConnectionError, match=r"reset|closed"):
            redis.Redis(self.redis.host, self.redis.port, retry=None).ping()
        for arbiter in self.arena.of("arbiter"):
            plain = f"grpc://{arbiter.address}"
            with (
                Client(plain, self.arena.admin_token) as client,
                pytest.raises(errors.UnavailableError),
            ):
                client.whoami()

    def _assert_all_have_recovered(self, failure, *_):
        """The tournament would also end with one arbiter and one worker left."""
        for member in [] if failure else self.arena.members:
            assert member.process.poll() is None, f"{member.name} has ended. See {member.log}."
            url = f"http://{member.metrics}/readyz"
            wait_for(lambda url=url: fetch(url)[0] == 200, f"{member.name} to be ready")


def _assert_nothing_is_left(failure, *_):
    """In isolation, every process and temporary file is of this run."""

    def others():
        return still_running(p for p in psutil.process_iter() if p.pid not in (1, os.getpid()))

    if not failure:
        wait_for(lambda: not others(), "the last processes to end", 15)
        left = set(SCRATCH.iterdir()) - {network.NAMESPACES}
        assert not left, f"Temporary files are left: {left}"
