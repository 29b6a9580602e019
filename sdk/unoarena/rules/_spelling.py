"""Messages for words that are not known."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 12


def unknown(what: str, word: str, known: Iterable[str]) -> str:
    """Say that `word` is no known `what`, and name the nearest word that is."""
    choices = list(known)
    message = f"Unknown {what} {word[:80]!r}."
    few = len(choices) <= _MOST_LISTED
    nearest = difflib.get_close_matches(word[:80].lower(), choices, 1, 0.5 if few else 0.0)
    if nearest:
        return f"{message} Did you mean {nearest[0]!r}?"
    return f"{message} Choose from: {', '.join(choices)}." if choices else message


def hyphenated(text: str) -> str:
    """A name as we spell it: `Mario Kart` and `mario_kart` are `mario-kart`."""
    return "-".join(text.lower().replace("_", " ").split())
