"""Which queues the running workers take their tasks from."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena_server.runtime import processes
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.models import Process

TRYING_SANDBOX = f"{Queue.HOSTED}?"
"""Stands for `hosted` in a worker's heartbeat until it knows whether its sandbox works."""

_TAKEN = select(Process.queues).where(Process.role == "worker", processes.is_alive())


def workers(session: Session) -> Counter[Queue]:
    """How many live workers take each queue, by their latest heartbeats."""
    taken = _taken(session)
    return Counter({queue: taken[queue] for queue in Queue})


def is_attended(session: Session, queue: Queue) -> bool:
    """Whether a worker takes the queue, or is about to."""
    taken = _taken(session)
    return bool(taken[queue] or (queue is Queue.HOSTED and taken[TRYING_SANDBOX]))


def is_trying_a_sandbox(session: Session) -> bool:
    return bool(_taken(session)[TRYING_SANDBOX])


def _taken(session: Session) -> Counter[str]:
    lists = session.connection().scalars(_TAKEN)
    return Counter(name for names in lists for name in (names or "").split(","))
