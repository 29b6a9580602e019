"""The queue of examinations in SQL. Each reads one subject's code and puts the positions to it."""

import json
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, delete, exists, func, or_, select, update
from sqlalchemy.orm import Session

from unoarena._core.similarity.fingerprints import Code
from unoarena_server.runtime import queues
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.runtime.settings import Queue
from unoarena_server.runtime.times import TIMES
from unoarena_server.store.clock import database_time
from unoarena_server.store.lists import among
from unoarena_server.store.models import Examination, Upload, Version
from unoarena_server.store.uptime import AHEAD

AT_ONCE_A_WORKER = 3
"""So few that games and trials go on beside them."""
MOST_ATTEMPTS = 3
KEPT_DAYS = 30

_LEASE = timedelta(seconds=TIMES.lease)
# One that ends later than any lease was written before the clock stepped back.
_IS_HELD = and_(
    Examination.held_until.is_not(None),
    Examination.held_until.between(database_time(), database_time(_LEASE + AHEAD)),
)
_IS_OPEN = Examination.done == False  # noqa: E712 (an index needs the comparison)
_ANY_OPEN = select(exists().where(_IS_OPEN))


@dataclass(frozen=True)
class Result:
    digest: str = ""
    """Of the files' contents, whatever their names."""
    code: Code | None = None
    answers: bytes = b""
    problem: str = ""
    """Sentences on what is missing and why. They never quote the upload."""


def states(session: Session, setting: str, subjects: Collection[str]) -> dict[str, bool]:
    """Whether each is done, for those that have been asked for."""
    query = select(Examination.subject, Examination.done).where(_of(setting, subjects))
    return dict(session.execute(query).all())


def results(session: Session, setting: str, subjects: Collection[str]) -> dict[str, Result]:
    query = select(Examination).where(_of(setting, subjects))
    return {
        row.subject: Result(
            row.digest,
            json.loads(zlib.decompress(row.code)) if row.code else None,
            row.answers or b"",
            row.problem,
        )
        for row in session.scalars(query)
    }


def ask_for(session: Session, setting: str, subjects: Mapping[str, int | bytes | None]) -> None:
    """Queue those that are new. Each comes with its version, its hand-out, or nothing."""
    known = states(session, setting, subjects)
    versions = [each for each in subjects.values() if isinstance(each, int)]
    kept = set(session.scalars(select(Upload.version_id).where(among(Upload.version_id, versions))))
    for subject, source in subjects.items():
        if subject in known:
            continue
        if not isinstance(source, int):
            session.add(Examination(setting=setting, subject=subject, handout=source))
        elif source in kept:
            session.add(Examination(setting=setting, subject=subject, upload_id=source))
    session.flush()


def forget_failed(session: Session, setting: str, subjects: Collection[str]) -> None:
    session.execute(delete(Examination).where(_of(setting, subjects), Examination.problem != ""))


def forget_old(session: Session, now: datetime) -> None:
    since = now - timedelta(days=KEPT_DAYS)
    session.execute(delete(Examination).where(Examination.created_at < since))


def any_open(session: Session) -> bool:
    return bool(session.connection().scalar(_ANY_OPEN))


def hand_out(session: Session) -> list[tuple[int, str]]:
    """Hold as many as there is room for, and return each with the queue to send it to."""
    held = session.scalar(select(func.count(Examination.id)).where(_IS_OPEN, _IS_HELD)) or 0
    room = AT_ONCE_A_WORKER * queues.workers(session)[Queue.HOSTED] - held
    query = select(Examination.id, Version.id, Version.needs).where(_IS_OPEN, ~_IS_HELD)
    query = query.outerjoin(Version, Version.id == Examination.upload_id)
    chosen = session.execute(query.order_by(Examination.id).limit(max(room, 0))).all()
    sent = update(Examination).where(among(Examination.id, [row[0] for row in chosen]))
    session.connection().execute(sent.values(taken=False, held_until=database_time(_LEASE)))
    fleet = Fleet.live(session)
    # Where no worker could run it, any can still read its code.
    return [
        (key, max(fleet.routes((needs or "").split(), [version]), default=Queue.HOSTED.value))
        for key, version, needs in chosen
    ]


def take(session: Session, key: int) -> int | None:
    """The number of this attempt, or None if there is nothing to do."""
    free = and_(Examination.id == key, _IS_OPEN, or_(~Examination.taken, ~_IS_HELD))
    attempts = session.scalar(select(Examination.attempts).where(free))
    if attempts is None:
        return None
    if attempts >= MOST_ATTEMPTS:
        finish(session, key, attempts, Result(problem="The arena failed to examine it."))
        return None
    _change(session, key, attempts, attempts=attempts + 1, taken=True)
    renew(session, key, attempts + 1)
    return attempts + 1


def renew(session: Session, key: int, attempt: int) -> bool:
    """False if another attempt has begun, or if the upload has been removed."""
    return _change(session, key, attempt, held_until=database_time(_LEASE))


def give_back(session: Session, key: int, attempt: int) -> None:
    """For a worker that is stopping. The attempt does not count."""
    _change(session, key, attempt, attempts=attempt - 1, taken=False, held_until=None)


def finish(session: Session, key: int, attempt: int, result: Result) -> None:
    code = zlib.compress(json.dumps(result.code).encode()) if result.code else None
    _change(session, key, attempt, **vars(result) | {"code": code}, done=True, handout=None)


def _of(setting: str, subjects: Collection[str]) -> ColumnElement[bool]:
    return and_(Examination.setting == setting, among(Examination.subject, subjects))


def _change(session: Session, key: int, attempt: int, /, **values: object) -> bool:
    own = update(Examination).where(_IS_OPEN).filter_by(id=key, attempts=attempt)
    return bool(session.connection().execute(own.values(**values)).rowcount)
