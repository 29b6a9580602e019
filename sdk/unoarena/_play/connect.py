"""Connecting an author's bot from their own machine."""

import logging
from typing import TYPE_CHECKING

from unoarena._archive import source_digest
from unoarena._loading import load_bot, set_up
from unoarena._play.session import DEFAULT_MAX_GAMES, Session, tune_interpreter
from unoarena.errors import NotFoundError

if TYPE_CHECKING:
    from unoarena._client import Client

log = logging.getLogger("unoarena")


def connect(client: "Client", spec: str, name: str, version: str, max_games: int | None) -> None:
    loaded = load_bot(spec)
    name = name or loaded.name
    # Two classes of one file are two versions.
    fingerprint = version or f"{source_digest(loaded.source)}:{loaded.bot.__name__[:60]}"
    _warn_if_another_is_needed(client, name, fingerprint)
    set_up(loaded.bot)
    tune_interpreter()
    games = max_games or DEFAULT_MAX_GAMES
    Session(loaded.bot, name, fingerprint, lambda: client._login, max_games=games).run()


def _warn_if_another_is_needed(client: "Client", name: str, fingerprint: str) -> None:
    owner = client.whoami().name
    try:
        versions = client.list_versions(name if "/" in name else f"{owner}/{name}")
    except NotFoundError:
        return
    for other in versions:
        if other.needed_by and not other.hosted and other.fingerprint != fingerprint:
            log.warning(
                "Warning: this code is not %s, which the tournament %s still needs. Keep that "
                "version connected too, or its remaining games will be walkovers.",
                other.name,
                ", ".join(other.needed_by),
            )
