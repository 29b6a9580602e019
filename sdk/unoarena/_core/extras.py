"""Saying what to install when a part of the SDK needs a library that is not there."""

from collections.abc import Iterator
from contextlib import contextmanager

from unoarena.errors import UnavailableError


class MissingExtraError(UnavailableError, ModuleNotFoundError):
    """A command reports it as any error of ours, and a program catches it as any failed import."""


@contextmanager
def needing(who: str, extra: str) -> Iterator[None]:
    """Around the imports that an extra makes possible."""
    try:
        yield
    except ModuleNotFoundError as error:
        missing = MissingExtraError(
            f"{who} needs {error.name}. In a clone of the project, run: pip install '.[{extra}]'"
            + " (without a clone: pip install numba)" * (extra == "sim")
        )
        missing.name = error.name
        raise missing from None
