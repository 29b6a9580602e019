"""Bringing accounts into line with a roster."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena_server.accounts import audit, tokens, users
from unoarena_server.accounts.roster import RosterRow, column_key
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.lists import among
from unoarena_server.store.models import Account
from unoarena_server.validation.error_list import refuse


@dataclass
class Enrolment:
    created: list[Account] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    """One for each of `created`."""
    updated: list[str] = field(default_factory=list)


def enrol(
    session: Session, caller: Caller, rows: Sequence[RosterRow], request_id: str
) -> Enrolment:
    """A retry lost the first answer, so it gives the accounts of that request new tokens."""
    listed = select(Account).where(among(Account.name, [row.account for row in rows]))
    known = {account.name: account for account in session.scalars(listed)}
    staff = [row for row in rows if row.account in known and known[row.account].role != "author"]
    if not caller.at_least("admin"):
        refuse(
            "The roster",
            [f"Line {row.line}: {row.account} is not an author. Remove the row." for row in staff],
        )
    done = Enrolment()
    for row in rows:
        account = known.get(row.account) or users.new(row.account, "author", [], request_id)
        changed = _describe(account, row)
        if row.account not in known or (request_id and account.request_id == request_id):
            done.created.append(account)
        elif changed:
            done.updated.append(account.name)
    session.add_all(done.created)
    session.flush()
    for account in done.created:
        if account.name in known:
            tokens.revoke_all(session, account.id)
        done.tokens.append(tokens.issue(session, account.id)[1])
    if done.created or done.updated:
        counts = f"{len(done.created)} created, {len(done.updated)} updated"
        audit.record(session, caller, "import-roster", "roster", counts)
    return done


def _describe(account: Account, row: RosterRow) -> bool:
    """Return whether anything changed. A column that this roster lacks keeps its value."""
    headed = {column_key(column): column for column, _ in account.details}
    cells = {headed.get(column_key(column), column): cell for column, cell in row.details.items()}
    details = [list(pair) for pair in (dict(account.details) | cells).items()]
    before = account.full_name, account.groups, account.details
    after = row.name, [row.group] if row.group else account.groups, details
    account.full_name, account.groups, account.details = after
    return before != after
