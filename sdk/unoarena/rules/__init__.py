"""The rules of UNO: no I/O, and nothing but the standard library."""

from unoarena.rules._actions import Action, ActionKind
from unoarena.rules._cards import Card, Color
from unoarena.rules._events import Event, EventKind
from unoarena.rules._game import Game, IllegalActionError
from unoarena.rules._lookup import VARIANTS, get_variant
from unoarena.rules._rounds import Scoring
from unoarena.rules._variant import Variant
from unoarena.rules._view import View

__all__ = [
    "VARIANTS",
    "Action",
    "ActionKind",
    "Card",
    "Color",
    "Event",
    "EventKind",
    "Game",
    "IllegalActionError",
    "Scoring",
    "Variant",
    "View",
    "get_variant",
]
