"""What the heartbeats say about the database's clock, which may step.

A process that beats after a step, or after a silence, counts as newly started. So whatever the
clock would condemn can wait for `has_run_for`.
"""

from datetime import timedelta

from sqlalchemy import ColumnElement, select

from unoarena_server.store.clock import database_time
from unoarena_server.store.models import Process

SILENCE = timedelta(seconds=10)
"""A process that has not beaten for this long is taken for dead."""
AHEAD = timedelta(seconds=1)
"""A time from further in the future was written before the clock stepped back."""


def has_beaten_within(span: timedelta) -> ColumnElement[bool]:
    return Process.seen_at.between(database_time(-span), database_time(AHEAD))


def has_run_for(span: timedelta) -> ColumnElement[bool]:
    """Whether some process has been beating this long, with no silence or step of the clock."""
    witnesses = select(Process.id).where(
        has_beaten_within(SILENCE), Process.started_at < database_time(-span)
    )
    return witnesses.correlate(None).exists()
