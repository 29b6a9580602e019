"""The options by which a command finds its arena."""

import functools
from collections.abc import Callable

import click

from unoarena._core.terminal.output import F


def server_options(command: F) -> F:
    """Add `--server` and `--token`, for a command that may not need an arena."""
    token = click.option("--token", help="Your token. [default: UNOARENA_TOKEN, or your login]")
    server = click.option(
        "--server", metavar="HOST:PORT", help="The arena. [default: UNOARENA_SERVER, or your login]"
    )
    return server(token(command))


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Add the same options, and pass a `Client` as the first argument."""

    @server_options
    @functools.wraps(command)
    def run(server: str | None, token: str | None, **arguments: object) -> None:
        from unoarena import Client

        with Client(server, token) as client:
            command(client, **arguments)

    return run
