"""Write, test and enter programs that play UNO."""

from unoarena._bot import Bot
from unoarena._game_log import GameLog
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
