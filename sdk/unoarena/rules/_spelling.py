"""Messages for words that are not known."""

import difflib
from collections.abc import Iterable, Sequence

_MOST_LISTED = 12


def unknown(what: str, word: str, known: Iterable[str]) -> str:
    """Say that `word` is no known `what`, and name the nearest word that is."""
    choices = list(known)
    message = f"Unknown {what} {word[:80]!r}."
    if meant := nearest(word, choices):
        return f"{message} Did you mean {meant!r}?"
    return f"{message} Choose from: {', '.join(choices)}." if choices else message


def nearest(word: str, choices: Sequence[str]) -> str | None:
    """None if nothing is near, and the choices are few enough to list instead."""
    cutoff = 0.5 if len(choices) <= _MOST_LISTED else 0.0
    return next(iter(difflib.get_close_matches(word[:80].lower(), choices, 1, cutoff)), None)


def hyphenated(text: str) -> str:
    """A name as we spell it: `Mario Kart` and `mario_kart` are `mario-kart`."""
    return "-".join(text.lower().replace("_", " ").split())
