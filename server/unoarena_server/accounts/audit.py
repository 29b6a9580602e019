"""Who did what."""

import contextlib

from sqlalchemy import ColumnElement, func, or_
from sqlalchemy.orm import Session

from unoarena._core.text import printable
from unoarena.errors import InvalidInputError
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.models import AuditEntry
from unoarena_server.validation.names import account_name

MAX_DETAIL = 1000


def record(session: Session, caller: Caller, action: str, subject: str, detail: str = "") -> None:
    detail = printable(detail, MAX_DETAIL)
    session.add(AuditEntry(account=caller.name, action=action, subject=subject, detail=detail))


def concerning(name: str) -> ColumnElement[bool]:
    """What was done to a tournament, account or bot, with a series' runs and an author's bots."""
    spellings = {printable(name.strip())}
    with contextlib.suppress(InvalidInputError):
        spellings.add("/".join(map(account_name, name.split("/", 1))))
    # These are done to a tournament, and their detail starts with the bot or its author.
    to_an_entrant = AuditEntry.action.in_(("grant", "admit", "extend", "disqualify"))
    found = []
    for each in spellings:
        found.append(func.lower(AuditEntry.subject) == func.lower(each))
        found.append(AuditEntry.subject.istartswith(f"{each}/", autoescape=True))
        detail = AuditEntry.detail + ":"
        found += [to_an_entrant & detail.istartswith(each + end, autoescape=True) for end in "/@:"]
    return or_(*found)
