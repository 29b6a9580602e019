"""Who did what."""

from sqlalchemy.orm import Session

from unoarena._text import printable
from unoarena_server.store.models import AuditEntry
from unoarena_server.store.tokens import Caller

MAX_DETAIL = 1000


def record(session: Session, caller: Caller, action: str, subject: str, detail: str = "") -> None:
    detail = printable(detail, MAX_DETAIL)
    session.add(AuditEntry(account=caller.name, action=action, subject=subject, detail=detail))
