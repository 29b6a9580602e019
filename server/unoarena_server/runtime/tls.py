"""The arbiter's certificate, and the addresses by which others find and trust it."""

import hashlib
import ipaddress
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from sqlalchemy.orm import Session

from unoarena._core.address import PINNED_NAME, Address, join_host_port, split_host_port
from unoarena._core.text import read_bytes
from unoarena.errors import InvalidInputError
from unoarena_server.runtime import hosts
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database, utc_now
from unoarena_server.store.models import Secret

_INVITED_TO = "address"


@dataclass(frozen=True)
class Identity:
    key: bytes
    chain: bytes
    fingerprint: str
    names: tuple[str, ...]
    self_signed: bool

    @property
    def name(self) -> str:
        """A name that the certificate bears."""
        return self.names[0].replace("*", PINNED_NAME)

    def bears(self, host: str) -> bool:
        host = _ascii(host)
        return host in self.names or f"*.{host.partition('.')[2]}" in self.names


def identity(database: Database, settings: Settings) -> Identity | None:
    """The operator's certificate, the arena's own, or None for plain text."""
    if settings.tls_certificate:
        key = read_bytes(Path(settings.tls_key), "TLS key")
        found = _load(key, read_bytes(Path(settings.tls_certificate), "TLS certificate"))
        host = settings.public_host and split_host_port(settings.public_host, 1)[0]
        # Nothing pins an authority's certificate, so every author would be turned away.
        if host and not found.self_signed and not found.bears(host):
            names = ", ".join(found.names[:5])
            raise _unusable(f"it is for {names}, not {host}. Give such a name as --public-host")
        return found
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


def local_address(settings: Settings, found: Identity | None) -> Address:
    """How a program on this machine reaches this arbiter."""
    return _pinned(hosts.local_target(settings), found)


def advertised(settings: Settings, found: Identity | None) -> Address:
    """How workers and redirected bots reach this arbiter."""
    return _pinned(hosts.advertised_target(settings), found)


def public_address(settings: Settings, found: Identity | None) -> Address | None:
    """What invitations say, if the operator has named a public host."""
    if not settings.public_host:
        return None
    target = join_host_port(*split_host_port(settings.public_host, settings.grpc_address[1]))
    address = _pinned(target, found)
    # A certificate from an authority is renewed, and a pin on it would then lock everyone out.
    return replace(address, fingerprint="") if found and not found.self_signed else address


def publish(session: Session, settings: Settings, found: Identity | None) -> None:
    """Tell the site, which may not have the arbiter's settings, what invitations say."""
    address = public_address(settings, found) or local_address(settings, found)
    session.merge(Secret(name=_INVITED_TO, value=str(address).encode()))


def invited_to(session: Session) -> str:
    """Empty until an arbiter has started."""
    stored = session.get(Secret, _INVITED_TO)
    return stored.value.decode() if stored else ""


def _pinned(target: str, found: Identity | None) -> Address:
    return Address(target, True, found.fingerprint, found.name) if found else Address(target)


def _load(key: bytes, chain: bytes) -> Identity:
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization

    try:
        secret = serialization.load_pem_private_key(key, None)
        certificates = x509.load_pem_x509_certificates(chain)
    except (ValueError, TypeError):
        raise _unusable(
            "they cannot be read. Give a PEM certificate, and its PEM key without a password, "
            "both saved as ASCII"
        ) from None
    leaf = next((each for each in certificates if each.public_key() == secret.public_key()), None)
    if leaf is None:
        raise _unusable("the key is not the certificate's. Give the two that belong together")
    start, end = leaf.not_valid_before_utc, leaf.not_valid_after_utc
    if not start <= utc_now() <= end:
        raise _unusable(
            f"it is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}. "
            "Renew it, or set this machine's clock right"
        )
    names = [
        str(name.value).lower()
        for extension in leaf.extensions
        if isinstance(extension.value, x509.SubjectAlternativeName)
        for name in extension.value
        if isinstance(name, x509.DNSName | x509.IPAddress)
    ]
    if not names:
        raise _unusable("it has no subject alternative name. Have one made for the public host")
    # Written out afresh, since gRPC is strict about the order and the form.
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    certificates.sort(key=lambda each: each is not leaf)
    return Identity(
        key=secret.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain),
        chain=b"".join(each.public_bytes(pem) for each in certificates),
        fingerprint=hashlib.sha256(leaf.public_bytes(serialization.Encoding.DER)).hexdigest(),
        names=tuple(names),
        self_signed=leaf.issuer == leaf.subject,
    )


def _unusable(reason: str) -> InvalidInputError:
    return InvalidInputError(f"Cannot use the TLS certificate and key: {reason}.")


def _ascii(host: str) -> str:
    """A host as certificates spell it."""
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        pass
    try:
        return host.rstrip(".").encode("idna").decode().lower()
    except UnicodeError:
        raise InvalidInputError(
            f"{host[:80]!r} is not a host's name. Give one such as arena.example.org."
        ) from None


def _make(host: str) -> bytes:
    """A new key and then its certificate, in PEM."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    try:
        public: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        public = x509.DNSName(_ascii(host))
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
