"""A bot's side of its games: one instance for each, fed from the arbiter's batches."""

import logging
import traceback
from collections import deque
from typing import Any, Final

from unoarena._bot import Bot, decides_in_batches, legal_action, observes
from unoarena._core.programs.faults import NoAnswerError
from unoarena._core.programs.program import Program, program_of
from unoarena._core.wire import variant_of
from unoarena.rules import Action, IllegalActionError, Variant, View
from unoarena.rules._codes import EVENT_BYTES
from unoarena.rules._view import Perspective
from unoarena.v1 import play_pb2 as pb

log: Final = logging.getLogger("unoarena")

_MAX_DETAIL: Final = 4000
_MOST_LOGGED_STRIKES: Final = 20


class Answers:
    """Finished answers. One thread adds them while another takes them."""

    def __init__(self) -> None:
        self.chosen: deque[tuple[int, int]] = deque()
        self.failures: deque[pb.Failure] = deque()

    def take(self) -> pb.PlayRequest | None:
        chosen = [self.chosen.popleft() for _ in range(len(self.chosen))]
        # Few enough tracebacks to stay within a message's size.
        failures = [self.failures.popleft() for _ in range(min(len(self.failures), 40))]
        if not chosen and not failures:
            return None
        return pb.PlayRequest(
            decision_ids=[pair[0] for pair in chosen],
            choices=[pair[1] for pair in chosen],
            failures=failures,
        )


class _Seat:
    def __init__(self, game_id: str, perspective: Perspective) -> None:
        self.game_id = game_id
        self.perspective = perspective
        self.bot: Bot | None = None
        self.observed = 0

    def hear(self, events: bytes, before: int) -> int:
        """Keep the events that are new, and return how many there now are."""
        packed = self.perspective.packed
        known = len(packed) - EVENT_BYTES * before
        packed.extend(events[known:] if known else events)
        return before + len(events) // EVENT_BYTES


class BotDriver:
    """It outlives any one stream, so a game goes on with the same instance after a reconnect."""

    def __init__(self, bot: type[Bot]) -> None:
        self._class = bot
        self._observes = observes(bot)
        self._batches = decides_in_batches(bot)
        self._program = program_of(bot)
        self._variants: dict[str, Variant] = {}
        self._seats: dict[int, _Seat] = {}
        self._strikes = 0
        self._errors_shown: set[str] = set()

    def open_games(self) -> list[int]:
        return list(self._seats)

    def handle(self, batch: pb.PlayResponse, answers: Answers) -> None:
        for catalogue in batch.catalogues:
            self._variants[catalogue.key] = variant_of(catalogue)
        for start in batch.starts:
            if start.game not in self._seats:
                variant = self._variants[start.variant]
                seats = len(start.bots)
                perspective = Perspective(variant, start.seat, seats, start.scoring, start.target)
                self._seats[start.game] = _Seat(start.id, perspective)
        for strike in batch.strikes:
            self._report(strike)
        if self._program is not None:
            self._ask_program(self._program, batch, answers)
        elif self._batches:
            self._decide_together(batch, answers)
        else:
            self._decide_in_turn(batch, answers)
        for end in batch.ends:
            self._end(end)

    def _prepare(self, seat: _Seat, decision: pb.Decision) -> tuple[Bot, View]:
        heard = seat.hear(decision.events, decision.events_before)
        perspective = seat.perspective
        choices = perspective.catalogue.choices(decision.legal_actions)
        return self._caught_up(seat, heard), View(perspective, decision, choices, heard)

    def _caught_up(self, seat: _Seat, heard: int) -> Bot:
        bot = seat.bot
        if bot is None:
            bot = seat.bot = self._class()
        if self._observes:
            for event in seat.perspective.events(seat.observed, heard):
                seat.observed += 1
                bot.observe(event)
        return bot

    def _decide_in_turn(self, batch: pb.PlayResponse, answers: Answers) -> None:
        for decision in batch.decisions:
            try:
                bot, view = self._prepare(self._seats[decision.game], decision)
                answers.chosen.append((decision.id, _index(view, bot.decide(view))))
            except (Exception, SystemExit) as error:
                self._fail(decision.id, error, answers)

    def _decide_together(self, batch: pb.PlayResponse, answers: Answers) -> None:
        asked: list[tuple[int, Bot, View]] = []
        for decision in batch.decisions:
            try:
                bot, view = self._prepare(self._seats[decision.game], decision)
                asked.append((decision.id, bot, view))
            except (Exception, SystemExit) as error:
                self._fail(decision.id, error, answers)
        if not asked:
            return
        try:
            actions = list(self._class.decide_batch([a[1] for a in asked], [a[2] for a in asked]))
            if len(actions) != len(asked):
                raise ValueError(f"decide_batch gave {len(actions)} actions for {len(asked)} views")
        except (Exception, SystemExit) as error:
            for number, _, _ in asked:
                self._fail(number, error, answers)
            return
        for (number, _, view), action in zip(asked, actions, strict=True):
            try:
                answers.chosen.append((number, _index(view, action)))
            except IllegalActionError as error:
                self._fail(number, error, answers)

    def _ask_program(self, program: Program, batch: pb.PlayResponse, answers: Answers) -> None:
        decisions = list(batch.decisions)
        asked = [self._prepare(self._seats[decision.game], decision) for decision in decisions]
        bots: list[Any] = [bot for bot, _ in asked]
        views = [view for _, view in asked]
        for answer, decision, view in zip(program.ask(bots, views), decisions, views, strict=True):
            if isinstance(answer, Action):
                answers.chosen.append((decision.id, view._choices.ids.index(answer.id)))
            else:
                illegal = not isinstance(answer, NoAnswerError) or answer.reason == "illegal"
                detail = str(answer)[-_MAX_DETAIL:]
                failure = pb.Failure(decision_id=decision.id, detail=detail, illegal=illegal)
                answers.failures.append(failure)

    def _end(self, end: pb.GameEnd) -> None:
        seat = self._seats.pop(end.game, None)
        if seat is not None and self._observes and not end.void:
            try:
                self._caught_up(seat, seat.hear(end.events, end.events_before))
            except (Exception, SystemExit) as error:
                self._describe(error)

    def _fail(self, number: int, error: BaseException, answers: Answers) -> None:
        illegal = isinstance(error, IllegalActionError)
        detail = self._describe(error)
        answers.failures.append(pb.Failure(decision_id=number, detail=detail, illegal=illegal))

    def _describe(self, error: BaseException) -> str:
        """The traceback, which is also logged the first time that its line fails."""
        lines = traceback.format_exception(error)
        detail = "".join(lines)[-_MAX_DETAIL:].encode(errors="replace").decode()
        place = "".join(lines[:-1])
        if place not in self._errors_shown:
            self._errors_shown.add(place)
            log.error("%s", detail.rstrip())
        return detail

    def _report(self, strike: pb.StrikeNotice) -> None:
        self._strikes += 1
        if self._strikes <= _MOST_LOGGED_STRIKES:
            seat = self._seats.get(strike.game)
            log.warning("Strike in game %s: %s", seat.game_id if seat else "?", strike.message)
        elif self._strikes % 1000 == _MOST_LOGGED_STRIKES + 1:
            log.warning("%d strikes so far. `unoarena bot show` lists the latest.", self._strikes)


def _index(view: View, answer: object) -> int:
    legal = view._choices.actions
    for index, action in enumerate(legal):
        if action is answer:
            return index
    return legal.index(legal_action(view, answer))
