"""The limit on a process's open files. Each connection takes one, and 1,024 is a usual default."""

import contextlib
import logging
import os
import resource

log = logging.getLogger(__name__)

_NEARLY = 0.9
# macOS calls its hard limit infinite, and refuses more than this.
_WHEN_UNLIMITED = 10_240
_WAY_OUT = (
    "Raise the hard limit and restart it (`ulimit -n` in a shell, LimitNOFILE under systemd, "
    "`ulimits` in Compose), or add an arbiter."
)


def raise_limit() -> None:
    """Raise the soft limit to the hard one. `select.select` then fails on the higher files."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WHEN_UNLIMITED if hard == resource.RLIM_INFINITY else hard
    if 0 <= soft < wanted:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class LimitWatch:
    """Says once that an arbiter is near the limit, and once that it has reached it.

    At the limit, gRPC stops taking connections without a word.
    """

    def __init__(self) -> None:
        self._neared = self._reached = False

    def look(self) -> None:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        if self._reached or limit == resource.RLIM_INFINITY:
            return
        if _is_open(limit - 1):
            self._reached = True
            log.error(
                "The arbiter has reached its limit of %d open files, so no more bots or commands "
                "can connect. %s",
                limit,
                _WAY_OUT,
            )
        elif not self._neared and _is_open(int(limit * _NEARLY)):
            self._neared = True
            log.warning(
                "The arbiter is near its limit of %d open files, and each connection takes one. %s",
                limit,
                _WAY_OUT,
            )


def _is_open(descriptor: int) -> bool:
    """A new file gets the lowest free number, so this tells of a count without opening any."""
    try:
        os.fstat(descriptor)
    except OSError:
        return False
    return True
