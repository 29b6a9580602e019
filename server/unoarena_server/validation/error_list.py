"""Reporting all the mistakes of a file at once."""

from collections.abc import Sequence

from unoarena._core.text import printable
from unoarena.errors import InvalidInputError

# The message travels in a gRPC trailer, which holds 8 KiB and spends three bytes on each byte
# that is not ASCII.
_MOST_BYTES = 7000


class MistakesInFileError(InvalidInputError):
    """A form shows each of them beside its field."""

    def __init__(self, message: str, mistakes: Sequence[str]) -> None:
        super().__init__(message)
        self.mistakes = mistakes


def refuse(subject: str, mistakes: Sequence[str]) -> None:
    """Raise one error that lists `mistakes`, if there are any."""
    if not mistakes:
        return
    lines = [f"{subject} has {len(mistakes):,} mistake{'s' if len(mistakes) > 1 else ''}:"]
    room = _MOST_BYTES
    for shown, mistake in enumerate(mistakes):
        line = f"  {printable(mistake, 500)}"
        room -= sum(1 if 32 <= byte < 127 and byte != 37 else 3 for byte in f"{line}\n".encode())
        if room < 0:
            lines.append(f"  and {len(mistakes) - shown:,} more.")
            break
        lines.append(line)
    raise MistakesInFileError("\n".join(lines), [line.strip() for line in lines[1:]])
