"""The site as a browser sees it, which behind a proxy is not as the request says."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unoarena._core.address import is_loopback
from unoarena_server.runtime import site_address
from unoarena_server.runtime.settings import Settings
from unoarena_server.site.links import PREFIX


def site_url(http: HTTPConnection, settings: Settings) -> str:
    return settings.site_url or str(http.base_url).rstrip("/")


def may_sign_in(http: HTTPConnection, settings: Settings) -> bool:
    """Whether a token would reach the site unseen. A form says where its page really was."""
    seen_at = http.headers.get("Origin") or site_url(http, settings)
    if settings.insecure or seen_at.startswith("https:"):
        return True
    # A container's published port is on loopback too, as only its operator can say.
    is_near = bool(settings.site_url) or is_loopback(http.client.host if http.client else "")
    try:
        return is_near and site_address.is_safe(seen_at, settings)
    except ValueError:
        return False


def behind_a_proxy(app: ASGIApp, settings: Settings) -> ASGIApp:
    """A proxy may pass the site's path on or take it off, and may send any `Host`."""
    prefix = urlsplit(settings.site_url).path

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def relative(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 307:
                # The router's own redirect, for a closing slash, names the host that was asked.
                headers = MutableHeaders(scope=message)
                url = urlsplit(headers["Location"])
                path = f"{prefix}/{url.path.lstrip('/')}"
                headers["Location"] = f"{path}?{url.query}" if url.query else path
            await send(message)

        PREFIX.set(prefix)
        if prefix and f"{scope.get('path')}/".startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix) or "/"
        await app(scope, receive, relative)

    return wrapped
