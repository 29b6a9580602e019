"""Write, test and enter programs that play UNO."""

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
    from unoarena._client import Client

__all__ = [
    "Action",
    "ActionKind",
    "Bot",
    "Card",
    "Client",
    "Color",
    "Event",
    "EventKind",
    "Game",
    "GameLog",
    "IllegalActionError",
    "Scoring",
    "UnoArenaError",
    "Variant",
    "View",
]


if not TYPE_CHECKING:

    def __getattr__(name):
        # Importing gRPC takes longer than all the rest, and most programs never need it.
        if name == "Client":
            from unoarena._client import Client

            return Client
        raise AttributeError(f"module 'unoarena' has no attribute {name!r}")
