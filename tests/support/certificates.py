"""A certificate authority for tests, which signs through an intermediate as real ones do."""

import ipaddress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM


def _certify(title, signer, extension, days=(-1, 30)):
    """A new key and its certificate. `signer` is such a pair, or None for a root."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, title)])
    signing_key, issuer = (signer[0], signer[1].subject) if signer else (key, subject)
    start, end = (datetime.now(UTC) + timedelta(days=each) for each in days)
    serial = x509.random_serial_number()
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), serial, start, end)
    return key, builder.add_extension(extension, False).sign(signing_key, hashes.SHA256())


def _name(host):
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


class Authority:
    def __init__(self, folder):
        self._folder = folder
        root = _certify("Test root", None, x509.BasicConstraints(True, None))
        self._signer = _certify("Test intermediate", root, x509.BasicConstraints(True, 0))
        self.root = folder / "root.pem"
        self.root.write_bytes(root[1].public_bytes(_PEM))

    def issue(self, *hosts, days=(-1, 30)):
        """The files of a chain and its key. The same hosts get the same files, as in a renewal."""
        names = [_name(host) for host in hosts] or [x509.RFC822Name("ada@example.org")]
        key, leaf = _certify("Test arena", self._signer, x509.SubjectAlternativeName(names), days)
        chain, secret = (self._folder / f"{'+'.join(hosts)}.{kind}" for kind in ("pem", "key"))
        chain.write_bytes(leaf.public_bytes(_PEM) + self._signer[1].public_bytes(_PEM))
        plain = serialization.NoEncryption()
        secret.write_bytes(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, plain))
        return chain, secret
