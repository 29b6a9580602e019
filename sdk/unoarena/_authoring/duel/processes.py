"""Spreads a duel's games over processes, and hands back their outcomes in order."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait

from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.referee import Outcome, Referee
from unoarena._authoring.loading import load_bots, set_up, without_bot_folders
from unoarena.errors import UnoArenaError

_SECONDS_A_TASK = 0.1
# Bounds what is held in memory while one slow game keeps the others from being counted.
_MOST_TASKS_AHEAD = 200


def in_this_process(referee: Referee, numbers: range) -> Generator[Outcome, None, None]:
    for bot in referee.bots:
        set_up(bot)
    number = numbers.start
    while number < numbers.stop:
        block = referee.block_of(number)
        yield from (outcome for outcome in referee.play(block) if outcome.number in numbers)
        number = block.stop


def in_other_processes(
    referee: Referee, specs: Sequence[str], jobs: int
) -> Generator[Outcome, None, None]:
    """Closing the generator ends the processes. Each loads the bots anew from `specs`."""
    plan, workers = referee.plan, list[_Worker]()
    try:
        for _ in range(min(jobs, -(-plan.games // len(referee.block_of(1))))):
            with _ignoring_interrupts(), without_bot_folders():
                workers.append(_Worker(plan, specs))
        yield from _gather(referee, workers)
    finally:
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.process.join()
            worker.pipe.close()


def _gather(referee: Referee, workers: list["_Worker"]) -> Iterator[Outcome]:
    done: dict[int, list[Outcome]] = {}
    to_give = to_yield = 1
    stop = referee.plan.games + 1
    while to_yield < stop:
        for worker in workers:
            if not worker.task and to_give < stop and len(done) < _MOST_TASKS_AHEAD:
                size = min(worker.pace, 1 + (stop - to_give) // (2 * len(workers)))
                task = range(to_give, to_give + size)
                worker.give(referee.block_of(to_give) if referee.batches else task)
                to_give = worker.task.stop
        if to_yield in done:
            outcomes = done.pop(to_yield)
            to_yield += len(outcomes)
            yield from outcomes
            continue
        # The timeout is for Windows, where Ctrl-C may not end a wait.
        ready = wait([worker.pipe for worker in workers if worker.task], 0.5)
        for worker in workers:
            if worker.pipe in ready:
                outcomes = worker.collect()
                done[outcomes[0].number] = outcomes


class _Worker:
    def __init__(self, plan: Plan, specs: Sequence[str]) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs, plan, specs))
        self.process.start()
        theirs.close()
        self.task = range(0)
        self.pace = 1
        """How many games make a task of about the wanted length."""
        self._given_at = 0.0

    def give(self, task: range) -> None:
        self.task, self._given_at = task, time.perf_counter()
        # If the process has died, `collect` says why.
        with suppress(OSError):
            self.pipe.send(task)

    def collect(self) -> list[Outcome]:
        try:
            answer: list[Outcome] | UnoArenaError = self.pipe.recv()
        except (EOFError, OSError):
            self.process.join(5)
            raise UnoArenaError(
                f"A process died with status {self.process.exitcode} in games {self.task[0]} to "
                f"{self.task[-1]}: a bot crashed it, ended it or used up the memory. "
                "To play in one process, add --jobs 1."
            ) from None
        if isinstance(answer, UnoArenaError):
            raise answer
        rate = len(self.task) / (time.perf_counter() - self._given_at)
        self.pace = max(1, min(4 * self.pace, int(rate * _SECONDS_A_TASK)))
        self.task = range(0)
        return answer


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """A child inherits this, so Ctrl-C cannot make it print a traceback while it starts."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _work(pipe: Connection, plan: Plan, specs: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # There is a process for each core already.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with suppress(EOFError, ConnectionError):
        try:
            referee = Referee(plan, [loaded.bot for loaded in load_bots(specs)])
            for bot in referee.bots:
                set_up(bot)
        except UnoArenaError as error:
            pipe.recv()
            pipe.send(error)
            return
        while True:
            pipe.send(referee.play(pipe.recv()))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
