"""Actions, and the ids by which the engine and the contract know them."""

import threading
from dataclasses import dataclass
from enum import StrEnum
from typing import Final
from weakref import WeakValueDictionary

from unoarena.rules._cards import COLORS, Card, Color

MAX_SEATS: Final = 10

DRAW: Final = 0
PASS: Final = 1
CHALLENGE: Final = 2
ACCEPT: Final = 3
CALL_UNO: Final = 4
STAY_SILENT: Final = 5
CATCH: Final = 6
LET_GO: Final = 7
FIRST_COLOR: Final = 8
FIRST_TARGET: Final = 12
FIRST_PLAY: Final = 64


class ActionKind(StrEnum):
    """The first word of an action's name."""

    DRAW = "draw"
    PASS = "pass"
    CHALLENGE = "challenge"
    ACCEPT = "accept"
    CALL_UNO = "call-uno"
    STAY_SILENT = "stay-silent"
    CATCH = "catch"
    LET_GO = "let-go"
    COLOR = "color"
    TARGET = "target"
    PLAY = "play"
    OTHER = "other"
    """An action of an arena that is newer than this SDK."""


@dataclass(frozen=True, slots=True, weakref_slot=True, eq=False, repr=False)
class Action:
    """An answer to a decision. `str()` gives its name, such as `play red-5`."""

    id: int
    kind: ActionKind
    name: str
    card: Card | None = None
    color: Color | None = None
    target: int | None = None

    def __hash__(self) -> int:
        # Not by address, so that a set of these has the same order in every process.
        return self.id

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Action {self.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        return make_action, (self.id, self.card)


_ACTIONS: WeakValueDictionary[tuple[int, Card | None], Action] = WeakValueDictionary()
_LOCK = threading.Lock()


def make_action(action_id: int, card: Card | None, /) -> Action:
    """The one object for an action; `card` is given for a play."""
    with _LOCK:
        return _ACTIONS.setdefault((action_id, card), _new_action(action_id, card))


def _new_action(action_id: int, card: Card | None) -> Action:
    if card is not None:
        return Action(action_id, ActionKind.PLAY, f"play {card}", card=card)
    if action_id < FIRST_COLOR:
        kind = list(ActionKind)[action_id]
        return Action(action_id, kind, kind.value)
    if action_id < FIRST_TARGET:
        color = COLORS[action_id - FIRST_COLOR]
        return Action(action_id, ActionKind.COLOR, f"color {color}", color=color)
    target = action_id - FIRST_TARGET
    if target < MAX_SEATS:
        return Action(action_id, ActionKind.TARGET, f"target {target}", target=target)
    return Action(action_id, ActionKind.OTHER, f"other {action_id}")
