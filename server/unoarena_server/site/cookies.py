"""The one cookie, which is signed. It holds a browser's sign-in, and what guards its forms."""

import hashlib
import secrets
from urllib.parse import urlsplit

from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from unoarena_server.accounts import sign_ins
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database
from unoarena_server.store.models import Secret

SIGN_IN = "sign-in"
TOKEN = "token"
"""The id of the sign-in's token."""
MESSAGE = "message"
"""What the next page says about a form that was sent."""

_BROWSER = "browser"
_SECRET_NAME = "cookies"


def signing_key(database: Database) -> bytes:
    """In SQL, so that sign-ins outlast a restart and hold at every web process."""
    with database.write() as session:
        stored = session.get(Secret, _SECRET_NAME)
        if stored is None:
            session.add(stored := Secret(name=_SECRET_NAME, value=secrets.token_bytes(32)))
        return stored.value


def browser_secret(http: HTTPConnection) -> str:
    """Known only to this browser, until it signs in or out."""
    return str(http.session.setdefault(_BROWSER, secrets.token_hex(24)))


def with_cookie(app: ASGIApp, key: bytes, settings: Settings) -> ASGIApp:
    # Cookies know no ports, so each arena on a host needs a name of its own.
    name = f"unoarena-{hashlib.sha256(key).hexdigest()[:8]}"
    path = urlsplit(settings.site_url).path or "/"
    life = int(sign_ins.LIFE.total_seconds())
    plain = SessionMiddleware(app, key.hex(), name, life, path)
    secure = SessionMiddleware(app, key.hex(), f"__Secure-{name}", life, path, https_only=True)

    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        is_https = scope.get("scheme") == "https" or settings.site_url.startswith("https:")
        await (secure if is_https else plain)(scope, receive, send)

    return wrapped
