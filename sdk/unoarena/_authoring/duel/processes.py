"""Spreads a duel's games over processes, and hands back their outcomes in order."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from types import ModuleType

from unoarena._authoring import modules
from unoarena._authoring.duel.entrants import Lineup
from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.referee import Outcome, Referee
from unoarena._authoring.loading import set_up
from unoarena.errors import UnoArenaError

_SECONDS_A_TASK = 0.1
# Games side by side thin out at a task's end, so theirs are longer.
_SECONDS_SIDE_BY_SIDE = 0.5
# Bounds what is held in memory while one slow game keeps the others from being counted.
_MOST_TASKS_AHEAD = 200
_SAFE_PATH = "PYTHONSAFEPATH"
_CHILD_VARIABLES = {
    # A child starts with the working folder on its path, where an author's `random.py` would hide
    # Python's.
    _SAFE_PATH: __name__,
    # Sets of strings then have the order that they have under the command.
    "PYTHONHASHSEED": "0",
}

_starting = threading.Lock()


def in_this_process(referee: Referee, numbers: range) -> Generator[Outcome, None, None]:
    try:
        yield from play_here(referee, numbers)
    finally:
        for program in referee.programs.values():
            program.stop()


def play_here(referee: Referee, numbers: range) -> Generator[Outcome, None, None]:
    """Programs are left running, for another duel."""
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
    with closing(Pool(jobs)) as pool:
        yield from pool.play(referee, specs)


class Pool:
    """Processes that play one duel after another. Each must be played to its end."""

    def __init__(self, jobs: int) -> None:
        self._jobs = jobs
        self._workers: list[_Worker] = []

    def play(self, referee: Referee, specs: Sequence[str]) -> Iterator[Outcome]:
        plan = referee.plan
        while len(self._workers) < min(self._jobs, -(-plan.games // len(referee.block_of(1)))):
            with _starting, _ignoring_interrupts(), _with_child_variables(), _without_main():
                self._workers.append(_Worker(_Pace(referee)))
        for worker in self._workers:
            worker.next_duel = plan, specs
        return _gather(referee, self._workers)

    def close(self) -> None:
        for worker in self._workers:
            worker.process.kill()
        for worker in self._workers:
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
    def __init__(self, pace: _Pace) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs,))
        self.process.start()
        theirs.close()
        self.task = range(0)
        self.pace = pace
        self.next_duel: tuple[Plan, Sequence[str]] | None = None
        """It goes with the next task."""

    def give(self, task: range) -> None:
        self.task = self.pace.start(task)
        # If the process has died, `collect` says why.
        with suppress(OSError):
            self.pipe.send((self.next_duel, task))
        self.next_duel = None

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
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def _with_child_variables() -> Iterator[None]:
    added = {name: value for name, value in _CHILD_VARIABLES.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


@contextmanager
def _without_main() -> Iterator[None]:
    """A child would run the user's script again, and with it the call that started the child."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Unless the user has set it. It would keep a bot's own scripts from their neighbours.
    if os.environ.get(_SAFE_PATH) == __name__:
        del os.environ[_SAFE_PATH]
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # There is a process for each core already.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    lineup = Lineup()
    with suppress(EOFError, ConnectionError):
        try:
            while True:
                duel, task = pipe.recv()
                if duel:
                    referee = _take_up(lineup, *duel)
                pipe.send(referee.play(task))
        except UnoArenaError as error:
            pipe.send(error)


def _take_up(lineup: Lineup, plan: Plan, specs: Sequence[str]) -> Referee:
    modules.use(None)
    referee = Referee(plan, [entrant.bot for entrant in lineup.load(specs)])
    for bot in referee.bots:
        set_up(bot)
    return referee


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
