"""The headers that every answer has."""

from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def add(headers: MutableHeaders, scope: Scope) -> None:
    for name, value in _HEADERS.items():
        headers.setdefault(name, value)
    # On a shared computer, Back must show nothing of somebody who has signed out.
    headers.setdefault("Cache-Control", "no-store" if _is_personal(scope) else "no-cache")


def saved_as(name: str) -> dict[str, str]:
    """For a download."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name.replace('/', '-'))}"}


def _is_personal(scope: Scope) -> bool:
    return bool(scope.get("session") or scope.get("state", {}).get("viewer"))


def with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_them(message: Message) -> None:
            if message["type"] == "http.response.start":
                add(MutableHeaders(scope=message), scope)
            await send(message)

        await app(scope, receive, send_with_them)

    return wrapped
