"""`unoarena environment`."""

from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import with_client
from unoarena._core.terminal.output import json_option, print_json, print_table, say
from unoarena.errors import UnavailableError

if TYPE_CHECKING:
    from unoarena import Client


@click.command()
@json_option
@with_client
def environment(client: "Client", as_json: bool) -> None:
    """List what the arena has for uploads: its Python, its packages and its languages."""
    found = client.get_environment()
    if as_json:
        print_json(found)
        return
    if not found.python:
        raise UnavailableError(
            "None of the arena's workers can run uploads just now. Ask its operator, or play from "
            "your own machine with `unoarena connect`."
        )
    languages = [(each.name, each.tool, each.version) for each in found.languages]
    print_table(["language", "tool", "version"], [("python", "python", found.python), *languages])
    say()
    packages = [(each.name, each.version, ", ".join(each.modules)) for each in found.packages]
    print_table(["Python package", "version", "import"], packages)
    say(f"\nAn upload may hold {found.upload_limit >> 20} MiB.")


COMMANDS = [environment]
