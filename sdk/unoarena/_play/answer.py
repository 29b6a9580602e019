"""What puts the fixed positions to a bot inside a sandbox.

`python -P -m unoarena._play.answer PIPE FOLDER PROGRAM PLAN VARIANT...`, where PROGRAM is as for
`hosted` or is empty, and PLAN is JSON: a number for the bot's luck, the seats, scoring and target.
"""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from unoarena._authoring.loading import playing
from unoarena._authoring.seat import FAULTS, Seat
from unoarena._bot import Bot
from unoarena._core.programs.faults import ProgramError
from unoarena._core.similarity.positions import NO_ANSWER, bot_seed, positions
from unoarena._play.hosted import load
from unoarena.rules import Game, get_variant

# What a bot is told. No clock runs on one answer, only on all of them together.
_TIME_ALLOWED = 0.1


def main(pipe: str, folder: str, program: str, plan: str, *definitions: str) -> None:
    subject, *table = json.loads(plan)
    variants = [get_variant(each) for each in definitions]
    bot = load(Path(folder), program)
    with playing(bot):
        # One at a time, so that a bot which runs out of time keeps the answers that it gave.
        for answer in answers(bot, positions(variants, *table), subject):
            os.write(int(pipe), bytes([answer]))
    # A thread that the bot left running would keep the process until its time ran out.
    os._exit(0)


def answers(bot: type[Bot], games: Iterable[Game], subject: int) -> Iterator[int]:
    """Each comes from a new instance that has observed the game so far."""
    for number, game in enumerate(games):
        seat = Seat(bot, game, game.seat, bot_seed(number, subject))
        try:
            answer = game.legal_actions().index(seat.decide(_TIME_ALLOWED))
        except ProgramError:
            raise
        except FAULTS:
            answer = NO_ANSWER
        yield min(answer, NO_ANSWER)


if __name__ == "__main__":
    main(*sys.argv[1:])
