"""What a decision cost, judged on what its seat could see.

`champion` proposes another action, and the evaluator says what that would have gained. Neither
picks the best of the figures that are then reported, so their noise cancels and is not a loss.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Final

from unoarena._core.game_log import GameLog
from unoarena.analysis._evaluator import BY_STYLE, new_evaluator
from unoarena.analysis._habits import Habits
from unoarena.analysis._imagining import TABLES, UNKNOWN, Estimates, Sight, codes_seen_by, estimate
from unoarena.bots import Champion
from unoarena.logs import _check_seat
from unoarena.rules import Action, View, _actions
from unoarena.sim._positions import Hidden, load_view
from unoarena.sim._rules import flatten
from unoarena.sim._table import Table

MOST_DECISIONS: Final = 2000
"""Of one game, only the first so many are judged."""

_FOLLOWS_UP: Final = "tactician"
"""Whose style the seat is taken to play on in."""
_TO_CHOOSE: Final = 200
_TO_SCREEN: Final = 96
_TO_CONFIRM: Final = 800
_COSTLY: Final = 0.03
_MOST_CONFIRMED: Final = 12


@dataclass(frozen=True)
class Mistake:
    """A decision for which the judge knows a clearly better action."""

    move: int
    """How many events the game had before it."""
    seat: int
    played: str
    better: str
    cost: float
    """The chance of winning that it gave away."""


@dataclass(frozen=True)
class Doubt:
    """A decision in which the judge would have acted otherwise."""

    view: View
    played: Action
    proposed: Action
    cost: float
    """A rough estimate, without bias. It may be below 0."""


class Judge:
    """Of one seat in one game. `others` has, by seat, the habits shown in other games."""

    def __init__(self, log: GameLog, seat: int, others: Sequence[Habits] = ()) -> None:
        self._champion, self._others = Champion(), others
        self._flat, self._codes = flatten(log.variant), codes_seen_by(log, seat)
        bots = [_FOLLOWS_UP if at == seat else bot for at, bot in enumerate(log.bots)]
        self._evaluator = evaluator = new_evaluator(log.variant, bots)
        for other, habits in enumerate(others):
            for rates, habit in (
                (evaluator.challenges, "challenges"),
                (evaluator.catches, "catches"),
            ):
                rate = habits.rate(habit) if other != seat else None
                rates[other] = BY_STYLE if rate is None else rate

    def doubt(self, view: View, played: Action, seed: int) -> Doubt | None:
        """It uses that seed and the next."""
        legal = view.legal_actions
        if [action.id for action in legal] == [_actions.CHALLENGE, _actions.ACCEPT]:
            # The champion does not know how often this opponent bluffs.
            proposed = legal[self.compare(view, legal, _TO_CHOOSE, seed + 1).gains.argmax()]
        else:
            proposed = self._champion.decide(view)
        if proposed is played:
            return None
        cost = self.compare(view, [played, proposed], _TO_SCREEN, seed).gains[1]
        return Doubt(view, played, proposed, float(cost))

    def compare(self, view: View, actions: Sequence[Action], samples: int, seed: int) -> Estimates:
        tables, hidden = Table.zeros(TABLES), Hidden.zeros(2)
        load_view(self._flat, view, tables[0], hidden[0])
        bluffing = self._others[tables[0].actor].bluffing(tables[0].held) if self._others else None
        sight = Sight(self._flat.rules, tables, hidden, self._codes[: view._heard], view.seat)
        ids = [action.id for action in actions]
        chance = UNKNOWN if bluffing is None else bluffing
        return estimate(sight, self._evaluator, ids, samples, seed, chance)


def doubts(log: GameLog, judges: dict[int, Judge], number: int = 0) -> Iterator[Doubt]:
    """For the seats that have a judge. Each `number` gives other samples."""
    asked = 0
    for game, action in log.replay():
        if action and game.seat in judges and (asked := asked + 1) <= MOST_DECISIONS:
            seed = (number * MOST_DECISIONS + asked) << 32
            if found := judges[game.seat].doubt(game.view(game.seat), action, seed):
                yield found


def mistakes(log: GameLog, seat: int | None = None) -> tuple[Mistake, ...]:
    """The costliest decisions of a game, or of one seat, in order. The judge is only a bot."""
    if seat is not None:
        _check_seat(log, seat)
    judges = {at: Judge(log, at) for at in range(len(log.bots)) if seat in (None, at)}
    found = []
    for each in sorted(doubts(log, judges), key=lambda each: -each.cost)[:_MOST_CONFIRMED]:
        view, actions = each.view, [each.played, each.proposed]
        _, (_, cost), (_, error) = judges[view.seat].compare(view, actions, _TO_CONFIRM, seed=0)
        if cost >= max(_COSTLY, 3 * error):
            found.append(
                Mistake(view._heard, view.seat, each.played.name, each.proposed.name, float(cost))
            )
    return tuple(sorted(found, key=lambda mistake: mistake.move))
