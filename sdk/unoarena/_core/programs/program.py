"""A program as a bot: starting it, asking it, and what is made of all that it can do wrong."""

import itertools
import math
import os
import signal
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Final, Self

from unoarena._bot import Bot
from unoarena._core.programs import faults, lines
from unoarena._core.programs.config import ProgramConfig
from unoarena._core.programs.faults import NoAnswerError, ProgramError
from unoarena._core.programs.languages import flush_advice, silence_advice
from unoarena._core.programs.process import Process, locate
from unoarena.rules import Action, Game, View

START_SECONDS: Final = 30.0
"""For the first answer, outside a sandbox. Inside, the arena keeps all the clocks."""
HANG_SECONDS: Final = 10.0
"""For any later answer, where no clock runs."""
MOST_RESTARTS: Final = 10
"""After this many, it is given up unless it answers a hundred decisions for each."""

_ANSWERS_A_RESTART: Final = 100
_LINES_A_PART: Final = 64
_SUSPECT_AFTER: Final = 2.0
# An answer that is merely late should come back, so that its time can be reported.
_GRACE_SECONDS: Final = 1.0
_SECONDS_TO_EXIT: Final = 1.0


class ProgramBot(Bot):
    """A program's seat in one game. `as_bot` makes a subclass for each program."""

    program: ClassVar["Program"]
    head = ""
    game = told = run = 0
    """Its number in the lines, and how many of its events which run of the program has had."""

    @classmethod
    def setup(cls) -> None:
        cls.program.start()

    @classmethod
    def decide_batch(cls, bots: Sequence[Self], views: Sequence[View]) -> Sequence[Action]:
        actions = []
        for answer in list(cls.program.ask(bots, views)):
            if not isinstance(answer, Action):
                raise answer
            actions.append(answer)
        return actions

    def __del__(self) -> None:
        # However its game ended: played out, forfeited, called off or dropped by an environment.
        if self.run and self.run == self.program.runs:
            self.program.ended.append(self.game)


def as_bot(name: str, program: "Program") -> type[ProgramBot]:
    return type(name, (ProgramBot,), {"program": program})


def program_of(bot: type[Bot]) -> "Program | None":
    return bot.program if issubclass(bot, ProgramBot) else None


