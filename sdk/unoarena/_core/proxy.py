"""The HTTP proxy that gRPC takes from the environment, for what must go the same way.

The rules are gRPC's, and differ from urllib's: only names in lower case count, the first variable
that is set decides even if it is empty, and `no_proxy` takes networks but no `*`.
"""

import base64
import ipaddress
import os
import re
import socket
from dataclasses import dataclass, field
from urllib.parse import unquote_to_bytes, urlsplit

from unoarena.errors import InvalidInputError

_VARIABLES = ("grpc_proxy", "https_proxy", "http_proxy")
_DEFAULT_PORT = 443
_FORM = "http://USER:PASSWORD@HOST:PORT"


@dataclass(frozen=True)
class Proxy:
    variable: str
    host: str
    port: int
    credentials: bytes = field(repr=False)

    def __str__(self) -> str:
        return f"the proxy {_bracketed(self.host)}:{self.port}, which {self.variable} names"

    def tunnel(self, host: str, port: int, timeout: float) -> socket.socket:
        import http.client

        basic = f"Basic {base64.b64encode(self.credentials).decode()}"
        headers = {"Proxy-Authorization": basic} if self.credentials else {}
        connection = http.client.HTTPConnection(self.host, self.port, timeout=timeout)
        try:
            # Early releases of Python 3.11 and 3.12 do not add the brackets.
            connection.set_tunnel(_bracketed(host), port, headers)
            connection.connect()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ConnectionError(f"Failed to connect to remote host: {error}") from None
        tunnel: socket.socket = connection.sock
        return tunnel

    def complaint(self, details: str) -> str:
        """What the proxy did wrong, if gRPC's or `tunnel`'s account of a failure blames it."""
        if not (status := re.search(r"(?:response code|Tunnel connection failed:) (\d+)", details)):
            silent = re.search("connect to remote host|resolving|resolution", details)
            return f"The proxy does not answer. Check {self.variable}." if silent else ""
        if status[1] == "407":
            return f"The proxy wants a valid password (407). Write {self.variable} as {_FORM}."
        if status[1].startswith("5"):
            return (
                f"The proxy cannot reach it either ({status[1]}). "
                "Check the address, and that `unoarena serve` is running there."
            )
        return f"The proxy refuses ({status[1]}). Ask its administrator to allow that address."


def proxy_for(host: str) -> Proxy | None:
    variable = _chosen_variable()
    url = os.environ[variable] if variable else ""
    if not url.lower().startswith("http://") or _is_exempt(host):
        return None
    try:
        parts = urlsplit(url)
        # A bare / or # in a password would pass a part of it off as the host.
        if not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
            raise ValueError
        credentials = unquote_to_bytes(parts.netloc.rpartition("@")[0])
        return Proxy(variable, parts.hostname, parts.port or _DEFAULT_PORT, credentials)
    except ValueError:
        raise InvalidInputError(
            f"The proxy in {variable} cannot be read. Write it as http://HOST:PORT or {_FORM}, "
            "with a password's punctuation percent-encoded."
        ) from None


def way_around(host: str) -> str:
    return f"To go without the proxy, add {host} to {_exemptions_variable()}."


def note_on_unused(host: str) -> str:
    """A sentence if a proxy is set that gRPC passes over, as other programs would not."""
    chosen = _chosen_variable()
    candidates = [chosen] if chosen else [*map(str.upper, _VARIABLES), "all_proxy", "ALL_PROXY"]
    variable = next(filter(os.environ.get, candidates), "")
    if not variable or _is_exempt(host):
        return ""
    return (
        f"The proxy in {variable} was not used. If you need one, set {chosen or 'https_proxy'}, "
        "in lower case, to http://HOST:PORT."
    )


def _chosen_variable() -> str:
    return next((name for name in _VARIABLES if name in os.environ), "")


def _exemptions_variable() -> str:
    return "no_grpc_proxy" if "no_grpc_proxy" in os.environ else "no_proxy"


def _is_exempt(host: str) -> bool:
    entries = map(str.strip, os.environ.get(_exemptions_variable(), "").lower().split(","))
    return any(_covers(entry, host.lower()) for entry in entries if entry)


def _covers(entry: str, host: str) -> bool:
    if not entry.partition("/")[2].isdecimal():
        return f".{host}".endswith(f".{entry.removeprefix('.')}")
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return False


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
