"""Each seat's chance of winning."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Final

import numpy as np

from unoarena.errors import InvalidInputError
from unoarena.rules import Action, Game, IllegalActionError, View
from unoarena.sim._arguments import counted, seed_or_none, thread_count
from unoarena.sim._engine import NO_ACTION
from unoarena.sim._playouts import play_out
from unoarena.sim._policies import policy_numbers
from unoarena.sim._positions import Hidden, load_game, load_view
from unoarena.sim._records import Array
from unoarena.sim._rounds import ROUND
from unoarena.sim._rules import flatten
from unoarena.sim._table import Table

MAX_PLAYOUTS: Final = 10**9

# Playouts in one call of compiled code: worth a thread's while, and soon over after Ctrl-C.
_ROUNDS_A_TASK: Final = 2000
_GAMES_A_TASK: Final = 100
_TASKS_AHEAD: Final = 256


def win_chances(
    game: Game | View,
    playouts: int = 1000,
    *,
    policy: str | Sequence[str] = "heuristic",
    action: Action | str | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> tuple[float, ...]:
    """The share of `playouts` games from this position that each seat wins.

    From a `Game` the hands are known and the order of the draw pile is not. From the `View` of
    the seat that is to decide, each playout deals the hidden cards anew. `policy` is one of
    `POLICIES`, or one for each seat. With `action`, the seat to decide takes that first. The same
    `seed` gives the same answer, on any number of `threads`; the default is one for each core.
    """
    if not isinstance(game, Game | View):
        raise InvalidInputError(f"win_chances takes a Game or a View, not {type(game).__name__}.")
    playouts = counted(playouts, "playouts", MAX_PLAYOUTS)
    flat, tables, hidden = flatten(game.variant), Table.zeros(2), Hidden.zeros(2)
    position: Table = tables[0]
    if isinstance(game, Game):
        load_game(flat, game, position)
    else:
        load_view(flat, game, position, hidden[0])
    position.random = Random(seed_or_none(seed)).getrandbits(62)
    policies, opening = _policies(policy, position.seats), _opening(game, action)
    size = _ROUNDS_A_TASK if position.scoring == ROUND else _GAMES_A_TASK

    def task(start: int) -> Array:
        wins, stop = np.zeros(position.seats, np.int64), min(start + size, playouts)
        play_out(flat.rules, tables.copy(), hidden.copy(), opening, policies, start, stop, wins)
        return wins

    starts = range(0, playouts, size)
    threads = thread_count(threads)
    if len(starts) == 1 or threads == 1:
        wins = sum(map(task, starts))
    else:
        with ThreadPoolExecutor(threads) as pool:
            batches = (starts[i : i + _TASKS_AHEAD] for i in range(0, len(starts), _TASKS_AHEAD))
            wins = sum(sum(pool.map(task, batch)) for batch in batches)
    return tuple(np.divide(wins, playouts).tolist())


def _policies(policy: str | Sequence[str], seats: int) -> Array:
    names = list(policy) if isinstance(policy, list | tuple) else [policy] * seats
    if len(names) != seats:
        raise InvalidInputError(f"Give one policy, or one for each of the {seats} seats.")
    return policy_numbers(names)


def _opening(game: Game | View, action: Action | str | None) -> int:
    if action is None:
        return NO_ACTION
    legal = game.legal_actions() if isinstance(game, Game) else game.legal_actions
    by_name = {each.name: each.id for each in legal}
    text = " ".join(str(action).lower().split())
    if text not in by_name:
        raise IllegalActionError(
            f"Cannot {text[:80]!r}. The legal actions are: {', '.join(by_name) or 'none'}."
        )
    return by_name[text]
