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

from unoarena._authoring import modules
from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.referee import Outcome, Referee
from unoarena._authoring.loading import load_bots, set_up
from unoarena.errors import UnoArenaError

_SECONDS_A_TASK = 0.1
# Games side by side thin out at a task's end, so theirs are longer.
_SECONDS_SIDE_BY_SIDE = 0.5
# Bounds what is held in memory while one slow game keeps the others from being counted.
_MOST_TASKS_AHEAD = 200
_SAFE_PATH = "PYTHONSAFEPATH"


def in_this_process(referee: Referee, numbers: range) -> Generator[Outcome, None, None]:
    for bot in referee.bots:
        set_up(bot)
    number, pace = numbers.start, _Pace(referee)
    try:
        while number < numbers.stop:
            task = referee.block_of(number)
            if referee.batches and referee.plan.paired and not referee.in_blocks:
                task = pace.start(range(number, min(number + pace.games, numbers.stop)))
            outcomes = referee.play(task)
            pace.end()
            yield from (outcome for outcome in outcomes if outcome.number in numbers)
            number = task.stop
    finally:
        modules.use(None)
        for program in referee.programs.values():
            program.stop()


class _Pace:
    """How many games make a task of about the wanted length."""

    def __init__(self, referee: Referee) -> None:
        self.games = 1
        self._seconds = _SECONDS_SIDE_BY_SIDE if referee.batches else _SECONDS_A_TASK
        self._size, self._began = 0, 0.0

    def start(self, task: range) -> range:
        self._size, self._began = len(task), time.perf_counter()
        return task

    def end(self) -> None:
        rate = self._size / (time.perf_counter() - self._began)
        self.games = max(1, min(4 * self.games, int(rate * self._seconds)))


def in_other_processes(
    referee: Referee, specs: Sequence[str], jobs: int
) -> Generator[Outcome, None, None]:
    """Closing the generator ends the processes. Each loads the bots anew from `specs`."""
    plan, workers = referee.plan, list[_Worker]()
    try:
        for _ in range(min(jobs, -(-plan.games // len(referee.block_of(1))))):
            with _ignoring_interrupts(), _without_working_folder():
                workers.append(_Worker(plan, specs, _Pace(referee)))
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
                size = min(worker.pace.games, 1 + (stop - to_give) // (2 * len(workers)))
                task = range(to_give, to_give + size)
                worker.give(referee.block_of(to_give) if referee.in_blocks else task)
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
    def __init__(self, plan: Plan, specs: Sequence[str], pace: _Pace) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs, plan, specs))
        self.process.start()
        theirs.close()
        self.task = range(0)
        self.pace = pace

    def give(self, task: range) -> None:
        self.task = self.pace.start(task)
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
        self.pace.end()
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


@contextmanager
def _without_working_folder() -> Iterator[None]:
    """A child starts with that on its path, where an author's `random.py` would hide Python's."""
    os.environ.setdefault(_SAFE_PATH, __name__)
    try:
        yield
    finally:
        _forget_safe_path()


def _forget_safe_path() -> None:
    """Unless the user has set it. It would keep a bot's own scripts from their neighbours."""
    if os.environ.get(_SAFE_PATH) == __name__:
        del os.environ[_SAFE_PATH]


def _work(pipe: Connection, plan: Plan, specs: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _forget_safe_path()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # There is a process for each core already.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with suppress(EOFError, ConnectionError):
        try:
            referee = Referee(plan, [loaded.bot for loaded in load_bots(specs)])
            for bot in referee.bots:
                set_up(bot)
            while True:
                pipe.send(referee.play(pipe.recv()))
        except UnoArenaError as error:
            pipe.send(error)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
