"""Checks of the numbers that users pass, since compiled code makes none."""

import operator
from functools import cache
from typing import Final

from unoarena._core.cores import usable_cores
from unoarena.errors import InvalidInputError

MAX_THREADS: Final = 1024

_cores = cache(usable_cores)


def counted(number: int, name: str, most: int, least: int = 1) -> int:
    try:
        number = int(operator.index(number))
    except TypeError:
        raise InvalidInputError(f"`{name}` is a whole number, not {number!r}.") from None
    if not least <= number <= most:
        raise InvalidInputError(f"`{name}` is from {least} to {most:,}, not {number:,}.")
    return number


def seed_or_none(seed: int | None) -> int | None:
    return None if seed is None else counted(seed, "seed", 2**64 - 1, least=0)


def thread_count(threads: int | None) -> int:
    return _cores() if threads is None else counted(threads, "threads", MAX_THREADS)
