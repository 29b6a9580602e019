"""A bot at a local game's table, and what can go wrong with its answers."""

import bdb
import hashlib
import random
import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, Self, cast
from weakref import WeakKeyDictionary

from unoarena._authoring.loading import is_house_bot, use_modules_of
from unoarena._authoring.watchdog import Overtime
from unoarena._bot import Bot, decides_in_batches, legal_action, observes
from unoarena._core.programs.faults import NoAnswerError, ProgramError
from unoarena._core.programs.program import program_of
from unoarena.rules import Action, Game, IllegalActionError, View
from unoarena.rules._game import DEFAULT_MOVE_TIME
from unoarena.rules._view import Snapshot, view_of

MAX_STRIKES: Final = 3
FAULTS: Final = (Exception, SystemExit, Overtime)
"""What a bot may raise and have the game go on."""

_SDK_FOLDER: Final = str(Path(__file__).parents[1])
_traits = WeakKeyDictionary[type[Bot], tuple[bool, bool]]()


class Seat:
    """One instance of a bot in one game. Whatever the bot raises passes through."""

    __slots__ = (
        *("_heard", "_imports", "_passing", "_perspective", "_seed", "_simple", "_table"),
        *("_place", "batches", "instance", "kind"),
    )

    def __init__(self, kind: type[Bot], game: Game, seat: int, seed: int) -> None:
        if (traits := _traits.get(kind)) is None:
            authored = not is_house_bot(kind) and not program_of(kind)
            traits = _traits[kind] = decides_in_batches(kind), authored
        self.kind = kind
        self.batches = traits[0]
        self._imports = traits[1]
        """Whether it is an author's Python, for which it matters whose modules are in."""
        self._place = game, seat
        self._table = game._table
        self._perspective = game._perspective(seat)
        self._seed = seed
        self._heard = 0
        self._passing: View | None = None
        self.instance: Bot | None = None
        self._simple: Bot | None = None
        """The instance, once it is known to need nothing but `decide`."""

    def __reduce__(self) -> tuple[object, ...]:
        """A copy sits at the copy of its game, which has a table of its own."""
        state = {"instance": self.instance, "_heard": self._heard}
        return Seat, (self.kind, *self._place, self._seed), (None, state)

    def catch_up(self) -> Bot:
        """The instance, after it has observed every event so far."""
        if self._imports:
            use_modules_of(self.kind)
        bot = self.instance
        if bot is None:
            # Seeded before `__init__`, which may use `rng` and need not call its parent's.
            bot = self.kind.__new__(self.kind)
            bot._seed = self._seed
            self.kind.__init__(bot)
            self.instance = bot
        if observes(self.kind):
            for event in self._perspective.events(self._heard, len(self._table.events)):
                self._heard += 1
                bot.observe(event)
        elif not self.batches:
            self._simple = bot
        return bot

    def view(self, time_allowed: float = DEFAULT_MOVE_TIME) -> View:
        return view_of(self._table, self._perspective, time_allowed)

    def passing_view(self, time_allowed: float) -> View:
        """Quicker than `view`, but it holds only until the next move."""
        view, table = self._passing, self._table
        if view is None:
            view = self._passing = self.view(time_allowed)
        else:
            cast(Snapshot, view._position).follow(table)
            view._choices, view._heard = table.choices, len(table.events)
        return view

    def decide(self, time_allowed: float = DEFAULT_MOVE_TIME) -> Action:
        """The bot's answer, which is legal."""
        table = self._table
        view = view_of(table, self._perspective, time_allowed)
        bot = self._simple
        if bot is None:
            bot = self.catch_up()
            if self.batches:
                return legal_action(view, ask_batch([bot], [view])[0], "decide_batch")
        elif self._imports:
            use_modules_of(self.kind)
        action = bot.decide(view)
        return action if action in table.choices.actions else legal_action(view, action)

    def finish(self) -> None:
        """Let the bot observe how the game ended."""
        if observes(self.kind):
            self.catch_up()


def ask_batch(bots: Sequence[Bot], views: Sequence[View]) -> list[Action]:
    """An answer, not yet checked, for each view."""
    answers = list(type(bots[0]).decide_batch(bots, views))
    if len(answers) != len(views):
        raise IllegalActionError(
            f"decide_batch() gave {len(answers)} actions for {len(views)} views."
        )
    return answers


def bot_seeds(game_seed: str, game_id: str, seats: int) -> list[int]:
    """A seed for each seat, and one for the process. A log holds all that they are made from."""
    data = hashlib.shake_128(f"bots {game_seed} {game_id}".encode()).digest(4 * seats + 4)
    return [int.from_bytes(data[i : i + 4], "big") for i in range(0, len(data), 4)]


def seed_process(seed: int) -> None:
    """Make a game repeat even if its bots use the shared generators in place of `self.rng`."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)


@dataclass
class ReportedError(Exception):
    """A bot in another process says that its code failed."""

    reason: str
    detail: str
    place: str


@dataclass(frozen=True)
class Fault:
    """Why an answer earned a strike."""

    reason: str
    """`exception`, `illegal` or `late`."""
    message: str
    position: str = ""
    traceback: str = ""
    place: str = ""
    """The file and line of the bot that it came from."""

    @classmethod
    def from_error(cls, error: BaseException, view: View | None) -> Self:
        if isinstance(error, bdb.BdbQuit):
            raise KeyboardInterrupt from None
        if isinstance(error, ProgramError):
            raise error
        position = describe(view) if view else ""
        if isinstance(error, NoAnswerError):
            return cls(error.reason, error.message, position, place=error.kind)
        if isinstance(error, ReportedError):
            return cls(error.reason, error.detail, position, place=error.place)
        report = traceback.TracebackException.from_exception(error)
        own = [frame for frame in report.stack if not frame.filename.startswith(_SDK_FOLDER)]
        if isinstance(error, IllegalActionError) and not own:
            return cls("illegal", str(error), position)
        if own:
            del report.stack[: report.stack.index(own[0])]
        place = f"{own[-1].filename}:{own[-1].lineno}" if own else ""
        if isinstance(error, Overtime):
            stack = "".join(traceback.format_list(own))
            stack = stack and f"It was stopped here:\n{stack}".rstrip()
            return cls("late", str(error), position, stack, place)
        message = traceback.format_exception_only(error)[-1].strip()
        return cls("exception", message, position, "".join(report.format()).rstrip(), place)

    @property
    def signature(self) -> tuple[str, str]:
        """The same for faults that one mistake is likely to cause."""
        return self.reason, self.place or self.message.partition(" ")[0]

    def __str__(self) -> str:
        told = self.message in self.traceback
        body = self.traceback if told else f"{self.message}\n{self.traceback}"
        return f"{body.rstrip()}\n{self.position}".rstrip()


def describe(view: View) -> str:
    color = f" ({view.color})" if view.top.is_wild and view.color else ""
    hand = " ".join(map(str, view.hand))
    legal = ", ".join(map(str, view.legal_actions))
    return f"Top: {view.top}{color}. Hand: {hand}. Legal: {legal}."
