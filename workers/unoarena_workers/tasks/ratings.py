"""The `ratings` queue: what is worked out from results, and can take long."""

from collections.abc import Collection
from typing import Any

from celery import shared_task

from unoarena_server.ratings import refit
from unoarena_server.tournaments.lifecycle import legs, lookup, standings
from unoarena_server.tournaments.lifecycle.legs import Next
from unoarena_workers.broker import Task
from unoarena_workers.tasks.base import ArenaTask
from unoarena_workers.worker import Worker

_WAIT_FOR_OTHER_FITS = 0.5
_PUT_OFF = "put off, since this worker is busy with other fits"


class _PoolTask(ArenaTask):
    def tournament(self, arguments: tuple[Any, ...]) -> None:
        return None


@shared_task(name=Task.REFRESH_STANDINGS.value, base=ArenaTask, bind=True, rest=0.5)
def refresh_standings(task: ArenaTask, tournament: int) -> None:
    standings.refresh(task.worker.database, tournament)


@shared_task(name=Task.REFIT_POOL.value, base=_PoolTask, bind=True, rest=1.5, share=0.02)
def refit_pool(task: ArenaTask, pool: int) -> str:
    return "fitted" if _fit(task.worker, [pool], settled=False) else _PUT_OFF


@shared_task(name=Task.RATE_TOURNAMENT.value, base=ArenaTask, bind=True, rest=0.0, share=1.0)
def rate_tournament(task: ArenaTask, tournament: int) -> str:
    """Fit the pools of a tournament whose games are over, and then finish it."""
    worker = task.worker
    with worker.database.read() as session:
        pools = lookup.pools_of(session, tournament)
    if not _fit(worker, pools, settled=True):
        return _PUT_OFF
    if legs.advance(worker.database, tournament, rated=True) is Next.ADVANCE:
        worker.broker.send(Task.ADVANCE_TOURNAMENT, tournament)
    return "fitted"


def _fit(worker: Worker, pools: Collection[int], *, settled: bool) -> bool:
    if not worker.fitting.acquire(timeout=_WAIT_FOR_OTHER_FITS):
        return False
    try:
        refit.refit(worker.database, pools, settled=settled)
    finally:
        worker.fitting.release()
    return True
