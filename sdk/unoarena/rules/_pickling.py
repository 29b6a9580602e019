"""Tables and views as plain data, so that a pickle is small and suits either build."""

import copyreg
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from unoarena.rules import _codes, _turns
from unoarena.rules._effects import Flip
from unoarena.rules._table import NOT_ASKING, Rulebook, Step, Table
from unoarena.rules._variant import Variant
from unoarena.rules._view import Perspective, View


def _every_step(rules: Rulebook) -> list[Step]:
    steps = [NOT_ASKING, _turns.TURN, _turns.AFTER_DRAWING, _turns.UNO_CALL, _turns.CATCH]
    steps += [step for program in rules.steps + rules.opening for step in program]
    flips = [step for step in steps if isinstance(step, Flip)]
    items = [item for flip in flips for item in [*flip.by_color, flip.naming]]
    return steps + [step for item in items for step in item]


def table_state(table: Table) -> dict[str, Any]:
    # A compiled object has no `__dict__`.
    found = {name: getattr(table, name) for name in dir(table) if not name.startswith("_")}
    state = {name: value for name, value in found.items() if not callable(value)}
    del state["rules"], state["catalogue"]
    number = _every_step(table.rules).index
    steps = [number(step) for step in table.steps]
    return state | {"steps": steps, "asking": number(table.asking), "choices": table.choices.ids}


def restore_table(rules: Rulebook, state: dict[str, Any]) -> Table:
    table = Table(rules, state["seats"], state["seed"], state["scoring"], state["target"])
    steps = _every_step(rules)
    objects = {
        "steps": [steps[number] for number in state["steps"]],
        "asking": steps[state["asking"]],
        "choices": rules.catalogue.choices(state["choices"]),
    }
    for name, value in (state | objects).items():
        setattr(table, name, value)
    return table


class _Position(NamedTuple):
    hand: Sequence[int]
    top: int
    color: int
    direction: int
    hand_sizes: Sequence[int]
    scores: Sequence[int]
    draw_pile_size: int
    penalty: int
    time_allowed: float


def _reduce_view(view: View) -> tuple[Callable[..., View], tuple[Any, ...]]:
    """Only what the seat may know: a local view is backed by the game's own events."""
    seen, heard = view._perspective, view._heard
    values = [getattr(view._position, name) for name in _Position._fields]
    position = [list(value) if hasattr(value, "__len__") else value for value in values]
    events = _codes.pack(seen.codes(heard)[:heard]) if heard > 0 else b""
    settings = (seen.seat, seen.seats, seen.scoring, seen.target)
    return _restore_view, (seen.variant, settings, position, view._choices.ids, events, heard)


def _restore_view(
    variant: Variant,
    settings: tuple[int, int, str, int],
    position: list[Any],
    legal: bytes,
    events: bytes,
    heard: int,
) -> View:
    perspective = Perspective(variant, *settings)
    perspective.packed += events
    return View(perspective, _Position(*position), perspective.catalogue.choices(legal), heard)


copyreg.pickle(View, _reduce_view)
