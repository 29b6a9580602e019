"""Which queues the running workers take their tasks from."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena_server.runtime import processes
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.models import Process

_TAKEN = select(Process.queues).where(Process.role == "worker", processes.is_alive())


def workers(session: Session) -> Counter[Queue]:
    """How many live workers take each queue, by their latest heartbeats."""
    taken = [(names or "").split(",") for names in session.connection().scalars(_TAKEN)]
    return Counter({queue: sum(queue in names for names in taken) for queue in Queue})