class Program:
    """One process plays all its games. It is started again after a fault that it cannot outlive."""

    def __init__(self, config: ProgramConfig, folder: Path, name: str | None) -> None:
        """`folder` holds it as it was built. Without a `name`, it is an upload in a sandbox."""
        self.move_time: float | None = None
        """A clock for each answer, from the one before it."""
        self.outlives_hangs = False
        """Whether it is started again after a hang even where no clock runs here."""
        self.ended: list[int] = []
        self.runs = 0
        self._config = config
        self._folder = folder
        self._name = name
        self._confined = name is None
        self._process: Process | None = None
        self._games = itertools.count(1)
        self._answers = self._answers_before_run = self._restarts = 0

    def start(self) -> Process:
        """Off the clock, it is asked one decision of a game that goes no further."""
        if self._process is None:
            self.runs += 1
            self.ended, self._answers_before_run = [], self._answers
            process = self._launch()
            try:
                self._greet(process)
            except BaseException:
                process.stop()
                raise
            self._process = process
        return self._process

    def stop(self, patience: float = _SECONDS_TO_EXIT) -> None:
        if self._process:
            self._process.stop(patience)
            self._process = None

    def ask(
        self, seats: Sequence[ProgramBot], views: Sequence[View]
    ) -> Iterator[Action | Exception]:
        """An action, or the cause of a strike, for each view, as soon as it is known."""
        done = 0
        while done < len(views):
            process = self.start()
            try:
                count, fault = yield from self._exchange(process, seats[done:], views[done:])
            except BaseException:
                # Its remaining answers would be taken for those of the next lines.
                self.stop(0)
                raise
            done += count
            self._answers += count
            if fault:
                done += 1
                self._restart(fault)
                yield fault

    def _exchange(
        self, process: Process, seats: Sequence[ProgramBot], views: Sequence[View]
    ) -> Generator[Action | Exception, None, tuple[int, NoAnswerError | None]]:
        """Return how many were answered, and what was wrong with the next."""
        if process.has_output and (unasked := process.receive(0)):
            return 0, faults.surplus(unasked[0])
        # In parts, so that it works on the first while the rest are written.
        for at in range(0, len(views), _LINES_A_PART):
            process.send(
                self._lines(seats[at : at + _LINES_A_PART], views[at : at + _LINES_A_PART])
            )
        allowed = self.move_time or math.inf
        patience = allowed + _GRACE_SECONDS
        if not self.move_time and not self._confined:
            patience = max(HANG_SECONDS, 2 * views[0].time_allowed)
        count, indices = 0, lines.INDICES
        while count < len(views):
            began = time.perf_counter()
            received = process.receive(patience)
            if not received:
                if received is not None:
                    return count, self._hang(self.move_time or patience)
                answers = self._answers - self._answers_before_run + count + 1
                return count, self._exit(process, f"after {answers:,} answer{'s' * (answers > 1)}")
            taken = time.perf_counter() - began
            if count + len(received) > len(views):
                stray = [x for x in received if lines.read_answer(x[:99], views[count]) is None]
                return count, faults.stray(stray[0]) if stray else faults.surplus(received[-1])
            for line in received:
                actions, index = views[count]._choices.actions, indices.get(line, 256)
                answer: Action | Exception | None
                if index < len(actions):
                    answer = actions[index]
                elif (answer := lines.read_answer(line[:99], views[count])) is None:
                    return count, faults.stray(line)
                if taken > allowed:
                    late = f"The decision took {taken * 1000:,.0f} ms of {allowed * 1000:,.0f} ms."
                    answer, taken = NoAnswerError("late", late), 0
                count += 1
                yield answer
        return count, None

    def _lines(self, seats: Sequence[ProgramBot], views: Sequence[View]) -> list[str]:
        ended, self.ended = self.ended, []
        tail, include, run = f'"ended":{ended}', self._config.include, self.runs
        variant, texts = None, []
        for seat, view in zip(seats, views, strict=True):
            if seat.run != run:
                self._seat(seat, view)
            if view._perspective.variant is not variant:
                variant = view._perspective.variant
                encoder = lines.encoder_for(variant)
            if include:
                tail = encoder.optional_fields(view, include) + tail
            texts.append(encoder.line(seat.head, view, seat.told, tail))
            seat.told, tail = view._heard, '"ended":[]'
        return texts

    def _seat(self, seat: ProgramBot, view: View) -> None:
        """A new run of the program gets each game from its start."""
        seat.run, seat.told = self.runs, 0
        if not seat.head:
            seat.game = next(self._games)
            seed = int.from_bytes(os.urandom(4)) if seat._seed is None else seat._seed
            seat.head = lines.head(seat.game, seed % 2**31, view)

    def _launch(self) -> Process:
        word, *arguments = self._config.run
        file = locate(word, self._folder)
        if file is None:
            where = "is not there after the build" if "/" in word else "is not installed"
            raise self._error(f"The program's command, {word}, {where}. Check `run` in bot.toml.")
        try:
            return Process([file, *arguments], self._folder, confined=self._confined)
        except OSError as error:
            raise self._error(faults.cannot_run(word, error)) from None

    def _greet(self, process: Process) -> None:
        game, seat = Game("wilderness", 2, seed=0), ProgramBot()
        seat._seed, view = 0, game.view(game.seat)
        process.send(line := self._lines([seat], [view]))
        seat.run, self.ended = 0, [seat.game]
        received = process.receive(math.inf if self._confined else _SUSPECT_AFTER)
        if received == []:
            received = self._wait_for_start(process, line)
        if received is None:
            fault = self._exit(process, "before its first answer")
        elif stray := [x for x in received if lines.read_answer(x[:99], view) is None]:
            fault = faults.stray(stray[0])
        elif len(received) > 1:
            fault = faults.surplus(received[1])
        else:
            return
        raise self._error(fault.message)

    def _wait_for_start(self, process: Process, line: list[str]) -> list[bytes] | None:
        """A second copy, whose input is closed, tells a missing flush from a slow start."""
        advice, deadline = flush_advice(self._config.language), time.monotonic() + START_SECONDS
        copy, began = self._launch(), time.monotonic()
        try:
            copy.send(line)
            copy.close_input()
            while (received := process.receive(0.1)) == [] and time.monotonic() < deadline:
                if copy.has_output and (copy.receive(0) or copy.unfinished):
                    if (received := process.receive(1 + 2 * (time.monotonic() - began))) != []:
                        break
                    raise self._error(
                        "The program answers only once its input ends, so it most likely does not "
                        f"flush. {advice} Also read one line at a time, not the whole input."
                    )
        finally:
            copy.stop()
        if received == []:
            raise self._error(
                f"The program did not answer its first line within {START_SECONDS:.0f} s."
                + silence_advice(self._config.language)
            )
        return received

    def _hang(self, seconds: float) -> NoAnswerError:
        advice = silence_advice(self._config.language)
        message = f"The program gave no answer within {seconds:g} s.{advice}"
        if not self.move_time and not self.outlives_hangs:
            raise self._error(message)
        return NoAnswerError("late", message)

    def _error(self, message: str) -> ProgramError:
        return ProgramError(f"{self._name}: {message}" if self._name else message)

    def _exit(self, process: Process, when: str) -> NoAnswerError:
        status = process.stop(_SECONDS_TO_EXIT)
        if self._confined and status in (-signal.SIGKILL, -signal.SIGTERM):
            # The host may have sent it. The worker knows how to judge that, and a strike does not.
            os.kill(os.getpid(), signal.SIGKILL)
        return faults.exited(status, when, process.last_words())

    def _restart(self, fault: NoAnswerError) -> None:
        self.stop(0)
        self._restarts += 1
        if self._restarts >= max(MOST_RESTARTS, self._answers / _ANSWERS_A_RESTART):
            raise self._error(
                f"The program was started {self._restarts} times, and kept failing. {fault.message}"
            )
        self.start()
