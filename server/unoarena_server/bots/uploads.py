"""Storing an upload as a new version."""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena.errors import LimitError
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.store.models import Account, Bot, Upload, Version


def store(
    session: Session, caller: Caller, bot: Bot, archive: bytes, digest: str, now: datetime
) -> Version:
    """The new version is on trial."""
    _check_quota(session, caller, now)
    version = registry.add_version(session, bot, digest, hosted=True)
    version.received_at = now
    session.add(Upload(version_id=version.id, archive=archive))
    return version


def _check_quota(session: Session, caller: Caller, now: datetime) -> None:
    quota = session.get_one(Account, caller.account).max_uploads
    own = select(func.count()).select_from(Version).join(Bot).where(Bot.owner_id == caller.account)
    lately = own.where(Version.hosted, Version.received_at > now - timedelta(days=1))
    if (session.scalar(lately) or 0) >= quota:
        raise LimitError(
            f"You have reached your quota of {quota} uploads in 24 hours. "
            "Wait, or ask an organiser to raise it."
        )
