"""`unoarena connect`."""

import contextlib
import logging
import signal
from typing import TYPE_CHECKING

import click

from unoarena._cli import local_bots
from unoarena._cli.connection import with_client
from unoarena._core.interrupts import ending_in_time
from unoarena._core.terminal.output import note

if TYPE_CHECKING:
    from unoarena import Client


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@click.command()
@click.argument("bot")
@local_bots.name_option
@click.option("--version", default="", help="A fingerprint. [default: a hash of the source]")
@click.option("--max-games", type=click.IntRange(1, 4096), help="Games at once. [default: 4096]")
@with_client
def connect(client: "Client", bot: str, name: str, version: str, max_games: int | None) -> None:
    """Play BOT from this machine until Ctrl-C.

    BOT is file.py, a folder, a zip, module:Class or a house bot's name. With settings, as in
    "sly.py(bonus=2)", it is a version of its own.
    """
    log = logging.getLogger("unoarena")
    log.addHandler(_Notes())
    log.setLevel(logging.INFO)
    log.propagate = False
    with contextlib.suppress(KeyboardInterrupt), ending_in_time():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        client.connect(bot, name, version=version, max_games=max_games)


COMMANDS = [connect]
