"""What a local bot would have done in a seat of a finished game."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from unoarena._authoring.seat import FAULTS, Fault, Seat, bot_seeds, describe, seed_process
from unoarena._bot import Bot
from unoarena._core.game_log import GameLog
from unoarena.rules import EventKind, Game


@dataclass(frozen=True)
class Choice:
    position: str
    played: str | None
    """None for a fault in observing the end of the game."""
    answer: str | None
    fault: Fault | None = None


def rerun(
    log: GameLog,
    seat: int,
    bot: type[Bot],
    on_error: Callable[[BaseException], None] | None = None,
) -> Iterator[Choice]:
    """The game goes on as it was logged, whatever the bot answers.

    The bot is seeded as in a duel, so one that played there makes the same choices again.
    """
    seeds = bot_seeds(log.seed, log.id, len(log.bots))
    seed_process(seeds[-1])
    game = log._deal()
    sitting = Seat(bot, game, seat, seeds[seat])
    for played in _steps(log, game):
        if not game.over and game.seat != seat:
            continue
        view = None if game.over else game.view(seat)
        try:
            if view is None:
                sitting.finish()
            else:
                yield Choice(describe(view), played, sitting.decide().name)
        except FAULTS as error:
            yield Choice("", played, None, Fault.from_error(error, view))
            if on_error:
                on_error(error)


def _steps(log: GameLog, game: Game) -> Iterator[str | None]:
    """Move `game` along the log, and yield what was done at each decision before it is done.

    Unlike `GameLog.replay`, this stops at a decision that ended in a forfeit, which is the one
    that its author most wants to see.
    """
    actions = (action for _, action in log.replay() if action)
    events = log.events
    while not game.over:
        event = events[len(game._table.events)]
        if event.kind is EventKind.LEAVE and event.seat is not None:
            if event.seat == game.seat:
                yield "nothing, and forfeited"
            game.leave(event.seat)
        else:
            action = next(actions)
            yield action.name
            game.apply(action)
    yield None
