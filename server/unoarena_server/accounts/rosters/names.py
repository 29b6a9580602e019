"""Comparing people's names, and finding a free name for an account."""

import secrets
from collections.abc import Container
from difflib import SequenceMatcher
from itertools import chain, count

from unoarena_server.validation.names import MAX_NAME_LENGTH, plain_words

_LEAST_LIKENESS = 0.7


def first_name_first(name: str) -> str:
    """Such as "Ada King Jr." for "King, Ada, Jr."."""
    last, *rest = (part.strip() for part in name.split(","))
    return " ".join(filter(None, [*rest[:1], last, *rest[1:]]))


def alike(first: str, second: str) -> bool:
    """Whether one name could be a correction of the other."""
    one, other = _words(first), _words(second)
    shared = any(len(word) > 1 for word in {*one} & {*other})
    return shared or SequenceMatcher(None, "".join(one), "".join(other)).ratio() >= _LEAST_LIKENESS


def _words(name: str) -> list[str]:
    return plain_words(first_name_first(name).casefold())


def numbered(wanted: str, taken: Container[str]) -> str:
    """`wanted`, or else the first of wanted-2, wanted-3 and so on that is free."""
    ends = chain([""], (f"-{number}" for number in count(2)))
    names = (wanted[: MAX_NAME_LENGTH - len(end)] + end for end in ends)
    return next(name for name in names if name not in taken)


def anonymous(prefix: str, taken: Container[str]) -> str:
    """Drawn at random, since numbers in order would give away a place in the alphabet."""
    names = (f"{prefix}-{secrets.randbelow(900_000) + 100_000}" for _ in count())
    return next(name for name in names if name not in taken)
