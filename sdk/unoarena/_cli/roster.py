"""`unoarena user import`."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import warn_if_local, with_client
from unoarena._core.terminal.output import json_option, print_json, say
from unoarena._core.text import some
from unoarena.errors import ConflictError

if TYPE_CHECKING:
    from unoarena import Client


@click.command("import")
@click.argument("roster", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For the mail merge. [default: ROSTER-invitations.csv]",
)
@click.option(
    "--encoding",
    metavar="NAME",
    help="Such as cp1250. UTF-8, UTF-16 and Windows-1252 are read without it.",
)
@json_option
@with_client
def import_(
    client: "Client", roster: Path, output: Path | None, encoding: str | None, as_json: bool
) -> None:
    """Add an author for each row of a CSV file, and write their invitations."""
    import tempfile

    from unoarena import exports
    from unoarena._core.login import write_private
    from unoarena._core.spreadsheet import write_csv

    target = _unused(output or roster.with_name(f"{roster.stem}-invitations.csv"))
    # Tokens are shown once, so make sure first that they can be written down.
    if roster.exists():
        try:
            tempfile.TemporaryFile(dir=target.parent).close()
        except OSError as error:
            raise ConflictError(
                f"Cannot write {target}: {error.strerror}. Give --output."
            ) from None
    done = client.import_roster(roster, encoding=encoding)
    if done.created:
        rows, table = exports.invitations(done.created), io.BytesIO()
        write_csv(table, list(rows[0]), (row.values() for row in rows))
        write_private(target, table.getvalue().decode())
    counts = {
        "created": len(done.created),
        "updated": len(done.updated),
        "unchanged": done.unchanged,
    }
    if as_json:
        print_json({**counts, "invitations": str(target) if done.created else None})
        return
    say("Accounts: " + ", ".join(f"{count:,} {word}" for word, count in counts.items()) + ".")
    if done.updated:
        say(f"Updated: {some(done.updated)}.")
    if done.created:
        say(f"The new invitations are in {target}. It holds tokens: keep it private.")
        warn_if_local(done.created[0])


def _unused(path: Path) -> Path:
    """An earlier import's file holds tokens that exist nowhere else, so it is never replaced."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate
