"""Holds keep `reconcile` from sending a task that is under way, or that has only just run."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import and_, delete, select
from sqlalchemy.orm import Session

from unoarena_server.runtime.times import TIMES
from unoarena_server.store.clock import database_now, database_time
from unoarena_server.store.database import Database
from unoarena_server.store.models import TaskHold
from unoarena_server.store.upserts import Upsert
from unoarena_server.store.uptime import AHEAD
from unoarena_workers.broker import Broker, Task

AFTER_FAILING = 600.0
"""Seconds for which a task rests once its retries are spent."""

Job = tuple[Task, int]
"""A task and its argument, or 0 if it takes none."""

_FIT_PATIENCE = 30.0
# One that begins in the future was written before the clock stepped back.
_STANDS = and_(TaskHold.since <= database_time(AHEAD), TaskHold.until > database_time())
_STANDING = select(TaskHold.task, TaskHold.subject).where(_STANDS)
_HOLD = Upsert(TaskHold, lambda new: {"since": new.since, "until": new.until})


def patience(task: Task) -> float:
    """Seconds after which a task that was sent, and has not ended, is taken for lost."""
    return _FIT_PATIENCE if task is Task.REFIT_POOL else TIMES.lease


def hold(session: Session, task: Task, subject: int, seconds: float) -> None:
    _write(session, {(task, subject): seconds})


def send_unless_held(database: Database, broker: Broker, jobs: Collection[Job]) -> int:
    """Return how many were sent. Two callers at once may both send one, which does no harm."""
    with database.read() as session:
        standing = {(task, subject) for task, subject in session.connection().execute(_STANDING)}
    if free := [job for job in jobs if job not in standing]:
        with database.write(shared=True) as session:
            _write(session, {job: patience(job[0]) for job in free})
    for task, subject in free:
        broker.send(task, *([subject] if subject else []))
    return len(free)


def forget_lapsed(session: Session) -> None:
    session.connection().execute(delete(TaskHold).where(~_STANDS))


def _write(session: Session, seconds: dict[Job, float]) -> None:
    now = database_now(session)
    rows = [
        {"task": task.value, "subject": subject, "since": now, "until": now + timedelta(0, span)}
        for (task, subject), span in sorted(seconds.items())
    ]
    _HOLD.execute(session, rows)
