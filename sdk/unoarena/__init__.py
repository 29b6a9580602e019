"""Write, test and enter programs that play UNO."""

from unoarena._bot import Bot
from unoarena._game_log import GameLog
from unoarena._variant_files import read_variant as _read_variant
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

__all__ = [
    "Action",
    "ActionKind",
    "Bot",
    "Card",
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
