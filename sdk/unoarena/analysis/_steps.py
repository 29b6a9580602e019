"""A logged game as the simulator follows it: a step for the deal, and then for each action."""

from collections.abc import Iterator
from typing import Final, NamedTuple

import numpy as np
from numba import int64, types, uint32

from unoarena._core.game_log import GameLog
from unoarena.rules import _codes
from unoarena.rules._table import NOBODY
from unoarena.sim._engine import NO_ACTION, apply
from unoarena.sim._jit import inline, jit, whole
from unoarena.sim._positions import load_game, seat_players
from unoarena.sim._records import Array
from unoarena.sim._rounds import start_round
from unoarena.sim._rules import Rules, flatten
from unoarena.sim._table import EVENTS_KEPT, Table

TABLES: Final = 3
"""The game's own, and two to try things on."""


class Steps(NamedTuple):
    actions: Array
    """NO_ACTION for the deal."""
    bounds: Array
    """Where each step's events start, and then where the last one's end."""
    codes: Array
    """The whole game's events."""


STEPS: Final = types.NamedTuple([int64[::1], int64[::1], uint32[::1]], Steps)  # type: ignore[no-untyped-call]
"""Its type, for a kernel's signature."""


def steps_of(log: GameLog) -> Iterator[tuple[Array, Steps]]:
    """Tables to start from, each with the steps that follow. An altered log raises LogError.

    The first stretch begins with the deal. Another begins after a seat has left, and after a step
    with more events than a table keeps.
    """
    codes, tables = np.array(log._codes, np.uint32), Table.zeros(TABLES)
    leavings = np.flatnonzero(codes & 0xFF == _codes.LEAVE).tolist()
    seat_players(tables[0], [True] * len(log.bots), log.scoring, log.target)
    tables[0].winner = NOBODY
    actions, bounds = [NO_ACTION], [int(np.argmax(codes & 0xFF == _codes.ROUND_START))]
    for game, action in log.replay():
        made = len(game._table.events)
        bounds.append(min(made, leavings[0]) if leavings else made)
        if action is None or bounds[-1] < made or made - bounds[-2] > EVENTS_KEPT:
            yield tables, Steps(np.array(actions, np.int64), np.array(bounds, np.int64), codes)
            if action is None:
                return
            tables, actions, bounds = Table.zeros(TABLES), [], [made]
            load_game(flatten(log.variant), game, tables[0])
            leavings = [index for index in leavings if index >= made]
        actions.append(action.id)


@inline
def is_too_long(steps: Steps, step: int) -> bool:
    return bool(steps.bounds[step + 1] - steps.bounds[step] > EVENTS_KEPT)


@inline
def turns_a_card(steps: Steps, step: int) -> bool:
    """Whether chance has a part in it. That never depends on which cards come."""
    for index in range(steps.bounds[step], steps.bounds[step + 1]):
        kind = steps.codes[index] & 0xFF
        if kind in (_codes.DEAL, _codes.DRAW, _codes.TAKE, _codes.FLIP):
            return True
    return False


@jit
def try_step(rules: Rules, table: Table, steps: Steps, step: int) -> None:
    """With whichever cards the table's own generator picks."""
    table.event_count = 0
    if steps.actions[step] == NO_ACTION:
        start_round(rules, table, whole(steps.codes[steps.bounds[step]]) >> 8 & 0xFF)
    apply(rules, table, steps.actions[step])


@jit
def take_step(rules: Rules, table: Table, steps: Steps, step: int) -> None:
    """With the cards that really came, unless it `is_too_long`."""
    table.foretold = 0 if is_too_long(steps, step) else steps.bounds[step + 1] - steps.bounds[step]
    for place in range(table.foretold):
        table.events[place] = steps.codes[steps.bounds[step] + place]
    try_step(rules, table, steps, step)
    table.foretold = 0
