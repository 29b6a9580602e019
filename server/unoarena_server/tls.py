"""The arbiter's certificate, and the addresses by which others find and trust it."""

import hashlib
import ipaddress
import socket
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from unoarena._address import PINNED_NAME, Address, is_loopback, join_host_port, split_host_port
from unoarena._text import read_bytes
from unoarena.errors import InvalidInputError
from unoarena_server.settings import Settings
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import Secret

_ANY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Identity:
    key: bytes
    chain: bytes
    fingerprint: str
    name: str
    """A name that the certificate bears."""
    self_signed: bool


def identity(database: Database, settings: Settings) -> Identity | None:
    """The operator's certificate, the arena's own, or None for plain text."""
    if settings.tls_certificate:
        key = read_bytes(Path(settings.tls_key), "TLS key")
        return _load(key, read_bytes(Path(settings.tls_certificate), "TLS certificate"))
    if settings.insecure or not settings.public_host:
        return None
    # In SQL, so that every arbiter has the one that invitations name.
    with database.write() as session:
        stored = session.get(Secret, "tls")
        if stored is None:
            stored = Secret(name="tls", value=_make(split_host_port(settings.public_host, 1)[0]))
            session.add(stored)
        key, begin, rest = stored.value.partition(b"-----BEGIN CERTIFICATE")
    return _load(key, begin + rest)


def reachable_host(bound: str) -> str:
    """A name for other machines to use, given the host that a socket is bound to."""
    return socket.gethostname() if bound in _ANY_ADDRESS else bound


def local_address(settings: Settings, found: Identity | None) -> Address:
    """How a program on this machine reaches this arbiter."""
    host, port = settings.grpc_address
    return _pinned(join_host_port("127.0.0.1" if host in _ANY_ADDRESS else host, port), found)


def advertised(settings: Settings, found: Identity | None) -> Address:
    """How workers and redirected bots reach this arbiter."""
    host, port = settings.grpc_address
    if settings.advertise:
        host, port = split_host_port(settings.advertise, port)
    elif settings.public_host and not is_loopback(host):
        host = split_host_port(settings.public_host, port)[0]
    return _pinned(join_host_port(reachable_host(host), port), found)


def public_address(settings: Settings, found: Identity | None) -> Address | None:
    """What invitations say, if the operator has named a public host."""
    if not settings.public_host:
        return None
    target = join_host_port(*split_host_port(settings.public_host, settings.grpc_address[1]))
    address = _pinned(target, found)
    # A certificate from an authority is renewed, and a pin on it would then lock everyone out.
    return replace(address, fingerprint="") if found and not found.self_signed else address


def _pinned(target: str, found: Identity | None) -> Address:
    return Address(target, True, found.fingerprint, found.name) if found else Address(target)


def _load(key: bytes, chain: bytes) -> Identity:
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization

    try:
        leaf = x509.load_pem_x509_certificates(chain)[0]
        if serialization.load_pem_private_key(key, None).public_key() != leaf.public_key():
            raise ValueError("the key is not the certificate's")
        names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        hosts = [
            *names.get_values_for_type(x509.DNSName),
            *names.get_values_for_type(x509.IPAddress),
        ]
        name = str(hosts[0]).replace("*", PINNED_NAME)
    except (ValueError, TypeError, IndexError, x509.ExtensionNotFound) as error:
        raise InvalidInputError(
            f"Cannot use the TLS certificate and key: {str(error)[:100]}. Give a PEM certificate "
            "that has a subject alternative name, and its PEM key without a password."
        ) from None
    fingerprint = hashlib.sha256(leaf.public_bytes(serialization.Encoding.DER)).hexdigest()
    return Identity(key, chain, fingerprint, name, leaf.issuer == leaf.subject)


def _make(host: str) -> bytes:
    """A new key and then its certificate, in PEM."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        public: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        public = x509.DNSName(host.encode("idna").decode())
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, PINNED_NAME)])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(utc_now() - timedelta(days=1))
        .not_valid_after(utc_now() + timedelta(days=20 * 365))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(PINNED_NAME), public]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem)
