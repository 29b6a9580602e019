"""The `play` and `hosted` queues: a bundle of matches, played for a slice of time."""

import time
from typing import Any

from celery import shared_task
from sqlalchemy import select

from unoarena_server.runtime.times import TIMES
from unoarena_server.store.models import Match
from unoarena_workers.broker import Task
from unoarena_workers.matches.bundle import Bundle
from unoarena_workers.tasks.base import ArenaTask
from unoarena_workers.worker import Worker

WIND_DOWN_SECONDS = 3.0
"""How long a task waits for the games in flight after its slice. Slower ones end in overtime."""

_COMMIT_EVERY = 0.2
_COMMIT_AT_LEAST_EVERY = 0.6


class _BundleTask(ArenaTask):
    def tournament(self, arguments: tuple[Any, ...]) -> int | None:
        with self.worker.database.read() as session:
            return session.scalar(select(Match.tournament_id).filter_by(id=arguments[0][0]))


@shared_task(name=Task.PLAY_MATCHES.value, base=_BundleTask, bind=True, pauses=True)
def play_matches(task: ArenaTask, matches: list[int]) -> str:
    """Lease those that are still queued, and play them. What is left is queued and sent again."""
    worker = task.worker
    if worker.stopping.is_set():
        return "left to another worker, since this one is stopping"
    bundle = Bundle(worker.database, worker.arbiters, worker.hosting, worker.metrics)
    try:
        with bundle.called_off_on_error(), worker.slots.play(bundle):
            first = bundle.start(matches)
            # A person's one game takes minutes, so all of it is played in overtime.
            if not bundle.is_sitting:
                _play_a_slice(worker, bundle)
    finally:
        worker.overtime.take(bundle)
    if first is None:
        return "none of them could be played here"
    # Matches that came to nothing wait for `reconcile`, or they would go round and round.
    if bundle.made_progress:
        worker.broker.send(Task.ADVANCE_TOURNAMENT, first.tournament)
    return f"{bundle.games} games of {first.tournament_name}"


def _play_a_slice(worker: Worker, bundle: Bundle) -> None:
    deal_until = time.monotonic() + (TIMES.hosted_slice if bundle.has_uploads else TIMES.slice)
    while bundle and not (worker.stopping.is_set() or worker.slots.must_make_way(bundle)):
        if (over := time.monotonic() - deal_until) > WIND_DOWN_SECONDS:
            return
        if over > 0:
            bundle.wind_down()
        # However many bundles play, the worker commits about as often.
        bundle.step(min(_COMMIT_EVERY * worker.slots.playing, _COMMIT_AT_LEAST_EVERY))
        if not worker.stopping.is_set():
            bundle.watch_sandboxes()
