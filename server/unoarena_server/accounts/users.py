"""Accounts, and who may manage whose."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena._core.text import unknown
from unoarena.errors import ConflictError, InvalidInputError, NotFoundError, PermissionDeniedError
from unoarena_server.accounts import audit, tokens
from unoarena_server.accounts.tokens import ROLES, Caller
from unoarena_server.store.models import Account
from unoarena_server.validation.names import account_name, unknown_name

DEFAULT_MAX_BOTS = 20
DEFAULT_MAX_UPLOADS = 100
ADMIN = "admin"


def to_record(account: Account) -> records.Account:
    return records.Account(
        name=account.name,
        role=account.role,
        group=account.group_name,
        full_name=account.full_name,
        details=tuple(records.Detail(column=c, value=v) for c, v in account.details),
        max_bots=account.max_bots,
        max_uploads=account.max_uploads,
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
    if account is None:
        raise NotFoundError(unknown_name("account", name, session.scalars(select(Account.name))))
    return account


def check_may_manage(caller: Caller, role: str) -> None:
    if not caller.at_least("organiser" if role == "author" else "admin"):
        who = "an organiser" if role == "author" else "an admin"
        raise PermissionDeniedError(f"Only {who} may manage the account of an {role}.")


def add(session: Session, name: str, role: str, group: str = "", request_id: str = "") -> Account:
    if lookup(session, name):
        raise ConflictError(
            f"The account {name} exists. For a new token, run: unoarena user renew {name}"
        )
    account = new(name, role, group, request_id)
    session.add(account)
    session.flush()
    return account


def new(name: str, role: str, group: str = "", request_id: str = "") -> Account:
    return Account(
        name=name,
        role=role,
        group_name=group,
        details=[],
        max_bots=DEFAULT_MAX_BOTS,
        max_uploads=DEFAULT_MAX_UPLOADS,
        request_id=request_id,
    )


def renew(session: Session, account: Account) -> str:
    tokens.revoke_all(session, account.id)
    return tokens.issue(session, account.id)[1]


def admin_token(session: Session, known: str) -> str:
    """`known` if it still is an admin's token; otherwise a new one."""
    caller = tokens.find(session, known)
    if caller and caller.role == "admin":
        return known
    admin = lookup(session, ADMIN) or add(session, ADMIN, "admin")
    admin.role = "admin"
    return tokens.issue(session, admin.id)[1]


def set_role(session: Session, caller: Caller, account: Account, role: str) -> None:
    if role == account.role:
        return
    if not caller.at_least("admin"):
        raise PermissionDeniedError("Only an admin may change a role.")
    admins = session.scalar(select(func.count()).where(Account.role == "admin"))
    if account.role == "admin" and admins == 1:
        raise ConflictError(f"{account.name} is the only admin. Make another one first.")
    account.role = role
    audit.record(session, caller, "set-role", account.name, role)
