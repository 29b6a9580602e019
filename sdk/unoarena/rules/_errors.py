"""The roots of `unoarena.errors`, kept here so that the engine imports nothing else."""


class UnoArenaError(Exception):
    """The base of every error that a person can act on."""


class InvalidInputError(UnoArenaError, ValueError):
    """A file, name or setting is wrong."""
