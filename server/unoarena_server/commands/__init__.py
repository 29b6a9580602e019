"""Commands that need the server extra. They import it only when they run."""

from importlib.util import find_spec


def require_server_extra() -> None:
    """For a command whose children would be the first to miss it."""
    if find_spec("celery") is None:
        raise ModuleNotFoundError(name="celery")
