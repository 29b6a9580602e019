"""Takes a bot through the course, on the arena's clock, and keeps what it finds."""

import heapq
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import NamedTuple, Protocol

from unoarena._authoring.check import course
from unoarena._authoring.check.course import Exercise
from unoarena._authoring.seat import (
    FAULTS,
    MAX_STRIKES,
    Fault,
    Seat,
    bot_seeds,
    describe,
    seed_process,
)
from unoarena._authoring.watchdog import on_the_clock
from unoarena._bot import Bot
from unoarena._core.programs.faults import ProgramError
from unoarena._core.programs.program import program_of
from unoarena.errors import UnoArenaError
from unoarena.rules import Action, Game, Variant

_MOST_LAPS = 20
_SECONDS_A_VARIANT = 2.0
_SLOWEST_KEPT = 3
_MOVE_TIMES_IN_BANK = 10
_LEAVES_AT_MOVE = 8


class CandidateGoneError(UnoArenaError):
    """The bot can no longer be asked, so the check cannot go on."""


class Candidate(Protocol):
    """The bot under test, one game at a time. It raises whatever would be a strike."""

    def start(self, game: Game, seat: int) -> None: ...
    def decide(self, time_allowed: float) -> Action: ...
    def struck(self, fault: Fault, forfeit: bool) -> None: ...
    def finish(self, time_allowed: float) -> None: ...


class LocalCandidate:
    def __init__(self, bot: type[Bot]) -> None:
        self._bot = bot
        self._program = program_of(bot)

    def start(self, game: Game, seat: int) -> None:
        seeds = bot_seeds(game.seed, "", game.seats)
        seed_process(seeds[-1])
        self._seat = Seat(self._bot, game, seat, seeds[seat])

    def decide(self, time_allowed: float) -> Action:
        if self._program is None:
            return on_the_clock(time_allowed, partial(self._seat.decide, time_allowed))
        self._program.move_time = time_allowed
        try:
            return self._seat.decide(time_allowed)
        except ProgramError as error:
            raise CandidateGoneError(str(error)) from None

    def struck(self, fault: Fault, forfeit: bool) -> None:
        """A Bot has no way to be told."""

    def finish(self, time_allowed: float) -> None:
        on_the_clock(time_allowed, self._seat.finish)


class Timing(NamedTuple):
    seconds: float
    where: str
    position: str


@dataclass
class Problem:
    fault: Fault
    where: str
    """Of the first time that it happened."""
    count: int = 1


@dataclass
class Findings:
    games: Counter[str] = field(default_factory=Counter)
    """By variant."""
    decisions: dict[str, Counter[str]] = field(default_factory=dict)
    """By variant and kind."""
    problems: dict[tuple[str, str], Problem] = field(default_factory=dict)
    slowest: list[Timing] = field(default_factory=list)
    seconds: float = 0.0
    played: bool = False
    """Whether it ever played a card that it did not have to."""
    warnings: list[str] = field(default_factory=list)
    stopped: str | None = None
    """Why the course was not finished."""

    @property
    def count(self) -> int:
        return sum(kinds.total() for kinds in self.decisions.values())

    @property
    def passed(self) -> bool:
        return not self.problems and self.stopped is None


class Examiner:
    def __init__(self, candidate: Candidate, move_time: float, mean_time: float) -> None:
        self.findings = Findings()
        self.on_error: Callable[[BaseException], None] | None = None
        self.on_game: Callable[[Variant], None] | None = None
        self._candidate = candidate
        self._move_time = move_time
        self._mean_time = mean_time
        self._bank = _MOVE_TIMES_IN_BANK * move_time
        self._late = 0

    def examine(self, variants: list[Variant]) -> Findings:
        try:
            for variant in variants:
                self._examine(variant)
        except CandidateGoneError as error:
            self.findings.stopped = str(error)
        return self.findings

    def _examine(self, variant: Variant) -> None:
        met = self.findings.decisions.setdefault(variant.name, Counter())
        deadline = time.monotonic() + _SECONDS_A_VARIANT
        for number, exercise in enumerate(course.whole_games(variant)):
            laps = number // course.LAP
            if laps == _MOST_LAPS or (laps and time.monotonic() > deadline):
                break
            self._play(exercise)
        for kind, exercise in course.one_of_each_kind(variant).items():
            if kind not in met:
                self._play(exercise)

    def _play(self, exercise: Exercise) -> None:
        game, seat, rng = exercise.game, exercise.seat, Random(exercise.game.seed)
        self._candidate.start(game, seat)
        moves = strikes = 0
        while not game.over:
            moves += 1
            if exercise.leaver is not None and moves == _LEAVES_AT_MOVE:
                game.leave(exercise.leaver)
            elif game.seat != seat:
                game.apply(course.spar(game, rng))
            elif action := self._ask(game, strikes):
                self.findings.played |= bool(action.card and not game.legal_actions()[-1].card)
                game.apply(action)
            else:
                strikes += 1
                if strikes == MAX_STRIKES:
                    game.leave(seat)
                else:
                    game.apply(game.legal_actions()[-1])
        try:
            self._candidate.finish(self._move_time)
        except FAULTS as error:
            self._note(error, game, "the end")
        self.findings.games[game.variant.name] += 1
        if self.on_game:
            self.on_game(game.variant)

    def _ask(self, game: Game, strikes: int) -> Action | None:
        findings, kind = self.findings, course.kind_of_decision(game)
        findings.decisions[game.variant.name][kind] += 1
        action = failure = None
        start = time.perf_counter()
        try:
            action = self._candidate.decide(self._move_time)
        except FAULTS as error:
            failure = error
        self._time(time.perf_counter() - start, game, kind)
        if failure:
            self._candidate.struck(self._note(failure, game, kind), strikes + 1 == MAX_STRIKES)
        if self._late == MAX_STRIKES:
            raise CandidateGoneError(f"The check stopped after {MAX_STRIKES} late answers.")
        if self._bank < 0:
            raise CandidateGoneError(
                f"The bot ran out of time: a match allows {self._mean_time * 1000:g} ms a decision "
                f"on average, and it takes {findings.seconds / findings.count * 1000:,.0f} ms."
            )
        return action

    def _time(self, seconds: float, game: Game, kind: str) -> None:
        findings = self.findings
        findings.seconds += seconds
        self._bank += self._mean_time - min(seconds, self._move_time)
        if len(findings.slowest) < _SLOWEST_KEPT or seconds > findings.slowest[-1].seconds:
            timing = Timing(seconds, _where(game, kind), describe(game.view(game.seat)))
            findings.slowest = heapq.nlargest(_SLOWEST_KEPT, [*findings.slowest, timing])

    def _note(self, error: BaseException, game: Game, kind: str) -> Fault:
        if isinstance(error, CandidateGoneError):
            raise error
        fault = Fault.from_error(error, None if game.over else game.view(game.seat))
        self._late += fault.reason == "late"
        if known := self.findings.problems.get(fault.signature):
            known.count += 1
        else:
            self.findings.problems[fault.signature] = Problem(fault, _where(game, kind))
            if self.on_error:
                self.on_error(error)
        return fault


def _where(game: Game, kind: str) -> str:
    return f"{game.variant}, {game.seats} seats, {kind}"
