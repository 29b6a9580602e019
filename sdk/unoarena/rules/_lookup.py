"""Finding a variant by what a user wrote."""

import copyreg
import os
from collections.abc import Callable
from functools import cache, lru_cache

from unoarena.rules._definition import parse_definition
from unoarena.rules._editions import ALIASES, EDITIONS
from unoarena.rules._errors import InvalidInputError
from unoarena.rules._spelling import hyphenated, nearest, unknown
from unoarena.rules._variant import Variant

VARIANTS: tuple[str, ...] = tuple(EDITIONS)
"""The names of the built-in variants."""

_read_file: Callable[[str], Variant] | None = None
_defined = lru_cache(maxsize=64)(parse_definition)


def read_files_with(reader: Callable[[str], Variant]) -> None:
    """Say how a path becomes a variant, since the engine does no I/O of its own."""
    global _read_file
    _read_file = reader


def get_variant(variant: str | os.PathLike[str] | Variant, *, files: bool = True) -> Variant:
    """The variant with this name or `definition`, or in this file.

    Text is a path if it has a dot or a slash. Pass `files=False` for text from somebody else.
    """
    if isinstance(variant, Variant):
        return variant
    if isinstance(variant, str):
        if variant in EDITIONS:
            return _edition(variant)
        if variant.startswith("{"):
            return _defined(variant)
    elif not isinstance(variant, os.PathLike):
        raise InvalidInputError(f"A variant is a name or a path, not {type(variant).__name__}.")
    text = os.fspath(variant)
    if files and _read_file and (text is not variant or any(mark in text for mark in "./\\")):
        return _read_file(text)
    name = hyphenated(text)
    name = ALIASES.get(name, name)
    if name not in EDITIONS:
        known = [*EDITIONS, *ALIASES]
        message = unknown("variant", text, known)
        if files and _read_file and not nearest(text, known):
            message += f" For a variant file, give its path, such as {name[:32]}.toml."
        raise InvalidInputError(message)
    return _edition(name)


@cache
def _edition(name: str) -> Variant:
    return Variant(name, EDITIONS[name])


copyreg.pickle(Variant, lambda variant: (get_variant, (variant.definition,)))
