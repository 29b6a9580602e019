"""Why an uploaded bot's process ended, and whether the bot is to blame."""

from dataclasses import dataclass
from enum import Enum, auto

from unoarena._core.hosted_output import CANNOT_LOAD, REFUSED, STARTED
from unoarena._core.text import printable

# The host sends these when it runs out of memory or shuts down, but a bot can send them too.
FROM_OUTSIDE = ("was killed by SIGKILL", "was killed by SIGTERM")
DOUBTS = 2
"""How many deaths of unclear cause are put down to the arena before one is put down to the bot."""


class Blame(Enum):
    BOT = auto()
    ARENA = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class Death:
    sentence: str
    blame: Blame


class Witness:
    """Follows what one sandbox prints."""

    def __init__(self) -> None:
        self.started = False
        self._last_line = ""

    def read(self, text: str) -> str:
        """Return the text without the SDK's marks."""
        self.started |= STARTED in text
        text = text.replace(STARTED, "")
        self._last_line = printable(text.strip().rpartition("\n")[2], 500) or self._last_line
        return text.replace(CANNOT_LOAD, "").replace(REFUSED, "")

    def death(self, reason: str) -> Death:
        """`reason` is the sandbox's own, in words that follow "The bot"."""
        line = self._last_line
        last_words = f" Its last output was: {line}" if line else ""
        if not self.started:
            return Death(
                f"The sandbox {reason} before the bot's code ran.{last_words}", Blame.ARENA
            )
        # What the bot printed last may not have ended its line.
        if CANNOT_LOAD in line:
            return Death(line.partition(CANNOT_LOAD)[2], Blame.BOT)
        if line.startswith(REFUSED):
            return Death(f"The bot was refused: {line.removeprefix(REFUSED)}", Blame.UNCLEAR)
        blame = Blame.UNCLEAR if reason in FROM_OUTSIDE else Blame.BOT
        return Death(f"The bot {reason}.{last_words * reason.startswith('exited')}", blame)
