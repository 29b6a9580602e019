"""An author's way to an arena: through the proxy that gRPC chooses, and with errors that say so."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import grpc
import pytest

from tests.support.proxy import HttpProxy
from tests.support.services import free_port
from unoarena import Client
from unoarena._core.address import Address
from unoarena._core.proxy import proxy_for
from unoarena.errors import UnoArenaError
from unoarena_server.runtime import tls

# The server has no methods, so this is what a call that reaches it is told.
REACHED = "is no arena"
# Only the system's resolver reads this as loopback, and to the SDK it is a name like any other.
NAME = "127.1"


@pytest.fixture(scope="module")
def pinned():
    both = tls._make("unoarena")
    own = tls._load(both, both)
    server = grpc.server(ThreadPoolExecutor(1))
    secure = grpc.ssl_server_credentials([(own.key, own.chain)])
    port = server.add_secure_port("127.0.0.1:0", secure)
    server.start()
    yield Address(f"{NAME}:{port}", True, own.fingerprint)
    server.stop(None)


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UNOARENA_DATA_DIR", str(tmp_path))


@pytest.fixture
def proxy(pinned):
    with closing(HttpProxy(port_of(pinned))) as made:
        yield made


def port_of(address):
    return int(address.target.rpartition(":")[2])


def outcome(address):
    with pytest.raises(UnoArenaError) as failure, Client(str(address), "token") as client:
        client.whoami()
    return str(failure.value)


@pytest.mark.parametrize(
    ("host", "variables"),
    [
        ("localhost", "http_proxy=http://HERE/"),
        ("localhost", "https_proxy=HTTP://HERE http_proxy=http://127.0.0.1:1"),
        ("localhost", "grpc_proxy=http://HERE https_proxy=http://127.0.0.1:1"),
        ("localhost", "https_proxy= http_proxy=http://HERE"),
        ("localhost", "https_proxy=socks5://HERE http_proxy=http://HERE"),
        ("localhost", "HTTPS_PROXY=http://HERE all_proxy=http://HERE"),
        ("localhost", "http_proxy=HERE"),
        ("localhost", "http_proxy=http://ada:p%40ss%3A@HERE"),
        ("localhost", "http_proxy=http://HERE no_proxy=other,LocalHost"),
        ("localhost", "http_proxy=http://HERE no_proxy=.localhost"),
        ("localhost", "http_proxy=http://HERE no_proxy=*,host,,127.0.0.0/8"),
        ("localhost", "http_proxy=http://HERE NO_PROXY=localhost"),
        ("localhost", "http_proxy=http://HERE no_proxy=localhost no_grpc_proxy="),
        ("127.0.0.1", "http_proxy=http://HERE no_proxy=127.0.0.9/8"),
        ("127.0.0.1", "http_proxy=http://HERE no_proxy=127.0.0.2/32,::/0"),
    ],
)
def test_the_proxy_is_the_one_that_grpc_chooses(pinned, proxy, monkeypatch, host, variables):
    for setting in variables.replace("HERE", proxy.address).split():
        monkeypatch.setenv(*setting.split("="))
    target = f"{host}:{port_of(pinned)}"
    with (
        grpc.insecure_channel(target, [("grpc.use_local_subchannel_pool", 1)]) as channel,
        pytest.raises(grpc.RpcError),
    ):
        channel.unary_unary("/no/method")(b"")
    by_grpc, proxy.asked = set(proxy.asked), []
    if ours := proxy_for(host):
        ours.tunnel(host, port_of(pinned), 60).close()
    assert set(proxy.asked) == by_grpc


@pytest.mark.parametrize("target", ["arena.invalid:7", "[2001:db8::1]:7"])
def test_the_certificate_and_the_calls_both_go_through_it(pinned, proxy, monkeypatch, target):
    monkeypatch.setenv("https_proxy", f"http://ada:secret@{proxy.address}")
    assert REACHED in outcome(pinned.at(target))
    assert proxy.asked == [(target, "ada:secret")] * 2


def test_the_arena_on_this_machine_is_behind_no_proxy(pinned, proxy, monkeypatch, tmp_path):
    monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
    assert REACHED in outcome(pinned.at(f"localhost:{port_of(pinned)}"))
    (tmp_path / "endpoints.json").write_text(json.dumps({"server": str(pinned)}))
    (tmp_path / "admin.token").write_text("token")
    assert REACHED in outcome(pinned)
    assert proxy.asked == []


@pytest.mark.parametrize("pin", [True, False], ids=["the certificate", "a call"])
@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"HTTP/1.1 407 Who?\r\n\r\n", "wants a valid password"),
        (b"HTTP/1.1 403 No\r\n\r\n", "refuses (403)"),
        (b"HTTP/1.1 502 Gone\r\n\r\n", "cannot reach it either"),
        (b"SSH-2.0\r\n\r\n", ""),
        (None, "does not answer"),
    ],
)
def test_an_error_names_the_proxy_but_not_its_password(
    pinned, proxy, monkeypatch, pin, answer, words
):
    proxy.refusal = answer
    where = proxy.address if answer else f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("http_proxy", f"http://ada:secret@{where}")
    said = outcome(pinned if pin else replace(pinned, fingerprint=""))
    assert f"through the proxy {where}, which http_proxy names" in said
    assert words in said
    assert f"add {NAME} to no_proxy" in said
    assert "secret" not in said


def test_a_wrong_certificate_may_be_the_proxys(pinned, proxy, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://{proxy.address}")
    said = outcome(replace(pinned, fingerprint="0" * 64))
    assert "not the one in your invitation" in said
    assert f"{proxy.address}, which grpc_proxy names" in said


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("HTTPS_PROXY", "http://ada:secret@127.0.0.1:1", "HTTPS_PROXY was not used"),
        ("https_proxy", "socks5://ada:secret@127.0.0.1:1", "https_proxy was not used"),
        ("https_proxy", "http://localhost:1#secret@127.0.0.1:1", "https_proxy cannot be read"),
        ("https_proxy", "http://ada:secret", "https_proxy cannot be read"),
    ],
)
def test_a_proxy_that_cannot_be_used_is_named(pinned, monkeypatch, variable, value, words):
    monkeypatch.setenv(variable, value)
    said = outcome(pinned.at(f"{NAME}:{free_port()}"))
    assert words in said
    assert "secret" not in said


def test_a_name_that_leads_nowhere_is_called_that(pinned):
    nowhere = pinned.at("no..name:7")
    for address in (nowhere, replace(nowhere, fingerprint="")):
        assert "No host of that name" in outcome(address)


@pytest.mark.parametrize(("resolver", "words"), [("", REACHED), ("ares", "RESOLVER=native")])
def test_a_script_finds_a_name_that_only_the_system_knows(pinned, resolver, words):
    script = f"import grpc, unoarena; unoarena.Client({str(pinned)!r}, 'token').whoami()"
    variables = {k: v for k, v in os.environ.items() if k != "GRPC_DNS_RESOLVER"}
    variables |= {"GRPC_DNS_RESOLVER": resolver} if resolver else {}
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True)
    assert words in done.stderr.decode()
