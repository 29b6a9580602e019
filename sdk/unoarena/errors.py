"""The exceptions that UNO Arena raises. Each message names the cause and the way out."""

from unoarena.rules._errors import InvalidInputError as InvalidInputError
from unoarena.rules._errors import UnoArenaError as UnoArenaError


class BotLoadError(InvalidInputError):
    """A bot could not be found, imported or set up."""


class LogError(InvalidInputError):
    """A game log is damaged, or does not follow from its seed and the rules."""


class NotFoundError(UnoArenaError):
    """The arena has nothing of that name."""


class ConflictError(UnoArenaError):
    """The name is taken, or the thing is not in a state that allows the request."""


class AuthenticationError(UnoArenaError):
    """The token is missing, unknown or revoked."""


class PermissionDeniedError(UnoArenaError):
    """The account may not do that."""


class LimitError(UnoArenaError):
    """A size, quota or rate is past its limit."""


class UnavailableError(UnoArenaError):
    """The arena, or something that it needs, cannot be reached."""
