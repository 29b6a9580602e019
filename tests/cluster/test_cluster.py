"""The short version of `make cluster`, and the network and isolation that it relies on."""

import os
import signal
import subprocess
import sys

import pytest

from tests.cluster import isolation
from tests.support.project import PROJECT
from tests.support.services import missing_services
from tests.support.waiting import wait_for
from tests.support.watching import family, still_running

COMMAND = [sys.executable, "-m", "tests.cluster", "--short"]

pytestmark = pytest.mark.slow

_TWO_HOSTS = """
import socket, subprocess, sys
from tests.cluster import network

one, two = network.build(["one", "two"]).values()

def on(host, *command):
    return subprocess.run([*host.prefix, *command], capture_output=True, text=True)

def call(host, address, port):
    code = f"import socket; socket.create_connection({(address, port)}, 2)"
    return on(host, sys.executable, "-c", code).stderr

listen = "import socket; s = socket.create_server(('', 7000)); print(flush=True); input()"
server = subprocess.Popen([*two.prefix, sys.executable, "-c", listen], stdin=-1, stdout=-1)
server.stdout.readline()
assert on(one, "hostname").stdout == "one\\n"
(route,) = on(one, "ip", "route").stdout.splitlines()
assert route.startswith("192.0.2.0/24 ")
assert call(two, "127.0.0.1", 7000) == ""
assert "refused" in call(one, "127.0.0.1", 7000)
for host in (one, two):
    with host.cut_off():
        assert "timed out" in call(one, two.address, 7000)
    assert call(one, two.address, 7000) == ""
"""


@pytest.fixture
def able():
    if reason := isolation.obstacle() or missing_services():
        pytest.skip(reason)


def test_hosts_meet_only_on_the_bridge_and_a_partition_is_silent(able):
    with isolation.isolated([sys.executable, "-c", _TWO_HOSTS]) as process:
        assert process.wait() == 0


@pytest.mark.timeout(900)
def test_a_tournament_comes_through_a_partition_of_each_host(able):
    assert subprocess.run(COMMAND, cwd=PROJECT).returncode == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "a crash"])
def test_a_run_that_is_cut_short_leaves_only_its_logs(able, ending, tmp_path):
    def interfaces():
        return subprocess.check_output(["ip", "-brief", "link"])

    before = interfaces()
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(COMMAND, cwd=PROJECT, env=environment) as run:
        try:
            wait_for(lambda: list(tmp_path.glob("*/arbiter-1.log")), "the first arbiter")
            started = family(run.pid)
            assert interfaces() == before
        finally:
            run.send_signal(ending)
    assert len(started) > 5
    wait_for(lambda: not still_running(started), "its processes to end", 30)
    assert [path.name.rpartition("-")[0] for path in tmp_path.iterdir()] == ["unoarena-cluster"]


def test_without_the_privilege_it_says_what_it_needs(able):
    powerless = ["setpriv", "--bounding-set", "-sys_admin", "--inh-caps", "-sys_admin"]
    done = subprocess.run([*powerless, *COMMAND], cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Cannot make network namespaces")
