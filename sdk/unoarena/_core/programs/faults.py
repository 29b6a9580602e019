"""What a program can do wrong, in words that name the likely cause."""

import re
from dataclasses import dataclass
from typing import Final

from unoarena._core.programs.process import describe_exit
from unoarena.errors import BotLoadError, UnoArenaError

_ONLY_ANSWERS: Final = (
    "Standard output is for one answer to each line: an index into legal_actions, or a name from "
    "it. Print everything else to standard error."
)
_HINTS: Final = {
    "Read-only file system|EROFS": "An upload can write only in /tmp.",
    "Cannot find (module|package) '[^./]": "node_modules is never uploaded: copy in what it needs.",
}


class ProgramError(BotLoadError):
    """The program cannot be started, or is not worth starting again."""


@dataclass
class NoAnswerError(UnoArenaError):
    """Why one decision earns a strike."""

    reason: str
    """`exception`, `illegal` or `late`."""
    message: str
    log: str = ""
    """The program's last words."""

    @property
    def kind(self) -> str:
        """The same for faults that one mistake is likely to cause."""
        return re.sub(r"[\d,]+|'.*'|answers?", "", self.message)[:120]

    def __str__(self) -> str:
        return f"{self.log}\n{self.message}".lstrip()


def exited(status: int | None, when: str, log: str) -> NoAnswerError:
    """`status` is None if it still ran."""
    message = f"The program {describe_exit(status or 0)} {when}."
    if status is None:
        message = f"The program closed its standard output {when}."
    elif status == 0:
        message += " It must go on reading and answering lines until its input ends."
    elif log:
        hints = "".join(f" ({hint})" for sign, hint in _HINTS.items() if re.search(sign, log))
        message += f" It said: {_gist(log)}{hints}"
    return NoAnswerError("exception", message, log)


def cannot_run(word: str, error: OSError) -> str:
    """About a file that is there."""
    advice = (
        "Give bot.toml a `build` that makes it here, or name its interpreter first in `run`, as in "
        f'["sh", "{word}"].'
    )
    if isinstance(error, PermissionError):
        advice = f"Run: chmod +x {word}"
    elif isinstance(error, FileNotFoundError):
        advice = "Its #! line names a missing interpreter, or ends in CRLF: save it with LF."
    return f"Cannot run {word}: {error.strerror}. {advice}"


def stray(line: bytes) -> NoAnswerError:
    text = line[:80].decode(errors="replace")
    return NoAnswerError(
        "illegal", f"The program printed {text!r}, which is no answer. {_ONLY_ANSWERS}"
    )


def surplus(line: bytes) -> NoAnswerError:
    text = line[:80].decode(errors="replace")
    return NoAnswerError(
        "illegal",
        f"The program printed more lines than it got, such as {text!r}. {_ONLY_ANSWERS}",
    )


def _gist(log: str) -> str:
    """The line that says what went wrong. Most languages put a stack after it."""
    said = [line for line in log.splitlines() if line.strip() and not line[0].isspace()]
    telling = [
        x for x in said if any(word in x.lower() for word in ("error", "exception", "panic"))
    ]
    return (telling or said or [log.strip()])[-1][:300]
