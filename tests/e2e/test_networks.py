"""An arena among proxies and names that only some resolvers know."""

import json
import os
from contextlib import closing

import pytest

from tests.support.arena import Arena
from tests.support.proxy import HttpProxy
from tests.support.sandboxes import needs_sandbox
from tests.support.services import free_port

pytestmark = pytest.mark.slow

# Only the system's resolver reads this as loopback, and to the arena it is a name like any other.
NAME = "127.1"
NO_REVERSE_LOOKUPS = """
import sys
def refuse(event, arguments):
    if event in ("socket.gethostbyaddr", "socket.getnameinfo"):
        raise SystemExit("A reverse lookup, which can take half a minute.")
sys.addaudithook(refuse)
"""
# As if the name had led here when the arena started, and nowhere since.
A_NAME_FOR_PYTHON_ALONE = """
import socket
real = socket.getaddrinfo
def getaddrinfo(host, port, *more, **options):
    host = "127.0.0.1" if (host, port) == ("laptop.invalid", 0) else host
    return real(host, port, *more, **options)
socket.getaddrinfo = getaddrinfo
"""


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def customised(folder, code):
    (folder / "sitecustomize.py").write_text(code)
    # The SDK has set the resolver in this process, and the arena must do so for itself.
    return {"PYTHONPATH": str(folder), "GRPC_DNS_RESOLVER": ""}


@needs_sandbox
def test_an_author_comes_through_a_proxy_and_the_arenas_own_roles_do_not(tmp_path):
    port = free_port()
    with closing(HttpProxy(port, "ada:secret")) as proxy:
        variables = customised(tmp_path, NO_REVERSE_LOOKUPS)
        variables["http_proxy"] = f"http://ada:secret@{proxy.address}"
        options = ["--public-host", "arena.invalid", "--grpc", f"{NAME}:{port}"]
        with closing(Arena(tmp_path, *options, urls=variables)) as arena:
            author = json.loads(arena.run("user", "add", "ada", "--json", installed=True).stdout)
            assert proxy.asked == []
            arena.run("login", author["invitation"])
            assert "passed" in arena.run("submit", arena.write_bot(), installed=True).stdout
    assert set(proxy.asked) == {(f"arena.invalid:{port}", "ada:secret")}


def test_the_roles_of_one_serve_do_not_need_its_public_name(tmp_path):
    options = ["--public-host", "laptop.invalid", "--grpc", "0.0.0.0:0"]
    variables = customised(tmp_path, A_NAME_FOR_PYTHON_ALONE)
    with closing(Arena(tmp_path, *options, urls=variables)) as arena:
        assert arena.play(["random", "greedy"]).games == 20
