"""An arena behind TLS: with a certificate of its own making, with an authority's, and without."""

import socket
import ssl
import subprocess
import threading
from dataclasses import replace

import pytest

from tests.support.arena import Arena
from tests.support.certificates import Authority
from tests.support.command import COMMAND
from unoarena._core.login import read_invitation


def serving(folder, *options):
    arena = Arena(folder, "--public-host", "localhost", *options)
    yield arena
    arena.close()
    assert "Traceback" not in arena.log.read_text(), arena.log.read_text()


@pytest.fixture(scope="module")
def self_made(tmp_path_factory):
    yield from serving(tmp_path_factory.mktemp("arena"))


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def certified(tmp_path_factory, authority):
    chain, key = authority.issue("localhost")
    yield from serving(tmp_path_factory.mktemp("arena"), "--tls-cert", chain, "--tls-key", key)


class Laptop:
    """An author's machine, which knows nothing of the arena's data folder."""

    def __init__(self, folder, **variables):
        self.login = folder / "login.json"
        self.environment = {"UNOARENA_CONFIG_DIR": folder, "UNOARENA_DATA_DIR": folder, **variables}

    def run(self, *arguments, ok=True):
        command = [COMMAND, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr


def every_kind_of_bot_plays(arena, laptop, author):
    if "Uploads cannot run" in arena.log.read_text():
        pytest.skip("no sandbox works here (Debian: bubblewrap)")
    assert "passed" in laptop.run("submit", arena.write_bot(), "--name", "hosted")
    command = [COMMAND, "connect", "greedy", "--name", "remote"]
    with subprocess.Popen(command, env=laptop.environment, stderr=subprocess.PIPE) as remote:
        try:
            assert b"Connected" in remote.stderr.readline()
            name = author.account.name
            done = arena.play([f"{name}/hosted", f"{name}/remote", "random"], games=10)
        finally:
            remote.kill()
    assert (done.games, done.walkovers) == (30, 0)


def test_an_invitation_pins_the_arenas_own_certificate_and_every_kind_of_bot_plays(
    self_made, tmp_path
):
    author, laptop = self_made.author(), Laptop(tmp_path)
    address = read_invitation(author.invitation).address
    assert address.target.startswith("localhost:")
    laptop.run("login", author.invitation)
    assert f"#sha256={address.fingerprint}" in laptop.login.read_text()
    assert len(address.fingerprint) == 64
    every_kind_of_bot_plays(self_made, laptop, author)


def test_another_certificate_is_refused_before_anything_is_sent(self_made, authority, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue("localhost", "unoarena"))
    context.set_alpn_protocols(["h2"])
    heard = []

    def listen(listener):
        try:
            with context.wrap_socket(listener.accept()[0], server_side=True) as connection:
                heard.append(connection.recv(4096))
        except OSError:
            heard.append(b"")

    login = read_invitation(self_made.author().invitation)
    # Even a certificate that the laptop would otherwise trust.
    laptop = Laptop(tmp_path, SSL_CERT_FILE=authority.root)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=listen, args=[listener], daemon=True)
        thread.start()
        elsewhere = login.address.at(f"127.0.0.1:{listener.getsockname()[1]}")
        said = laptop.run("login", replace(login, address=elsewhere).invitation, ok=False)
        thread.join(60)
    assert "is not the one in your invitation" in said
    assert heard == [b""]
    assert not laptop.login.exists()


@pytest.mark.parametrize(
    ("scheme", "hint"), [("grpcs://", "certificate is not trusted"), ("", "If it uses TLS")]
)
def test_without_the_pin_the_way_out_is_an_invitation(self_made, tmp_path, scheme, hint):
    server = scheme + self_made.endpoints["grpc"]
    said = Laptop(tmp_path).run("login", "--server", server, "--token", "uno_x", ok=False)
    assert hint in said
    assert "invitation" in said


@pytest.mark.slow
def test_an_authoritys_certificate_serves_every_kind_of_bot(certified, authority, tmp_path):
    author = certified.author()
    assert not read_invitation(author.invitation).address.fingerprint
    assert "not trusted" in Laptop(tmp_path).run("login", author.invitation, ok=False)
    by_grpc = Laptop(tmp_path, GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=authority.root)
    by_grpc.run("login", author.invitation)
    every_kind_of_bot_plays(certified, Laptop(tmp_path, SSL_CERT_FILE=authority.root), author)


@pytest.mark.slow
def test_a_renewed_certificate_locks_nobody_out(certified, authority, tmp_path):
    laptop = Laptop(tmp_path, SSL_CERT_FILE=authority.root)
    laptop.run("login", certified.author().invitation)
    certified.stop()
    authority.issue("localhost")
    certified.start()
    assert "greedy" in laptop.run("bot", "list")
    assert certified.play(["random", "greedy"]).games == 20


@pytest.mark.parametrize("role", [(), ("--role", "arbiter")])
def test_plain_text_off_loopback_is_refused(tmp_path, role):
    said = Laptop(tmp_path).run("serve", *role, "--grpc", "0.0.0.0:0", ok=False)
    assert "unencrypted" in said
    assert "--public-host" in said


@pytest.mark.slow
def test_insecure_allows_it_and_a_client_that_expects_tls_is_told(tmp_path):
    options = ("--grpc", "0.0.0.0:0", "--advertise", "127.0.0.1", "--insecure")
    arena = Arena(tmp_path / "arena", *options)
    try:
        assert arena.play(["random", "greedy"]).games == 20
        for pin in ("", "#sha256=" + "0" * 64):
            server = f"grpcs://{arena.endpoints['grpc']}{pin}"
            said = Laptop(tmp_path).run("login", "--server", server, "--token", "uno_x", ok=False)
            assert "without TLS" in said
    finally:
        arena.close()
