"""Where the site is found."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from unoarena._core.address import is_loopback, join_host_port, split_host_port
from unoarena.errors import InvalidInputError
from unoarena_server.runtime.hosts import ANY_ADDRESS, reachable_host
from unoarena_server.runtime.settings import Settings

if TYPE_CHECKING:
    from unoarena_server.runtime.tls import Identity


def check_site_url(text: str) -> str:
    """As `Settings.site_url` holds it."""
    try:
        url = urlsplit(text.strip())
        _ = url.port
    except ValueError:
        url = urlsplit("")
    path = url.path.rstrip("/")
    plain = path.isascii() and not any(each in path for each in ("%", " ", "//", ";"))
    extras = url.username or url.query or url.fragment
    if url.scheme not in ("http", "https") or not url.hostname or extras or not plain:
        raise InvalidInputError(
            "--site-url should be the address that people type, such as https://uno.example.org "
            "or https://example.org/uno."
        )
    return f"{url.scheme}://{url.netloc.lower()}{path}"


def local_url(address: str) -> str:
    """How this machine reaches what listens on an address."""
    host, port = split_host_port(address)
    return f"http://{join_host_port('127.0.0.1' if host in ANY_ADDRESS else host, port)}"


def for_people(settings: Settings, identity: "Identity | None") -> str:
    """What invitations say."""
    if settings.site_url:
        return settings.site_url
    host, port = settings.http_address
    secured = identity if settings.tls_certificate and not is_loopback(host) else None
    if settings.public_host and not is_loopback(host):
        host = split_host_port(settings.public_host, port)[0]
    elif secured and not secured.bears(host):
        host = secured.name
    return f"{'https' if secured else 'http'}://{join_host_port(reachable_host(host), port)}"


def is_safe(url: str, settings: Settings) -> bool:
    """Whether a token may be sent to this address."""
    parts = urlsplit(url)
    return settings.insecure or parts.scheme == "https" or is_loopback(parts.hostname or "")


def for_the_admin(settings: Settings, identity: "Identity | None") -> str:
    """Where others cannot sign in, somebody at this machine still can."""
    url = for_people(settings, identity)
    return url if settings.site_url or is_safe(url, settings) else local_url(settings.http)
