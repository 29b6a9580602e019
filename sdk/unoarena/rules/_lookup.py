"""Finding a variant by what a user wrote."""

import os
from functools import cache

from unoarena.rules._editions import ALIASES, EDITIONS
from unoarena.rules._errors import InvalidInputError
from unoarena.rules._spelling import unknown
from unoarena.rules._variant import Variant

VARIANTS: tuple[str, ...] = tuple(EDITIONS)
"""The names of the built-in variants."""


def get_variant(variant: str | os.PathLike[str] | Variant) -> Variant:
    """The variant with this name or `definition`."""
    if isinstance(variant, Variant):
        return variant
    text = os.fspath(variant)
    if text in EDITIONS:
        return _edition(text)
    name = "-".join(text.lower().replace("_", " ").split())
    name = ALIASES.get(name, name)
    if name not in EDITIONS:
        raise InvalidInputError(unknown("variant", text, [*EDITIONS, *ALIASES]))
    return _edition(name)


@cache
def _edition(name: str) -> Variant:
    return Variant(name, EDITIONS[name])
