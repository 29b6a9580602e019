"""Reading the operator's certificate, and the addresses that follow from it."""

import codecs
import socket
from dataclasses import replace

import pytest

from tests.support.certificates import Authority
from unoarena._core.address import Address
from unoarena.errors import InvalidInputError
from unoarena_server.runtime import tls
from unoarena_server.runtime.settings import Settings

PLAIN = Settings("", "")


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


def load(chain, key, **more):
    return tls.identity(None, replace(PLAIN, tls_certificate=str(chain), tls_key=str(key), **more))


def test_every_arbiter_has_the_same_certificate_of_the_arenas_making(database):
    first, second = (
        tls.identity(database, replace(PLAIN, public_host=host))
        for host in ("Bücher.example:443", "renamed.example")
    )
    assert first == second
    assert first.bears("bücher.example")


def test_files_read_the_same_however_they_were_saved(authority):
    chain, key = authority.issue("localhost")
    clean, text, secret = load(chain, key), chain.read_text(), key.read_text()
    leaf, end, intermediate = text.partition("-----END CERTIFICATE-----\n")
    for data in (
        codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        f"Bag Attributes\n\n{text}\n\n".encode(),
        (intermediate + leaf + end).encode(),
        (secret + text).encode(),
    ):
        chain.write_bytes(data)
        assert load(chain, key) == clean
    assert load(chain, chain) == clean


def test_a_pem_file_is_ascii_and_no_other_encoding_is_guessed(authority):
    chain, key = authority.issue("localhost")
    chain.write_bytes(chain.read_text().encode("utf-16"))
    with pytest.raises(InvalidInputError, match="saved as ASCII"):
        load(chain, key)


def test_a_certificate_that_cannot_work_is_refused_with_the_reason(authority):
    chain, key = authority.issue("*.example.org", "127.0.0.1")
    for files, host, reason in [
        ((key, chain), "", "cannot be read"),
        ((chain, authority.issue("other")[1]), "", "not the certificate's"),
        (authority.issue("old", days=(-9, -1)), "", "valid only from"),
        (authority.issue("early", days=(1, 9)), "", "valid only from"),
        (authority.issue(), "", "no subject alternative name"),
        ((chain, key), "a.b.example.org", r"it is for \*.example.org, 127.0.0.1, not a.b"),
        ((chain, key), "a..b", "not a host's name"),
    ]:
        with pytest.raises(InvalidInputError, match=reason):
            load(*files, public_host=host)
    for host in ("Arena.example.org:443", "127.0.0.1"):
        assert load(chain, key, public_host=host).name == "unoarena.example.org"


def test_own_processes_do_not_go_by_way_of_a_public_host_that_is_another_machine():
    def target(public_host, **more):
        settings = replace(PLAIN, grpc="0.0.0.0:7", public_host=public_host, **more)
        return tls.advertised(settings, None).target

    # An address reserved for documentation stands for a router's. Nothing is sent to it.
    assert target("192.0.2.1:443") in (f"{socket.gethostname()}:7", "127.0.0.1:7")
    assert target("localhost:443") == "localhost:7"
    assert target("localhost", advertise="second:8") == "second:8"


def test_a_pin_is_whole_or_refused():
    assert Address.parse("arena#sha256=" + ":".join(["AB"] * 32)).fingerprint == "ab" * 32
    for fragment in ("sha256=", "sha256=abc", "sha1=" + "a" * 64, "a" * 64):
        with pytest.raises(InvalidInputError, match="64 hex digits"):
            Address.parse(f"grpcs://arena#{fragment}")
