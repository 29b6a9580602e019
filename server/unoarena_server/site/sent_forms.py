"""A form acts once, however often a double click, a reload or a proxy sends it.

What it came to is kept for a while, encrypted with a key that only its browser has. So a page of
new invitations can be reloaded, and the database still holds no token.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from sqlalchemy import delete, update
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from unoarena.errors import ConflictError
from unoarena_server.site.cookies import browser_secret
from unoarena_server.site.forms import Posted
from unoarena_server.store.clock import database_now
from unoarena_server.store.database import Database
from unoarena_server.store.models import SentForm

KEPT_FOR = timedelta(hours=1)

_PATIENCE_SECONDS = 60


class Done(RedirectResponse):
    """The answer to a form that has had its effect."""

    def __init__(self, location: str, message: str = "", kept: Any = None) -> None:
        """`kept` is JSON for a later page, which finds it by the form's key."""
        super().__init__(location, 303)
        self.location, self.message, self.kept = location, message, kept


def key_of(http: Request, posted: Posted) -> str:
    """A form that is changed and sent again is another form."""
    files = [(each.name, hashlib.sha256(each.data).hexdigest()) for each in posted.files]
    sent = [browser_secret(http), http.scope["path"], posted.fields.multi_items(), files]
    return hashlib.sha256(json.dumps(sent).encode()).hexdigest()[:32]


def _cipher(http: Request) -> Fernet:
    key = hashlib.sha256(f"sent forms {browser_secret(http)}".encode()).digest()
    return Fernet(base64.urlsafe_b64encode(key))


def outcome(database: Database, http: Request, key: str) -> Done | None:
    """What this browser's form came to, waiting if it is being acted on just now."""
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < give_up:
        with database.read() as session:
            sent = session.get(SentForm, key)
            if sent is None or database_now(session) - sent.time > KEPT_FOR:
                return None
        if sent.outcome:
            try:
                return Done(*json.loads(_cipher(http).decrypt(sent.outcome)))
            except InvalidToken:
                return None
        time.sleep(0.05)
    raise ConflictError(
        "This form was sent before, and may have taken effect. Look before you send it again."
    )


def act_once(database: Database, http: Request, key: str, act: Callable[[], Response]) -> Response:
    while not _claim(database, key):
        if earlier := outcome(database, http, key):
            return earlier
    response = None
    try:
        response = act()
    finally:
        with database.write() as session:
            if isinstance(response, Done):
                said = json.dumps([response.location, response.message, response.kept])
                sealed = _cipher(http).encrypt(said.encode())
                session.execute(update(SentForm).filter_by(key=key).values(outcome=sealed))
            else:
                session.execute(delete(SentForm).filter_by(key=key))
    return response


def _claim(database: Database, key: str) -> bool:
    with database.write() as session:
        now = database_now(session)
        session.execute(delete(SentForm).where(SentForm.time < now - KEPT_FOR))
        if session.get(SentForm, key):
            return False
        session.add(SentForm(key=key, time=now))
        return True
