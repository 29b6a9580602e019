"""Write, test and enter programs that play UNO."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from unoarena._bot import Bot
from unoarena._core.game_log import GameLog
from unoarena._core.variant_files import read_variant as _read_variant
from unoarena.errors import UnoArenaError
from unoarena.rules import (
    Action,
    ActionKind,
    Card,
    Color,
    Event,
    EventKind,
    Game,
    IllegalActionError,
    Scoring,
    Variant,
    View,
)
from unoarena.rules._lookup import read_files_with as _read_files_with

_read_files_with(_read_variant)

if TYPE_CHECKING:
    from unoarena._authoring.duel.function import duel
    from unoarena._authoring.duel.result import DuelComparison, DuelResult, DuelStanding
    from unoarena._client import Client

__all__ = [
    "Action",
    "ActionKind",
    "Bot",
    "Card",
    "Client",
    "Color",
    "DuelComparison",
    "DuelResult",
    "DuelStanding",
    "Event",
    "EventKind",
    "Game",
    "GameLog",
    "IllegalActionError",
    "Scoring",
    "UnoArenaError",
    "Variant",
    "View",
    "duel",
]

_DUEL = {
    "duel": "function",
    "DuelComparison": "result",
    "DuelResult": "result",
    "DuelStanding": "result",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        # Importing gRPC or the duel takes longer than all the rest, and most programs need neither.
        if name == "Client":
            from unoarena._client import Client

            return Client
        if name not in _DUEL:
            raise AttributeError(f"module 'unoarena' has no attribute {name!r}")
        from unoarena._authoring.modules import using

        # A bot that says `import *` gets here, and its own `statistics.py` must not hide Python's.
        with using(None):
            module = _import_module(f"unoarena._authoring.duel.{_DUEL[name]}")
        return globals().setdefault(name, getattr(module, name))
