"""Browsers' sign-ins. Each hangs on a token, so renewing or revoking that ends it."""

import re
import secrets
from datetime import timedelta

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from unoarena._core.login import INVITATION_PREFIX, read_invitation
from unoarena.errors import AuthenticationError
from unoarena_server.accounts import tokens
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.lists import among
from unoarena_server.store.models import SignIn, Token

LIFE = timedelta(days=14)
CODE_LIFE = timedelta(hours=1)
MOST_A_TOKEN = 20

_CODE_PREFIX = "unolink_"
_SECRET = re.compile(f"(?:uno_|{_CODE_PREFIX})[0-9a-f]{{48}}")
_CALLER = tokens.CALLER.join(SignIn, SignIn.token_id == Token.id).where(
    SignIn.digest == bindparam("digest"), SignIn.expires_at > database_time()
)


def begin(session: Session, caller: Caller) -> str:
    """Return the key that the browser keeps."""
    return _add(session, caller.token, "", LIFE)


def issue_code(session: Session, caller: Caller) -> str:
    """What stands for a token in a link that may end up in a log. It soon runs out."""
    return _add(session, caller.token, _CODE_PREFIX, CODE_LIFE)


def _add(session: Session, token: int, prefix: str, life: timedelta) -> str:
    now, key = database_now(session), prefix + secrets.token_hex(24)
    own = select(SignIn.digest).filter_by(token_id=token).order_by(SignIn.expires_at.desc())
    oldest = session.scalars(own.offset(MOST_A_TOKEN - 1)).all()
    session.execute(delete(SignIn).where((SignIn.expires_at <= now) | among(SignIn.digest, oldest)))
    session.add(SignIn(digest=tokens.digest(key), token_id=token, expires_at=now + life))
    return key


def find(session: Session, key: str) -> Caller | None:
    row = session.connection().execute(_CALLER, {"digest": tokens.digest(key)}).first()
    return Caller(*row) if row else None


def end(session: Session, key: str) -> None:
    session.execute(delete(SignIn).filter_by(digest=tokens.digest(key)))


def invited(session: Session, pasted: str) -> Caller:
    """Whose invitation, link or token this is, however a mail program has wrapped it."""
    text = "".join(pasted.split())
    if found := _SECRET.search(text):
        secret = found[0]
    elif INVITATION_PREFIX in text:
        secret = read_invitation(text).token
    else:
        raise AuthenticationError(
            "That is not a whole invitation. Copy all of the link, or of the text that starts "
            f"with {INVITATION_PREFIX}."
        )
    if secret.startswith(_CODE_PREFIX):
        if caller := find(session, secret):
            return caller
        raise AuthenticationError(
            "That link has ended: it lasts for an hour after the arena starts, unless the admin's "
            "token is replaced. Paste the token from admin.token, in the arena's data folder."
        )
    caller = tokens.find(session, secret)
    if caller is None or caller.account is None:
        raise AuthenticationError(
            "The arena does not know this invitation: it was replaced or revoked, or it is for "
            "another arena. Ask the organiser for a new one."
        )
    return caller
