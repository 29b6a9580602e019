"""The bots that play inside an environment, in a form that can be copied and pickled."""

import copy
import io
import pickle
from collections.abc import Sequence
from random import Random
from typing import Any, Self

from unoarena import Bot, Game
from unoarena._authoring import modules
from unoarena._authoring.loading import load_bot, set_up
from unoarena._authoring.seat import Seat
from unoarena._core.programs.program import program_of
from unoarena.errors import InvalidInputError


class Opponents:
    """They sit in the last seats of `game`."""

    def __init__(self, given: Sequence[str | type[Bot]], game: Game) -> None:
        if isinstance(given, str | type) or not all(
            isinstance(bot, str) or (isinstance(bot, type) and issubclass(bot, Bot))
            for bot in given
        ):
            raise InvalidInputError('`opponents` is a list of names or Bot classes: ["random"].')
        if len(given) >= game.seats:
            raise InvalidInputError(
                f"{len(given)} opponents leave none of the {game.seats} seats to an agent. "
                "Add a seat."
            )
        self.game = game
        self._given = list(given)
        self._bots = _load(given)
        self._seats: dict[int, Seat] = {}

    def sit(self, game: Game, rng: Random) -> None:
        self.game = game
        self._seats = {
            seat: Seat(bot, game, seat, rng.getrandbits(32))
            for seat, bot in enumerate(self._bots, game.seats - len(self._bots))
        }

    def play(self) -> None:
        """Until an agent is to decide, or the game is over."""
        with modules.using(None):
            while self.game.seat in self._seats:
                self.game.apply(self._seats[self.game.seat].decide())
            if self.game.over:
                for seat in self._seats.values():
                    seat.finish()

    def close(self) -> None:
        for program in filter(None, map(program_of, self._bots)):
            program.stop()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        new = object.__new__(type(self))
        vars(new).update(copy.deepcopy(vars(self), memo))
        new._reseat_programs()
        return new

    def __getstate__(self) -> tuple[list[str | type[Bot]], bytes]:
        """A class from a bot's file has no name to be imported by, so its file is loaded again."""
        bots, data = self._bots, io.BytesIO()

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: object) -> int | None:
                return bots.index(value) if isinstance(value, type) and value in bots else None

        Pickler(data).dump((self.game, self._seats))
        return self._given, data.getvalue()

    def __setstate__(self, state: tuple[list[str | type[Bot]], bytes]) -> None:
        self._given, data = state
        self._bots = bots = _load(self._given)

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, place: int) -> type[Bot]:
                return bots[place]

        self.game, self._seats = Unpickler(io.BytesIO(data)).load()
        self._reseat_programs()

    def _reseat_programs(self) -> None:
        """A program's memory cannot be copied, so it is told the game again from its start."""
        for seat in self._seats.values():
            if program_of(seat.kind):
                seat.instance = None


def _load(given: Sequence[str | type[Bot]]) -> list[type[Bot]]:
    bots = [load_bot(bot).bot if isinstance(bot, str) else bot for bot in given]
    for bot in dict.fromkeys(bots):
        set_up(bot)
    return bots
