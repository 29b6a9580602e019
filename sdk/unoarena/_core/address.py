"""An arena's address, and the channel that leads to it.

| written | means |
|---|---|
| `host:port` | plain on loopback; elsewhere TLS, trusting the usual authorities |
| `grpc://host:port` | plain |
| `grpcs://host:port` | TLS, trusting the usual authorities |
| `grpcs://host:port#sha256=HEX` | TLS, trusting only the certificate with this fingerprint |

`SSL_CERT_FILE` names other authorities than the usual ones, as it does for most programs.
"""

import hashlib
import ipaddress
import os
import re
import socket
import ssl
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self
from urllib.parse import parse_qsl

import grpc

from unoarena import errors
from unoarena._core import proxy
from unoarena._core.text import read_bytes

# gRPC's own resolver misses names that the system knows from mDNS, a VPN or other NSS modules.
# It reads this once, when the process makes its first channel or server.
os.environ["GRPC_DNS_RESOLVER"] = os.environ.get("GRPC_DNS_RESOLVER") or "native"

DEFAULT_PORT = 50051
PINNED_NAME = "unoarena"
"""A name on every certificate that an arena makes, so that it serves under any host name."""

_MOST_AUTHORITY_BYTES = 16 << 20
_FETCH_SECONDS = 5.0

_STATUS_OF: dict[type[errors.UnoArenaError], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.ConflictError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.AuthenticationError: grpc.StatusCode.UNAUTHENTICATED,
    errors.PermissionDeniedError: grpc.StatusCode.PERMISSION_DENIED,
    errors.LimitError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
}
OWN_STATUS = ("unoarena-status", "1")
"""Trailing metadata that tells the arena's own sentences from those of gRPC."""


def status_of(error: errors.UnoArenaError) -> grpc.StatusCode:
    codes = (code for kind, code in _STATUS_OF.items() if isinstance(error, kind))
    return next(codes, grpc.StatusCode.UNKNOWN)


def split_host_port(text: str, default_port: int | None = None) -> tuple[str, int]:
    host, colon, port = text.rpartition(":")
    if default_port and (not colon or text.endswith("]")):
        host, port = text, str(default_port)
    if not (host and port.isdecimal() and int(port) < 65536) or any(c in host for c in " /@"):
        raise errors.InvalidInputError(
            f"{text[:80]!r} is not an address. Write HOST:PORT, such as 127.0.0.1:{DEFAULT_PORT}."
        )
    return host.strip("[]"), int(port)


def join_host_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _chosen_authorities() -> bytes | None:
    """None leaves the choice to gRPC, which reads a variable of its own but not OpenSSL's."""
    file = os.environ.get("SSL_CERT_FILE")
    if not file or os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"):
        return None
    return read_bytes(Path(file), "SSL_CERT_FILE", _MOST_AUTHORITY_BYTES)


