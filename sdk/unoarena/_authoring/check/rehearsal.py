"""Loads and plays an upload's files in a process that has only what a sandbox would.

It is run as `python -P -m` this module, with the folder, a file for its verdict, and the modules
that the arena lacks.
"""

import errno
import json
import os
import re
import sys
import time
from enum import StrEnum, auto
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from unoarena._authoring.check.course import spar
from unoarena._authoring.loading import SeveralBotsError, load_bot, modules_of, playing
from unoarena._authoring.seat import FAULTS, Fault, Seat
from unoarena._bot import Bot
from unoarena.errors import UnoArenaError
from unoarena.rules import VARIANTS, Game

_READ_ONLY = "Read-only file system"
_GAMES, _SECONDS = 30, 2.0


class Cause(StrEnum):
    """Of a failure, where there is advice to give."""

    READ_ONLY = auto()
    NO_FILE = auto()
    NO_MODULE = auto()
    OTHER = auto()


def _refuse_writing(folder: Path, event: str, details: tuple[Any, ...]) -> None:
    """A hosted bot's own folder is read-only."""
    opens = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if (opens or event == "os.mkdir") and not isinstance(details[0], int):
        path = Path(os.fsdecode(details[0]))
        if path.resolve().is_relative_to(folder) and not path.is_dir():
            raise OSError(errno.EROFS, _READ_ONLY, str(path))


def _rehearse(folder: Path, lacking: list[str]) -> tuple[str | None, Cause]:
    # None in this table makes an import fail, as it would where the module is not installed.
    sys.modules.update(dict.fromkeys(lacking))  # type: ignore[arg-type]
    sys.dont_write_bytecode = True
    sys.addaudithook(partial(_refuse_writing, folder))
    try:
        bot = load_bot(str(folder)).bot
        with playing(bot):
            return _play(bot) if modules_of(bot) else (None, Cause.OTHER)
    except SeveralBotsError as error:
        return error.keep_one, Cause.OTHER
    except UnoArenaError as error:
        return str(error), _cause_of(error.__cause__)


def _play(bot: type[Bot]) -> tuple[str | None, Cause]:
    """A bot may import or open things only as it plays. Its other faults are the examiner's."""
    deadline, rng = time.monotonic() + _SECONDS, Random(0)
    for number in range(_GAMES):
        game = Game(VARIANTS[number % len(VARIANTS)], 2, seed=number)
        seat = Seat(bot, game, 0, number)
        try:
            while not game.over and time.monotonic() < deadline:
                game.apply(seat.decide() if game.seat == 0 else spar(game, rng))
            seat.finish()
        except FAULTS as error:
            if (cause := _cause_of(error)) is not Cause.OTHER:
                fault = Fault.from_error(error, None)
                return f"It fails as it plays: {fault.message} ({Path(fault.place).name})", cause
    return None, Cause.OTHER


def _cause_of(error: BaseException | None) -> Cause:
    match error:
        case OSError(errno=errno.EROFS):
            return Cause.READ_ONLY
        case FileNotFoundError():
            return Cause.NO_FILE
        case ModuleNotFoundError():
            return Cause.NO_MODULE
    return Cause.OTHER


if __name__ == "__main__":
    problem, cause = _rehearse(Path(sys.argv[1]), sys.argv[3:])
    halted = r"import of (\S+) halted; None in sys.modules"
    problem = problem and re.sub(halted, r"no module \1", problem)
    Path(sys.argv[2]).write_text(json.dumps([problem, cause]))
