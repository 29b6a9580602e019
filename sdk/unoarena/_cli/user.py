"""`unoarena login` and `unoarena user`."""

import os
import re
import sys
from typing import TYPE_CHECKING, Any

import click

from unoarena._cli.connection import server_options, warn_if_local, with_client
from unoarena._cli.roster import import_
from unoarena._core.terminal.output import json_option, note, print_json, print_table, say
from unoarena._core.text import printable
from unoarena.errors import InvalidInputError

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
    """Manage accounts and teams."""


user.add_command(import_)


def _print_credentials(credentials: "Credentials", as_json: bool) -> None:
    account = credentials.account
    if as_json:
        fields = {"name": account.name, "role": account.role, "token": credentials.token}
        print_json({**fields, "invitation": credentials.invitation, "link": credentials.link})
        return
    say(f"The token of {account.name}, an {account.role}, is shown only now: {credentials.token}")
    if credentials.link:
        say(f"In a browser, they sign in at:\n  {credentials.link}")
    say(f"They log in with:\n  unoarena login {credentials.invitation}")
    warn_if_local(credentials)


@user.command()
@click.argument("name")
@click.option("--role", default="author", show_default=True, help="author, organiser or admin.")
@click.option("--group", default="", help="As in a roster.")
@json_option
@with_client
def add(client: "Client", name: str, role: str, group: str, as_json: bool) -> None:
    """Add an account, and print its invitation."""
    _print_credentials(client.add_user(name, role, group), as_json)


@user.command("list")
@json_option
@with_client
def list_(client: "Client", as_json: bool) -> None:
    """List accounts."""
    accounts = client.list_users()
    if as_json:
        print_json(accounts)
    else:
        rows = [
            (
                *(a.name, a.role + ", revoked" * a.revoked, ", ".join(a.groups), a.team),
                *(a.full_name, a.max_bots, a.max_uploads),
            )
            for a in accounts
        ]
        print_table(["account", "role", "groups", "team", "name", ">bots", ">uploads a day"], rows)


@user.command("set")
@click.argument("name")
@click.option("--role", help="author, organiser or admin.")
@click.option("--group", help='A new group in place of all its groups, or "" for none.')
@click.option("--add-group", "add_groups", multiple=True, help="A group to join besides.")
@click.option("--team", help='A team to join, which is made if it is new, or "" for none.')
@click.option("--max-bots", type=click.IntRange(0), help="How many bots it may have.")
@click.option("--max-uploads", type=click.IntRange(0), help="New versions in 24 hours.")
@click.option("--max-challenge-games", type=click.IntRange(0), help="Their games in 24 hours.")
@with_client
def set_(client: "Client", name: str, **changes: Any) -> None:
    """Change an account's role, groups, team or quotas."""
    now = client.update_user(name, **changes)
    say(
        f"{now.name} is {_a_role(now.role)} in {', '.join(now.groups) or 'no group'}, and may have "
        f"{now.max_bots:,} bot{'s' * (now.max_bots != 1)} and make "
        f"{now.max_uploads:,} upload{'s' * (now.max_uploads != 1)} a day."
    )
    if changes["max_challenge_games"] is not None:
        say(f"Its challenges may have {now.max_challenge_games:,} games a day.")
    if now.team:
        say(
            f"What it submits belongs to the team {now.team}, and counts against that one's quotas."
        )


def _a_role(role: str) -> str:
    return f"a {role}" if role == "team" else f"an {role}"


@user.command()
@click.argument("name")
@click.argument("new_name")
@with_client
def rename(client: "Client", name: str, new_name: str) -> None:
    """Rename an account or a team, with its bots, in all results and logs."""
    now = client.rename_user(name, new_name)
    say(f"{name} is now {now.name}, and its bots are {now.name}/NAME. Logins stay as they are.")


@user.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
@with_client
def remove(client: "Client", name: str, yes: bool) -> None:
    """Erase an account or a team, with its details and code, for good.

    Its games stay, under a name that reveals nobody, so that others' results are whole.
    """
    if not yes and sys.stdin.isatty():
        click.confirm(f"Erase {printable(name)} and its code for good?", abort=True, err=True)
    teams = {each.team for each in client.list_users() if each.team}
    placeholder = client.remove_user(name)
    say(
        f"{name} is removed." + f" In results and logs it is now {placeholder}." * bool(placeholder)
    )
    left = client.list_users()
    for team in teams.intersection(e.name for e in left).difference(e.team for e in left):
        note(f"The team {team} has no member left. To erase its code: unoarena user remove {team}")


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
    """End an account's tokens, close its bots' streams, and stop entering its uploads."""
    client.revoke_tokens(name)
    # Double quotes, which Windows's shells understand too.
    word = name if re.fullmatch(r"[-\w.]+", name) else f'"{name}"'
    say(f"{name} has no valid token. To let them back in, run: unoarena user renew {word}")


COMMANDS = [login, user]