@dataclass(frozen=True)
class Address:
    target: str
    """`host:port`, or `unix:PATH`."""
    tls: bool = False
    fingerprint: str = ""
    name: str = PINNED_NAME
    """The name that a pinned certificate bears."""
    direct: bool = field(default=False, compare=False)
    """Whether the way to it is within the arena, and so through no proxy."""

    @classmethod
    def parse(cls, text: str) -> Self:
        text, _, fragment = text.strip().partition("#")
        scheme, _, target = text.rpartition("://")
        if scheme not in ("", "grpc", "grpcs"):
            raise errors.InvalidInputError(
                f"{text[:80]!r} is not an arena's gRPC address. Write HOST:PORT; "
                "the site's address will not do."
            )
        local = target.startswith("unix:")
        if not local:
            host, port = split_host_port(target.rstrip("/"), DEFAULT_PORT)
            target, local = join_host_port(host, port), is_loopback(host)
        pin = dict(parse_qsl(fragment))
        # OpenSSL prints a fingerprint in capitals, with colons.
        fingerprint = pin.get("sha256", "").lower().replace(":", "")
        if fragment and not re.fullmatch("[0-9a-f]{64}", fingerprint):
            raise errors.InvalidInputError(
                f"What follows the # in the address of {target[:80]} should be sha256= and the "
                "64 hex digits of the certificate's fingerprint. Copy the address again, whole."
            )
        tls = scheme == "grpcs" or bool(pin) or (not scheme and not local)
        return cls(target, tls, fingerprint, pin.get("name", PINNED_NAME))

    def __str__(self) -> str:
        if not self.tls:
            plain = self.parse(self.target) == self
            return self.target if plain else f"grpc://{self.target}"
        pin = f"#sha256={self.fingerprint}" if self.fingerprint else ""
        name = f"&name={self.name}" if pin and self.name != PINNED_NAME else ""
        return f"grpcs://{self.target}{pin}{name}"

    def at(self, target: str) -> Self:
        """Another arbiter of the same arena."""
        return replace(self, target=target)

    @property
    def _remote_host(self) -> str:
        """The host, if a proxy may stand before it."""
        if self.direct or self.target.startswith("unix:"):
            return ""
        host = split_host_port(self.target)[0]
        return "" if is_loopback(host) else host

    def _proxy(self) -> proxy.Proxy | None:
        return proxy.proxy_for(self._remote_host) if self._remote_host else None

    def channel(self) -> grpc.Channel:
        options: list[tuple[str, int | str]] = [
            ("grpc.max_receive_message_length", 256 << 20),
            # A connection of its own, which inherits no other channel's wait before a retry.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 1000),
            ("grpc.keepalive_time_ms", 5000),
            ("grpc.keepalive_timeout_ms", 8000),
            ("grpc.http2.ping_timeout_ms", 8000),
            ("grpc.http2.max_pings_without_data", 0),
        ]
        if self._proxy() is None:
            options.append(("grpc.enable_http_proxy", 0))
        if not self.tls:
            return grpc.insecure_channel(self.target, options)
        trusted = self._pinned_certificate() if self.fingerprint else _chosen_authorities()
        if self.fingerprint:
            options.append(("grpc.ssl_target_name_override", self.name))
        return grpc.secure_channel(self.target, grpc.ssl_channel_credentials(trusted), options)

    def _pinned_certificate(self) -> bytes:
        # This handshake only fetches the certificate; the fingerprint is what vouches for it.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.set_alpn_protocols(["h2"])
        try:
            with self._socket() as plain, context.wrap_socket(plain) as secure:
                certificate = secure.getpeercert(binary_form=True) or b""
        except ssl.SSLError:
            raise self._unreachable("Handshake") from None
        except (socket.gaierror, UnicodeError):
            raise self._unreachable("resolving") from None
        except OSError as error:
            raise self._unreachable(str(error)) from None
        if hashlib.sha256(certificate).hexdigest() != self.fingerprint:
            message = (
                f"The certificate of {self.target} is not the one in your invitation, so your "
                "token was not sent. Ask the organiser for a new invitation."
            )
            if through := self._proxy():
                message += f" It came through {through}, and that may have replaced it. "
                message += proxy.way_around(self._remote_host)
            raise errors.AuthenticationError(message)
        return ssl.DER_cert_to_PEM_cert(certificate).encode()

    def _socket(self) -> socket.socket:
        if through := self._proxy():
            return through.tunnel(*split_host_port(self.target), _FETCH_SECONDS)
        if not self.target.startswith("unix:"):
            return socket.create_connection(split_host_port(self.target), _FETCH_SECONDS)
        local = socket.socket(socket.AF_UNIX)
        local.settimeout(_FETCH_SECONDS)
        local.connect(self.target.removeprefix("unix:"))
        return local

    def explain(self, error: grpc.RpcError) -> errors.UnoArenaError:
        """Our own exception for a failed call."""
        code, details = error.code(), error.details() or ""
        ours = OWN_STATUS[0] in [item.key for item in error.trailing_metadata() or ()]
        if ours or code is grpc.StatusCode.RESOURCE_EXHAUSTED:
            kinds = (kind for kind, status in _STATUS_OF.items() if status is code)
            return next(kinds, errors.UnoArenaError)(details)
        if code is grpc.StatusCode.UNIMPLEMENTED:
            return errors.UnoArenaError(
                f"The server at {self.target} is no arena, or an older one."
            )
        return self._unreachable(details)

    def _unreachable(self, details: str) -> errors.UnavailableError:
        way, hint, host = "", self._hint(details), self._remote_host
        if through := self._proxy():
            way = f" through {through}"
            hint = f"{through.complaint(details) or hint} {proxy.way_around(host)}"
        elif host and not re.search("certificate|andshake", details, re.IGNORECASE):
            hint = f"{hint} {proxy.note_on_unused(host)}".strip()
        return errors.UnavailableError(f"Cannot reach the arena at {self.target}{way}. {hint}")

    def _hint(self, details: str) -> str:
        hint = "Check the address, and that `unoarena serve` is running there."
        if re.search("resolving|DNS resolution", details):
            hint = "No host of that name was found. Check the name, and this machine's network."
            # The words of gRPC's own resolver.
            if "field:hostname lookup" in details:
                hint += " If other programs find it, start this one with GRPC_DNS_RESOLVER=native."
        elif re.search("not in peer certificate|Hostname Verification", details):
            hint = "Its certificate is for another name: use the address in your invitation."
        elif "certificate has expired" in details:
            hint = "Its certificate has expired, or this machine's clock is wrong."
        elif "CERTIFICATE_VERIFY_FAILED" in details:
            hint = (
                "Its certificate is not trusted: log in with an invitation from the organiser, or "
                "set SSL_CERT_FILE to the certificate of the authority that signed it."
            )
        elif self.tls and "andshake" in details:
            hint = f"If it runs without TLS, write its address as grpc://{self.target}."
        elif not self.tls and "failed to connect" in details and "refused" not in details:
            hint += " If it uses TLS, log in with an invitation from the organiser."
        return hint
