"""Connecting an author's bot from their own machine."""

import hashlib
import logging
from collections.abc import Callable, Iterable

from unoarena._authoring import settings
from unoarena._authoring.loading import LoadedBot, load_bot, playing, unzipped
from unoarena._core.login import Login
from unoarena._core.programs.program import program_of
from unoarena._core.stream.session import DEFAULT_MAX_GAMES, Session, tune_interpreter
from unoarena._core.uploads.archive import source_digest
from unoarena.records import Version

log = logging.getLogger("unoarena")


def connect(
    login: Login,
    versions_of: Callable[[str], Iterable[Version]],
    spec: str,
    name: str,
    version: str,
    max_games: int | None,
) -> None:
    """`versions_of` lists the versions that the arena has of one of the author's bots."""
    loaded = load_bot(spec)
    name = name or loaded.name
    # Two classes of one file are two versions.
    kind = loaded.bot.__name__[:60]
    if program := program_of(loaded.bot):
        kind, program.outlives_hangs = "program", True
    fingerprint = version or f"{_digest(loaded)}:{kind}"
    _warn_if_another_is_needed(versions_of(name), fingerprint)
    games = max_games or DEFAULT_MAX_GAMES
    with playing(loaded.bot):
        tune_interpreter()
        Session(loaded.bot, name, fingerprint, lambda: login, max_games=games).run()


def _digest(loaded: LoadedBot) -> str:
    """Other settings play differently, so they are another version, with a rating of its own."""
    digest = source_digest(unzipped(loaded.source))
    if loaded.settings:
        return hashlib.sha256(settings.join(digest, loaded.settings).encode()).hexdigest()
    return digest


def _warn_if_another_is_needed(versions: Iterable[Version], fingerprint: str) -> None:
    for other in versions:
        if other.needed_by and not other.hosted and other.fingerprint != fingerprint:
            log.warning(
                "Warning: this code is not %s, which the tournament %s still needs. Keep that "
                "version connected too, or its remaining games will be walkovers.",
                other.name,
                ", ".join(other.needed_by),
            )
