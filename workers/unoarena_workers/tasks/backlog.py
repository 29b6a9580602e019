"""The analysis that waits to be done."""

from sqlalchemy.orm import Session

from unoarena_server.analysis import measuring, reports
from unoarena_server.analysis.analyst import can_analyse
from unoarena_server.runtime.settings import Settings
from unoarena_workers.broker import Task
from unoarena_workers.tasks.holds import Job


def jobs(session: Session, settings: Settings, workers: int) -> list[Job]:
    """At most one of each kind for each worker."""
    if not can_analyse():
        return []
    unmeasured = measuring.any_unmeasured(session, needed=settings.measure_luck != "all")
    lanes = [(Task.MEASURE_LUCK, lane + 1) for lane in range(workers if unmeasured else 0)]
    return lanes + [(Task.ANALYSE_VERSION, each) for each in reports.waiting(session, workers)]
