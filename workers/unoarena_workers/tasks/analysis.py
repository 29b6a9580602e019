"""On the `ratings` queue: measuring games' luck, and analysing a version for its author."""

import time
from typing import Any

import psutil
from celery import shared_task

from unoarena._core.cores import usable_cores
from unoarena.errors import UnavailableError, UnoArenaError
from unoarena_server.analysis import measuring, reports
from unoarena_server.analysis.analyst import GaveUpError
from unoarena_server.runtime import queues
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.models import Bot, Version
from unoarena_workers.broker import Task
from unoarena_workers.tasks import holds
from unoarena_workers.tasks.base import ArenaTask
from unoarena_workers.worker import Worker

SLICE_SECONDS = 30.0
ANALYSIS_SECONDS = 900.0

_BATCH_SECONDS = 1.0
_GAMES_A_CORE = 100
_LOOK_AT_LOAD = 0.3


class _AnalysisTask(ArenaTask):
    def tournament(self, arguments: tuple[Any, ...]) -> None:
        return None


class _Hold:
    """Keeps `reconcile` from taking a long task for lost."""

    def __init__(self, worker: Worker, task: Task, subject: int) -> None:
        self._worker, self._job, self._renewed = worker, (task, subject), time.monotonic()

    def renew(self) -> None:
        if time.monotonic() - self._renewed > holds.patience(self._job[0]) / 3:
            self._renewed = time.monotonic()
            with self._worker.database.write(shared=True) as session:
                holds.hold(session, *self._job, holds.patience(self._job[0]))


@shared_task(name=Task.MEASURE_LUCK.value, base=_AnalysisTask, bind=True, rest=0.0, share=1.0)
def measure_luck(task: ArenaTask, lane: int) -> str:
    """For a slice of time: first the games that are waited for, and others on spare capacity."""
    worker, measured = task.worker, 0
    hold, until = _Hold(worker, Task.MEASURE_LUCK, lane), time.monotonic() + SLICE_SECONDS

    def give_up() -> bool:
        hold.renew()
        return worker.stopping.is_set() or not worker.slots.may_take or time.monotonic() > until

    while time.monotonic() < until - 2 * _BATCH_SECONDS:
        parts, needed, cores = _next_batch(worker, lane)
        if not parts:
            return f"{measured} games"
        logs = [game.log for part in parts for game in part.games]
        analyst = worker.analysts.needed if needed else worker.analysts.spare
        try:
            found = analyst.run("luck", logs, cores, _BATCH_SECONDS, give_up=give_up)
        except GaveUpError:
            break
        with worker.database.write() as session:
            count = measuring.store(session, parts, found)
        worker.metrics.luck_games.inc(count)
        measured += count
        for tournament in {part.match.tournament_id for part in parts if needed}:
            worker.broker.send(Task.ADVANCE_TOURNAMENT, tournament)
    return f"{measured} games, and more are left"


def _next_batch(worker: Worker, lane: int) -> tuple[list[measuring.Part], bool, int]:
    """With whether they are needed, and the cores to use."""
    cores = usable_cores()
    with worker.database.read() as session:
        lanes = max(lane, queues.workers(session)[Queue.RATINGS])
        parts = measuring.pick(session, lane, lanes, _GAMES_A_CORE * cores, needed=True)
        if parts or worker.settings.measure_luck != "all":
            return parts, True, cores
        playing = measuring.bots_are_playing(session)
    if playing and not (cores := min(cores, _idle_cores())):
        return [], False, 0
    with worker.database.read() as session:
        return (
            measuring.pick(session, lane, lanes, _GAMES_A_CORE * cores, needed=False),
            False,
            cores,
        )


def _idle_cores() -> int:
    before = psutil.cpu_times().idle
    time.sleep(_LOOK_AT_LOAD)
    return int((psutil.cpu_times().idle - before) / _LOOK_AT_LOAD)


@shared_task(name=Task.ANALYSE_VERSION.value, base=_AnalysisTask, bind=True, rest=0.0, share=1.0)
def analyse_version(task: ArenaTask, version: int) -> str:
    worker, database = task.worker, task.worker.database
    with database.write() as session:
        if not reports.take(session, version):
            return "there was nothing to do"
    with database.read() as session:
        row = session.get_one(Version, version)
        name = f"{session.get_one(Bot, row.bot_id).name}@{row.number}"
        logs = reports.logs_of(session, version)
    hold, until = _Hold(worker, Task.ANALYSE_VERSION, version), time.monotonic() + ANALYSIS_SECONDS

    def give_up() -> bool:
        hold.renew()
        return worker.stopping.is_set() or time.monotonic() > until

    def note(stage: str, done: int, total: int) -> None:
        with database.write(shared=True) as session:
            reports.note_progress(session, version, stage, done, total)

    report, problem = None, ""
    try:
        report = worker.analysts.reports.run(
            "analyse", logs, name, give_up=give_up, on_progress=note
        )
    except GaveUpError:
        worker.analysts.reports.close()
        if worker.stopping.is_set():
            return "left to another worker, since this one is stopping"
        problem = "The arena was too busy to finish it. Ask again later."
    except UnavailableError:
        raise
    except UnoArenaError:
        problem = "Its games could not be read. Their logs may have been pruned."
    with database.write() as session:
        reports.finish(session, version, report, problem)
    return problem or "analysed"
