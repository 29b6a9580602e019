"""`unoarena login` and `unoarena user`."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import server_options, with_client
from unoarena._cli.output import json_option, note, print_json, print_table, say
from unoarena.errors import ConflictError, InvalidInputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from unoarena import Client
    from unoarena.records import Account, Credentials


@click.command()
@click.argument("invitation", required=False)
@server_options
def login(invitation: str | None, server: str | None, token: str | None) -> None:
    """Check and remember an INVITATION, or --server and --token."""
    import os

    from unoarena import Client, _login

    server = server or os.environ.get("UNOARENA_SERVER")
    token = token or os.environ.get("UNOARENA_TOKEN")
    if not invitation and not token:
        invitation = click.prompt("Invitation or token", hide_input=True, err=True).strip()
    if invitation and invitation.startswith(_login.INVITATION_PREFIX):
        client = Client.from_invitation(invitation)
    elif invitation and token:
        client = Client(invitation, token)
    elif invitation and not invitation.startswith("uno_"):
        raise InvalidInputError(
            f"An invitation starts with {_login.INVITATION_PREFIX}. Copy it again, whole, "
            "or give --server and --token."
        )
    else:
        client = Client(server, token or invitation)
    with client:
        account = client.whoami()
        _login.save_login(client._login)
    say(f"Logged in to {client._login.address.target} as {account.name}, an {account.role}.")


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


@user.command()
@click.argument("name")
@click.option("--role", default="author", show_default=True, help="author, organiser or admin.")
@click.option("--group", default="", help="As in a roster.")
@json_option
@with_client
def add(client: "Client", name: str, role: str, group: str, as_json: bool) -> None:
    """Add an account, and print its invitation."""
    _print_credentials(client.add_user(name, role, group), as_json)


def roster_columns(accounts: "Sequence[Account]") -> list[str]:
    return list(dict.fromkeys(detail.column for each in accounts for detail in each.details))


def roster_cells(account: "Account", columns: "Sequence[str]") -> list[str]:
    cells = {detail.column: detail.value for detail in account.details}
    return [cells.get(column, "") for column in columns]


@user.command("import")
@click.argument("roster", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For the mail merge. [default: ROSTER-invitations.csv]",
)
@json_option
@with_client
def import_(client: "Client", roster: Path, output: Path | None, as_json: bool) -> None:
    """Add an author for each row of a CSV file, and write their invitations."""
    import tempfile

    from unoarena._login import write_private
    from unoarena._spreadsheet import write_csv

    target = _unused(output or roster.with_name(f"{roster.stem}-invitations.csv"))
    # Tokens are shown once, so make sure first that they can be written down.
    if roster.exists():
        try:
            tempfile.TemporaryFile(dir=target.parent).close()
        except OSError as error:
            raise ConflictError(
                f"Cannot write {target}: {error.strerror}. Give --output."
            ) from None
    done = client.import_roster(roster)
    if done.created:
        columns = roster_columns([each.account for each in done.created])
        rows = [
            (
                *(c.account.full_name, c.account.name, c.account.group),
                *roster_cells(c.account, columns),
                f"unoarena login {c.invitation}",
            )
            for c in done.created
        ]
        table = io.BytesIO()
        write_csv(table, ["name", "account", "group", *columns, "invitation"], rows)
        write_private(target, table.getvalue().decode())
    counts = {"created": len(done.created), "updated": done.updated, "unchanged": done.unchanged}
    if as_json:
        print_json({**counts, "invitations": str(target) if done.created else None})
        return
    say("Accounts: " + ", ".join(f"{count:,} {word}" for word, count in counts.items()) + ".")
    if done.created:
        say(f"Their invitations are in {target}. It holds their tokens: keep it private.")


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
@click.option("--max-bots", type=click.IntRange(0), help="How many bots it may have.")
@click.option("--max-uploads", type=click.IntRange(0), help="New versions in 24 hours.")
@with_client
def set_(
    client: "Client", name: str, role: str | None, max_bots: int | None, max_uploads: int | None
) -> None:
    """Change an account's role or quotas."""
    now = client.update_user(name, role=role, max_bots=max_bots, max_uploads=max_uploads)
    say(
        f"{now.name} is an {now.role}, with {now.max_bots} bots "
        f"and {now.max_uploads} uploads a day."
    )


@user.command()
@click.argument("name", default="")
@json_option
@with_client
def renew(client: "Client", name: str, as_json: bool) -> None:
    """Replace an account's token with a new one; your own without a NAME."""
    from unoarena import _login

    before = client._login
    _print_credentials(client.renew_token(name), as_json)
    if client._login != before:
        if _login.saved_login() == before:
            _login.save_login(client._login)
            note("Your saved login now has the new token.")
        if _login.local_login(folder := _login.default_data_dir()) == before:
            _login.write_private(folder / "admin.token", client._login.token + "\n")


@user.command()
@click.argument("name")
@with_client
def revoke(client: "Client", name: str) -> None:
    """End an account's tokens, and close its bots' streams."""
    client.revoke_tokens(name)
    say(f"{name} has no valid token. To let them back in, run: unoarena user renew {name}")


COMMANDS = [login, user]
