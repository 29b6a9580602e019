"""Storing an upload as a new version."""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from unoarena._core.programs.languages import LANGUAGES
from unoarena._core.states import VersionState
from unoarena._core.uploads.archive import Manifest
from unoarena._core.uploads.needs import Needs, needs_of
from unoarena.errors import LimitError
from unoarena_server.accounts.tokens import Caller
from unoarena_server.bots import registry
from unoarena_server.runtime import queues
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.store.models import Account, AuditEntry, Bot, Upload, Version

RETRY = "retry"
"""The audit trail's word for a new trial of a failed version."""


def store(
    session: Session, caller: Caller, bot: Bot, archive: bytes, digest: str, now: datetime
) -> Version:
    """The new version is on trial."""
    check_quota(session, caller, now)
    version = registry.add_version(session, bot, digest, hosted=True)
    version.received_at = now
    session.add(Upload(version_id=version.id, archive=archive))
    return version


def find_needs(session: Session, name: str, manifest: Manifest) -> Needs | None:
    """Refuses what the arena could not run. None for a version that has passed its trial."""
    bot = registry.lookup(session, name)
    known = bot and registry.lookup_version(session, bot, manifest.digest, hosted=True)
    if known and known.state == VersionState.READY:
        return None
    # So that a worker's restart makes nobody miss a deadline.
    environment = Fleet.recent(session).environment()
    complete = bool(environment.python) and not queues.is_trying_a_sandbox(session)
    return needs_of(manifest.contents, environment, complete=complete)


def note_needs(version: Version, needs: Needs) -> None:
    version.language = needs.language
    version.needs = " ".join(sorted(needs.packages | ({needs.language} & LANGUAGES.keys())))


def check_quota(session: Session, caller: Caller, now: datetime) -> None:
    """A new trial costs the arena what a new upload does, and so counts as one."""
    since = now - timedelta(days=1)
    quota = session.get_one(Account, caller.account).max_uploads
    own = select(func.count()).select_from(Version).join(Bot).where(Bot.owner_id == caller.account)
    lately = own.where(Version.hosted, Version.received_at > since)
    retries = select(func.count(AuditEntry.id)).filter_by(account=caller.name, action=RETRY)
    retries = retries.where(
        AuditEntry.time > since, AuditEntry.subject.startswith(f"{caller.name}/", autoescape=True)
    )
    if (session.scalar(lately) or 0) + (session.scalar(retries) or 0) >= quota:
        raise LimitError(
            f"You have reached your quota of {quota} uploads in 24 hours. "
            "Wait, or ask an organiser to raise it."
        )
