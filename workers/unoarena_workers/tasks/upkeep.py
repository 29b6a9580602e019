"""The `upkeep` queue: starting tournaments, moving them on, and sending what is overdue."""

import logging

from celery import shared_task

from unoarena_server.accounts import tokens
from unoarena_server.ratings import refit
from unoarena_server.runtime import processes, queues
from unoarena_server.runtime.fleet import Fleet
from unoarena_server.runtime.settings import Queue
from unoarena_server.similarity import examinations
from unoarena_server.store import former_names
from unoarena_server.store.clock import database_now
from unoarena_server.tournaments.lifecycle import due, legs, no_shows, sittings, starts
from unoarena_server.tournaments.lifecycle.legs import Next
from unoarena_workers.broker import Task
from unoarena_workers.matches import dispatch, leases
from unoarena_workers.tasks import backlog, holds
from unoarena_workers.tasks.base import ArenaTask
from unoarena_workers.tasks.similarity import send_examinations

log = logging.getLogger(__name__)

# Less than the time between two runs of `reconcile`, so that each may send it.
_UNTIL_NEXT = 0.3


@shared_task(name=Task.RECONCILE.value, base=ArenaTask, bind=True, max_retries=0)
def reconcile(task: ArenaTask) -> str:
    """Send whatever SQL shows to be overdue. Losing any other task therefore costs only time."""
    database, broker = task.worker.database, task.worker.broker
    with database.read() as session:
        workers = queues.workers(session)
        expired, unheard_of = leases.any_expired(session), dispatch.any_unheard_of(session)
    if expired:
        with database.write() as session:
            if count := leases.requeue_expired(session):
                log.warning("%d leases ran out. Their matches are queued again.", count)
    if unheard_of:
        with database.read() as session:
            own_queues = Fleet.live(session).own_queues
        taken = [q for q in (Queue.PLAY, Queue.HOSTED) if workers[q]]
        behind = any(map(broker.backlog, [*taken, *own_queues]))
        with database.write(shared=True) as session:
            dispatch.forget_lost(session, queues_are_behind=behind)
    with database.read() as session:
        subjects = {
            Task.START_TOURNAMENT: due.to_start(session),
            Task.ADVANCE_TOURNAMENT: due.to_advance(session),
            Task.SETTLE_NO_SHOWS: due.to_attend(session),
            Task.REFRESH_STANDINGS: due.with_stale_standings(session),
            Task.REFIT_POOL: refit.stale_pools(session),
            Task.REWRITE_LOGS: [0] if due.has_logs_to_rewrite(session) else [],
            Task.TIDY: [0],
        }
        analyses = backlog.jobs(session, task.worker.settings, workers[Queue.RATINGS])
    if workers[Queue.HOSTED]:
        send_examinations(database, broker)
    jobs = [(name, each) for name in subjects if workers[name.queue] for each in subjects[name]]
    return f"sent {holds.send_unless_held(database, broker, jobs + analyses)} tasks"


@shared_task(
    name=Task.START_TOURNAMENT.value, base=ArenaTask, bind=True, rest=_UNTIL_NEXT, pauses=True
)
def start_tournament(task: ArenaTask, tournament: int) -> None:
    """Fix its entrants and seeds. For a series, add its next run and start that."""
    with task.worker.database.write() as session:
        started = starts.start_if_due(session, tournament, database_now(session))
    if started:
        task.worker.broker.send(Task.ADVANCE_TOURNAMENT, started)


@shared_task(
    name=Task.ADVANCE_TOURNAMENT.value,
    base=ArenaTask,
    bind=True,
    rest=_UNTIL_NEXT,
    share=0.1,
    pauses=True,
)
def advance_tournament(task: ArenaTask, tournament: int) -> str:
    """Pair its next leg if the last is over, and send the matches that can start."""
    worker = task.worker
    step = legs.advance(worker.database, tournament)
    if step is Next.RATE:
        holds.send_unless_held(worker.database, worker.broker, [(Task.RATE_TOURNAMENT, tournament)])
        return "its games are over"
    bundles = dispatch.make_bundles(worker.database, worker.arbiters, tournament)
    for queue, matches in bundles:
        worker.broker.send(Task.PLAY_MATCHES, matches, queue=queue)
    if step is Next.ADVANCE:
        worker.broker.send(Task.ADVANCE_TOURNAMENT, tournament)
    return f"sent {sum(len(matches) for _, matches in bundles)} matches"


@shared_task(
    name=Task.SETTLE_NO_SHOWS.value,
    base=ArenaTask,
    bind=True,
    rest=_UNTIL_NEXT,
    share=0.2,
    pauses=True,
)
def settle_no_shows(task: ArenaTask, tournament: int) -> str:
    """Count its bots' absence, and give the walkovers of those that are out of time."""
    games, more = no_shows.settle(task.worker.database, tournament)
    task.worker.metrics.walkovers.inc(games)
    if more:
        task.worker.broker.send(Task.SETTLE_NO_SHOWS, tournament)
    elif games:
        task.worker.broker.send(Task.ADVANCE_TOURNAMENT, tournament)
    return f"{games} walkovers"


@shared_task(name=Task.TIDY.value, base=ArenaTask, bind=True, rest=20.0)
def tidy(task: ArenaTask) -> None:
    """Forget dead processes, and the tokens, holds, examinations and sittings that have run out."""
    with task.worker.database.write() as session:
        processes.forget_old(session)
        tokens.forget_expired(session)
        holds.forget_lapsed(session)
        sittings.close_unstarted(session)
        examinations.forget_old(session, database_now(session))


@shared_task(name=Task.REWRITE_LOGS.value, base=ArenaTask, bind=True, rest=_UNTIL_NEXT, share=1.0)
def rewrite_logs(task: ArenaTask) -> str:
    """Put the new names of renamed and removed accounts into stored logs."""
    return "more are left" if former_names.rewrite_logs(task.worker.database) else "done"
