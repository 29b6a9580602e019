"""The options by which a command finds its arena."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from unoarena._core.terminal.output import F, note

if TYPE_CHECKING:
    from unoarena.records import Credentials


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


def warn_if_local(credentials: "Credentials") -> None:
    from unoarena._core.address import is_loopback
    from unoarena._core.login import read_invitation

    target = read_invitation(credentials.invitation).address.target
    if is_loopback(target.rpartition(":")[0].strip("[]")):
        note(
            f"The invitation's address, {target}, works only on this machine. For people "
            "elsewhere, the arena needs: unoarena serve --public-host NAME"
        )
