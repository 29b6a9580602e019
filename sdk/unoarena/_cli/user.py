"""`unoarena login` and `unoarena user`."""

import io
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unoarena._cli.connection import server_options, with_client
from unoarena._core.terminal.output import json_option, note, print_json, print_table, say
from unoarena._core.text import some
from unoarena.errors import ConflictError, InvalidInputError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Credentials


@click.command()
@click.argument("invitation", required=False)
@server_options
def login(invitation: str | None, server: str | None, token: str | None) -> None:
    """Check and remember an INVITATION, or --server and --token."""
    from unoarena import Client
    from unoarena._core import login

    if not (invitation or token or os.environ.get("UNOARENA_TOKEN")):
        invitation = click.prompt("Invitation or token", hide_input=True, err=True).strip()
    if invitation and login.INVITATION_PREFIX in invitation:
        client = Client.from_invitation(invitation)
    elif invitation and token:
        client = Client(invitation, token)
    elif invitation and not invitation.startswith("uno_"):
        raise InvalidInputError(
            f"An invitation starts with {login.INVITATION_PREFIX}. Copy it again, whole, "
            "or give --server and --token."
        )
    else:
        client = Client(server, token or invitation)
    with client:
        account = client.whoami()
        login.save_login(client._login)
    say(f"Logged in to {client._login.address.target} as {account.name}, an {account.role}.")
    saved = {"UNOARENA_SERVER": str(client._login.address), "UNOARENA_TOKEN": client._login.token}
    for variable, value in saved.items():
        if os.environ.get(variable, "").strip() not in ("", value):
            note(f"{variable} is set, and comes before this login. Unset it.")


@click.group()
def user() -> None:
    """Manage accounts."""


def _print_credentials(credentials: "Credentials", as_json: bool) -> None:
    account = credentials.account
    if as_json:
        fields = {"name": account.name, "role": account.role, "token": credentials.token}
        print_json({**fields, "invitation": credentials.invitation})
        return
    say(f"The token of {account.name}, an {account.role}, is shown only now: {credentials.token}")
    say(f"They log in with:\n  unoarena login {credentials.invitation}")
    _warn_if_local(credentials)


def _warn_if_local(credentials: "Credentials") -> None:
    from unoarena._core.address import is_loopback
    from unoarena._core.login import read_invitation

    target = read_invitation(credentials.invitation).address.target
    if is_loopback(target.rpartition(":")[0].strip("[]")):
        note(
            f"The invitation's address, {target}, works only on this machine. For people "
            "elsewhere, the arena needs: unoarena serve --public-host NAME"
        )


@user.command()
@click.argument("name")
@click.option("--role", default="author", show_default=True, help="author, organiser or admin.")
@click.option("--group", default="", help="As in a roster.")
@json_option
@with_client
def add(client: "Client", name: str, role: str, group: str, as_json: bool) -> None:
    """Add an account, and print its invitation."""
    _print_credentials(client.add_user(name, role, group), as_json)


@user.command("import")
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
        _warn_if_local(done.created[0])


def _unused(path: Path) -> Path:
    """An earlier import's file holds tokens that exist nowhere else, so it is never replaced."""
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_stem(f"{path.stem}-{number}")
    return candidate


@user.command("list")
@json_option
@with_client
def list_(client: "Client", as_json: bool) -> None:
    """List accounts."""
    accounts = client.list_users()
    if as_json:
        print_json(accounts)
    else:
        rows = [(a.name, a.role, a.group, a.full_name, a.max_bots, a.max_uploads) for a in accounts]
        print_table(["account", "role", "group", "name", ">bots", ">uploads a day"], rows)


@user.command("set")
@click.argument("name")
@click.option("--role", help="author, organiser or admin.")
@click.option("--group", help='A new group, or "" for none.')
@click.option("--max-bots", type=click.IntRange(0), help="How many bots it may have.")
@click.option("--max-uploads", type=click.IntRange(0), help="New versions in 24 hours.")
@with_client
def set_(client: "Client", name: str, **changes: Any) -> None:
    """Change an account's role, group or quotas."""
    now = client.update_user(name, **changes)
    say(
        f"{now.name} is an {now.role} in {now.group or 'no group'}, and may have "
        f"{now.max_bots:,} bot{'s' * (now.max_bots != 1)} and make "
        f"{now.max_uploads:,} upload{'s' * (now.max_uploads != 1)} a day."
    )


@user.command()
@click.argument("name", default="")
@json_option
@with_client
def renew(client: "Client", name: str, as_json: bool) -> None:
    """Replace an account's token with a new one; your own without a NAME."""
    from unoarena._core import login

    before = client._login
    _print_credentials(client.renew_token(name), as_json)
    if client._login != before:
        if login.saved_login() == before:
            login.save_login(client._login)
            note("Your saved login now has the new token.")
        if login.local_login(folder := login.default_data_dir()) == before:
            login.write_private(folder / "admin.token", client._login.token + "\n")


@user.command()
@click.argument("name")
@with_client
def revoke(client: "Client", name: str) -> None:
    """End an account's tokens, and close its bots' streams."""
    client.revoke_tokens(name)
    # Double quotes, which Windows's shells understand too.
    word = name if re.fullmatch(r"[-\w.]+", name) else f'"{name}"'
    say(f"{name} has no valid token. To let them back in, run: unoarena user renew {word}")


COMMANDS = [login, user]
