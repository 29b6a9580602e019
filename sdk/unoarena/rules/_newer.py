"""Words from an arena that is newer than this SDK."""

from enum import StrEnum
from typing import Final, TypeVar

E = TypeVar("E", bound=StrEnum)

_MADE: Final[dict[tuple[type, str], StrEnum]] = {}


def member(kind: type[E], word: str) -> E:
    """The member with this value; for an unknown word, one that is made up and is not listed."""
    try:
        return kind(word)
    except ValueError:
        new = str.__new__(kind, word)
        new._name_, new._value_ = word.upper(), word
        # One object for a word, since members are compared by identity too.
        made = _MADE.setdefault((kind, word), new)
        assert isinstance(made, kind)
        return made
