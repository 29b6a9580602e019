"""Storing an upload as a new version."""

from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from unoarena._core.programs.languages import LANGUAGES
from unoarena._core.states import VersionState
from unoarena._core.uploads.archive import LARGEST, Manifest, read
from unoarena._core.uploads.needs import Needs, needs_of
from unoarena._core.uploads.sdk_imports import imports_from_the_sdk
from unoarena.errors import LimitError, UnoArenaError
from unoarena_server.bots import registry
from unoarena_server.runtime import queues
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.store.database import Database
from unoarena_server.store.models import Account, AuditEntry, Bot, Upload, Version

RETRY = "retry"
"""The audit trail's word for a new trial of a failed version."""


def store(session: Session, bot: Bot, archive: bytes, digest: str, now: datetime) -> Version:
    """The new version is on trial."""
    check_quota(session, bot, now)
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


def look_for_house_imports(database: Database) -> None:
    """In the uploads that were stored before this was recorded."""
    unknown = select(Version.id).join(Upload).where(Version.imports_house_bots.is_(None))
    with database.read() as session:
        versions = session.scalars(unknown).all()
    for version in versions:
        with database.write() as session:
            if upload := session.get(Upload, version):
                found = False
                with suppress(UnoArenaError):
                    found = imports_from_the_sdk(read(upload.archive, LARGEST), "bots")
                session.get_one(Version, version).imports_house_bots = found


def check_quota(session: Session, bot: Bot, now: datetime) -> None:
    """A new trial costs the arena what a new upload does, and so counts as one."""
    since, owner = now - timedelta(days=1), session.get_one(Account, bot.owner_id)
    quota = owner.max_uploads
    own = select(func.count()).select_from(Version).join(Bot).where(Bot.owner_id == owner.id)
    lately = own.where(Version.hosted, Version.received_at > since)
    people = select(Account.name).where(or_(Account.id == owner.id, Account.team_id == owner.id))
    retries = select(func.count(AuditEntry.id)).filter_by(action=RETRY)
    retries = retries.where(
        AuditEntry.account.in_(people),
        AuditEntry.time > since,
        AuditEntry.subject.startswith(f"{owner.name}/", autoescape=True),
    )
    if (session.scalar(lately) or 0) + (session.scalar(retries) or 0) >= quota:
        raise LimitError(
            f"You have reached your quota of {quota} uploads in 24 hours. "
            "Wait, or ask an organiser to raise it."
        )
