"""Plays a duel's games in this process, and treats a bot's faults as the arena does."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, Final, NamedTuple, TypeVar, cast

from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.loading import is_house_bot
from unoarena._authoring.modules import using
from unoarena._authoring.seat import (
    FAULTS,
    MAX_STRIKES,
    Fault,
    Seat,
    ask_batch,
    bot_seeds,
    seed_process,
)
from unoarena._authoring.watchdog import on_the_clock
from unoarena._bot import Bot, decides_in_batches, legal_action
from unoarena._core.extras import needing
from unoarena._core.game_log import GameLog
from unoarena._core.programs.program import Program, program_of
from unoarena.rules import Action, Variant, _turns
from unoarena.rules._game import DEFAULT_MOVE_TIME
from unoarena.rules._table import NOBODY

SIDE_BY_SIDE: Final = 256
"""How many games are in flight when a bot decides in batches, as a program does."""

_T = TypeVar("_T")


class Strike(NamedTuple):
    entrant: int
    seat: int
    fault: Fault
    forfeits: bool


class Luck(NamedTuple):
    by_entrant: tuple[float, ...]
    seconds: float
    """What measuring it took."""
    playing_seconds: float


class Outcome(NamedTuple):
    number: int
    winner: int
    """An entrant."""
    strikes: list[Strike]
    record: object
    """What `Plan.record` made of the game."""
    luck: Luck | None = None


class Referee:
    def __init__(self, plan: Plan, bots: Sequence[type[Bot]]) -> None:
        self.plan = plan
        self.bots = bots
        self.batches = any(map(decides_in_batches, bots))
        self.programs = {bot: program for bot in bots if (program := program_of(bot))}
        for program in self.programs.values():
            program.move_time = plan.move_time
        # An author's Python may draw on the process's generators, which games side by side share.
        authors = [bot for bot in bots if bot not in self.programs and not is_house_bot(bot)]
        self.in_blocks = self.batches and bool(authors or not self.programs)
        self.on_error: Callable[[BaseException], None] | None = None
        self.on_deal: Callable[[Sequence[str], Variant], None] | None = None
        """Is told the names by seat."""
        self._measure = _luck_measure() if plan.luck else None

    def block_of(self, number: int) -> range:
        """The games that must be played together for this one to repeat exactly."""
        size = SIDE_BY_SIDE if self.in_blocks and self.plan.paired else 1
        first = number - (number - 1) % size
        return range(first, min(first + size, self.plan.games + 1))

    def play(self, numbers: range) -> list[Outcome]:
        began = time.perf_counter()
        outcomes = (self._play_side_by_side if self.batches else self._play_in_turn)(numbers)
        if self._measure:
            seconds = (time.perf_counter() - began) / len(outcomes)
            outcomes = [self._with_luck(each, seconds) for each in outcomes]
        return outcomes

    def _with_luck(self, outcome: Outcome, playing_seconds: float) -> Outcome:
        """Until now, its record is its log."""
        assert self._measure
        began, log = time.perf_counter(), cast(GameLog, outcome.record)
        by_name = dict(zip(log.bots, self._measure(log), strict=True))
        by_entrant = tuple(by_name[name] for name in self.plan.names)
        luck = Luck(by_entrant, time.perf_counter() - began, playing_seconds)
        return outcome._replace(record=self.plan.record and self.plan.record(log), luck=luck)

    def _play_in_turn(self, numbers: range) -> list[Outcome]:
        outcomes = []
        for number in numbers:
            game = _RunningGame(self, number)
            game.advance()
            outcomes.append(game.finish())
        return outcomes

    def _play_side_by_side(self, numbers: range) -> list[Outcome]:
        undealt: Iterator[int] = iter(numbers)
        running: list[_RunningGame] = []
        outcomes = []
        while running := running + self._deal(undealt, SIDE_BY_SIDE - len(running)):
            waiting, going_on = defaultdict(list), []
            for game in running:
                if seat := game.advance():
                    waiting[seat.kind].append(game)
                    going_on.append(game)
                else:
                    outcomes.append(game.finish())
            for kind, batch in waiting.items():
                if program := self.programs.get(kind):
                    self._ask(program, batch)
                else:
                    self._decide_together(batch)
            running = going_on
        return sorted(outcomes)

    def _deal(self, numbers: Iterator[int], count: int) -> list["_RunningGame"]:
        return [_RunningGame(self, number) for number in islice(numbers, count)]

    def _ask(self, program: Program, games: list["_RunningGame"]) -> None:
        seconds, apply = self.plan.move_time or DEFAULT_MOVE_TIME, _turns.apply
        seats = [game.deciding for game in games]
        bots: list[Any] = [seat.instance or seat.catch_up() for seat in seats]
        answers = program.ask(bots, [seat.passing_view(seconds) for seat in seats])
        for answer, game in zip(answers, games, strict=True):
            if isinstance(answer, Action):
                apply(game.table, answer.id)
            else:
                game.strike(answer)

    def _decide_together(self, games: list["_RunningGame"]) -> None:
        ready, bots = [], []
        for game in games:
            try:
                bots.append(self.timed(game.deciding.catch_up))
                ready.append(game)
            except FAULTS as error:
                game.strike(error)
        views = [game.deciding.view(self.plan.move_time or DEFAULT_MOVE_TIME) for game in ready]
        try:
            answers = self.timed(partial(ask_batch, bots, views)) if ready else []
        except FAULTS as error:
            for game in ready:
                game.strike(error)
            return
        for game, view, answer in zip(ready, views, answers, strict=True):
            try:
                action = legal_action(view, answer, "decide_batch")
            except FAULTS as error:
                game.strike(error)
            else:
                game.game.apply(action)

    def timed(self, call: Callable[[], _T]) -> _T:
        return call() if self.plan.move_time is None else on_the_clock(self.plan.move_time, call)


def _luck_measure() -> Callable[[GameLog], tuple[float, ...]]:
    # An author's own modules must not hide those that Numba imports.
    with using(None), needing("Measuring luck", "sim"):
        from unoarena import analysis

        analysis.prepare()
    return analysis.luck


class _RunningGame:
    def __init__(self, referee: Referee, number: int) -> None:
        self.referee = referee
        self.number = number
        self.game, self.entrants = referee.plan.deal(number)
        self.table = self.game._table
        seeds = bot_seeds(self.game.seed, str(number), len(self.entrants))
        if referee.in_blocks or not referee.programs:
            seed_process(seeds[-1])
        self.seats = [
            Seat(referee.bots[entrant], self.game, seat, seeds[seat])
            for seat, entrant in enumerate(self.entrants)
        ]
        self.strikes: list[Strike] = []
        if referee.on_deal:
            referee.on_deal(self._names(), self.game.variant)

    def _names(self) -> list[str]:
        return [self.referee.plan.names[entrant] for entrant in self.entrants]

    @property
    def deciding(self) -> Seat:
        return self.seats[self.table.seat]

    def advance(self) -> Seat | None:
        """Play until the game is over, or return the seat that decides in batches."""
        table, seats, apply = self.table, self.seats, _turns.apply
        move_time = self.referee.plan.move_time
        while table.winner == NOBODY:
            seat = seats[table.seat]
            if seat.batches:
                return seat
            try:
                if move_time is None:
                    action = seat.decide()
                else:
                    action = on_the_clock(move_time, partial(seat.decide, move_time))
            except FAULTS as error:
                self.strike(error)
            else:
                apply(table, action.id)
        return None

    def strike(self, error: BaseException) -> None:
        game = self.game
        if self._note(game.seat, error).forfeits:
            game.leave(game.seat)
        else:
            game.apply(game.legal_actions()[-1])

    def _note(self, seat: int, error: BaseException) -> Strike:
        over = self.game.over
        fault = Fault.from_error(error, None if over else self.seats[seat].view())
        if self.referee.on_error:
            self.referee.on_error(error)
        count = 1 + sum(strike.seat == seat for strike in self.strikes)
        strike = Strike(self.entrants[seat], seat, fault, count >= MAX_STRIKES and not over)
        self.strikes.append(strike)
        return strike

    def finish(self) -> Outcome:
        table, plan = self.table, self.referee.plan
        for number, seat in enumerate(self.seats):
            if table.present[number]:
                try:
                    self.referee.timed(seat.finish)
                except FAULTS as error:
                    self._note(number, error)
        record: object = None
        if plan.record or plan.luck:
            record = log = GameLog.from_game(self.game, self._names(), str(self.number))
            if plan.record and not plan.luck:
                record = plan.record(log)
        return Outcome(self.number, self.entrants[table.winner], self.strikes, record)
