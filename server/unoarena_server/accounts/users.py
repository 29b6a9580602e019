"""Accounts, and who may manage whose."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.text import unknown
from unoarena.errors import (
    ConflictError,
    InvalidInputError,
    LimitError,
    NotFoundError,
    PermissionDeniedError,
)
from unoarena_server.accounts import audit, tokens
from unoarena_server.accounts.tokens import ROLES, Caller
from unoarena_server.store.ladders import wake_ladders
from unoarena_server.store.models import Account
from unoarena_server.validation.names import account_name, check_name, unknown_name

DEFAULT_MAX_BOTS = 20
DEFAULT_MAX_UPLOADS = 100
DEFAULT_MAX_CHALLENGE_GAMES = 20_000
MAX_QUOTAS = {"max_bots": 10_000, "max_uploads": 10_000, "max_challenge_games": 10_000_000}
MAX_GROUPS = 100
ADMIN = "admin"
TEAM = "team"
"""The role of a team's account."""


def to_record(account: Account) -> records.Account:
    """Call it within the account's session."""
    session = Session.object_session(account)
    team = session.get(Account, account.team_id) if session and account.team_id else None
    return records.Account(
        name=account.name,
        role=account.role,
        group=next(iter(account.groups), ""),
        full_name=account.full_name,
        details=tuple(records.Detail(column=c, value=v) for c, v in account.details),
        max_bots=account.max_bots,
        max_uploads=account.max_uploads,
        groups=tuple(account.groups),
        team=team.name if team else "",
        max_challenge_games=account.max_challenge_games,
        revoked=account.revoked,
    )


def check_role(role: str) -> str:
    role = role.strip().lower().replace("organizer", "organiser")
    if role not in ROLES:
        raise InvalidInputError(unknown("role", role, ROLES))
    return role


def lookup(session: Session, name: str) -> Account | None:
    return session.scalar(select(Account).where(Account.name == name))


def find(session: Session, name: str) -> Account:
    account = lookup(session, account_name(name))
    if account is None or account.removed:
        known = session.scalars(select(Account.name).where(~Account.removed))
        raise NotFoundError(unknown_name("account", name, known))
    return account


def check_may_manage(caller: Caller, role: str) -> None:
    role = "author" if role == TEAM else role
    if not caller.at_least("organiser" if role == "author" else "admin"):
        who = "an organiser" if role == "author" else "an admin"
        raise PermissionDeniedError(f"Only {who} may manage the account of an {role}.")


def check_is_a_person(account: Account) -> None:
    if account.role == TEAM:
        raise ConflictError(
            f"{account.name} is a team, which has no token, role or team. Name one of its members."
        )


def add(session: Session, name: str, role: str, group: str = "", request_id: str = "") -> Account:
    if known := lookup(session, name):
        if known.removed or known.role == TEAM:
            raise ConflictError(f"The name {name} is taken. Choose another.")
        raise ConflictError(
            f"The account {name} exists. For a new token, run: unoarena user renew {name}"
        )
    account = new(name, role, [group] if group else [], request_id)
    session.add(account)
    session.flush()
    return account


def new(name: str, role: str, groups: Sequence[str] = (), request_id: str = "") -> Account:
    return Account(
        name=name,
        role=role,
        groups=list(groups),
        identifiers=[],
        revoked=False,
        details=[],
        max_bots=DEFAULT_MAX_BOTS,
        max_uploads=DEFAULT_MAX_UPLOADS,
        max_challenge_games=DEFAULT_MAX_CHALLENGE_GAMES,
        request_id=request_id,
    )


def renew(session: Session, account: Account) -> str:
    check_is_a_person(account)
    tokens.revoke_all(session, account.id)
    if account.revoked:
        account.revoked = False
        wake_ladders(session)
    return tokens.issue(session, account.id)[1]


def revoke(session: Session, account: Account) -> None:
    check_is_a_person(account)
    tokens.revoke_all(session, account.id)
    account.revoked = True
    wake_ladders(session)


def admin_token(session: Session, known: str) -> str:
    """`known` if it still is an admin's token; otherwise a new one."""
    caller = tokens.find(session, known)
    if caller and caller.role == "admin":
        return known
    admin = lookup(session, ADMIN) or add(session, ADMIN, "admin")
    admin.role, admin.revoked = "admin", False
    return tokens.issue(session, admin.id)[1]


def set_role(session: Session, caller: Caller, account: Account, role: str) -> None:
    if role == account.role:
        return
    check_is_a_person(account)
    if not caller.at_least("admin"):
        raise PermissionDeniedError("Only an admin may change a role.")
    admins = session.scalar(select(func.count()).where(Account.role == "admin"))
    if account.role == "admin" and admins == 1:
        raise ConflictError(f"{account.name} is the only admin. Make another one first.")
    account.role = role
    audit.record(session, caller, "set-role", account.name, role)


def set_groups(session: Session, caller: Caller, account: Account, groups: Sequence[str]) -> None:
    account.groups = list({check_name(each, "group"): None for each in groups if each.strip()})
    if len(account.groups) > MAX_GROUPS:
        raise LimitError(f"An account may be in {MAX_GROUPS} groups at most.")
    audit.record(session, caller, "set-group", account.name, ", ".join(account.groups))
    wake_ladders(session)
