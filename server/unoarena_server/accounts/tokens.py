"""Tokens. Only their hashes are stored."""

import hashlib
import math
import secrets
import threading
import time
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import and_, delete, func, select, update
from sqlalchemy.orm import Session, aliased

from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.database import Database
from unoarena_server.store.lists import among
from unoarena_server.store.models import Account, Token
from unoarena_server.store.uptime import has_run_for

ROLES = ("author", "organiser", "admin")
SHORT_LIFE = timedelta(minutes=10)
"""How long a process's or a sandbox's token lasts unless it is extended.

Its holder extends it after each quarter of this, by a monotonic clock.
"""

# A step of the clock, or an outage, makes live tokens look out of date too. So none ends until the
# arena has run on for long enough that its holder would have extended it.
_HAS_EXPIRED = and_(
    Token.expires_at.is_not(None),
    ~Token.expires_at.between(database_time(), database_time(SHORT_LIFE * 1.1)),
    has_run_for(SHORT_LIFE / 2),
)
_STILL_THERE = select(Token.id).where(among(Token.id, parameter="ids"))
_TEAM = aliased(Account)
CALLER = (
    select(Token.id, Account.id, func.coalesce(Account.name, ""), func.coalesce(Account.role, ""))
    .add_columns(Token.version_id, _TEAM.id, func.coalesce(_TEAM.name, ""))
    .select_from(Token)
    .outerjoin(Account, Account.id == Token.account_id)
    .outerjoin(_TEAM, _TEAM.id == Account.team_id)
    .where(~_HAS_EXPIRED)
)


@dataclass(frozen=True)
class Caller:
    token: int
    account: int | None = None
    name: str = ""
    role: str = ""
    version: int | None = None
    """For a sandbox, the only version that it may play as."""
    team: int | None = None
    team_name: str = ""

    @property
    def owners(self) -> dict[str, int]:
        """The accounts whose bots are the caller's, by name. A new bot goes to the first."""
        both = (self.team_name, self.team), (self.name, self.account)
        return {name: key for name, key in both if key is not None}

    @property
    def is_arena(self) -> bool:
        return self.account is None and self.version is None

    def at_least(self, role: str) -> bool:
        return self.role in ROLES[ROLES.index(role) :]


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def issue(
    session: Session, account: int | None = None, version: int | None = None
) -> tuple[int, str]:
    """A new token's id and text. With neither an account nor a version, it is the arena's own."""
    text = f"uno_{secrets.token_hex(24)}"
    expiry = None if account else database_now(session) + SHORT_LIFE
    row = Token(digest=digest(text), account_id=account, version_id=version, expires_at=expiry)
    session.add(row)
    session.flush()
    return row.id, text


def extend(session: Session, tokens: list[int]) -> int:
    """Return how many were still there to extend."""
    extension = update(Token).where(among(Token.id, tokens))
    extension = extension.values(expires_at=database_time(SHORT_LIFE))
    return session.connection().execute(extension).rowcount


def revoke_all(session: Session, account: int) -> None:
    session.execute(delete(Token).where(Token.account_id == account))


def revoke(session: Session, token: int) -> None:
    session.execute(delete(Token).where(Token.id == token))


def forget_expired(session: Session) -> None:
    session.connection().execute(delete(Token).where(_HAS_EXPIRED))


def find(session: Session, token: str) -> Caller | None:
    row = session.execute(CALLER.where(Token.digest == digest(token))).first()
    return Caller(*row) if row else None


def ended(session: Session, tokens: set[int]) -> set[int]:
    """Those of these tokens that have been revoked."""
    return tokens - set(session.connection().scalars(_STILL_THERE, {"ids": list(tokens)}))


class OwnToken:
    """A token for one of the arena's processes, whose right to it is its access to SQL."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._id, self._text = 0, ""
        self._extended_at = -math.inf
        self._lock = threading.Lock()

    def get(self) -> str:
        """Call this often enough, and the token never ends."""
        with self._lock:
            if time.monotonic() - self._extended_at > SHORT_LIFE.total_seconds() / 4:
                with self._database.write() as session:
                    kept = extend(session, [self._id])
                    token = (self._id, self._text) if kept else issue(session)
                (self._id, self._text), self._extended_at = token, time.monotonic()
            return self._text
