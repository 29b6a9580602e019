"""Uploading a bot to an arena, and looking after it: `submit` and `bot`."""

from typing import TYPE_CHECKING

import click

from unoarena._cli import local_bots
from unoarena._cli.connection import with_client
from unoarena._core.hosted_output import NEW_TRIAL
from unoarena._core.states import VersionState
from unoarena._core.terminal.entries import follow_entries
from unoarena._core.terminal.output import json_option, note, print_json, print_table, progress, say
from unoarena._core.terminal.ratings import describe
from unoarena._core.terminal.results import local_time
from unoarena.errors import UnoArenaError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Version

_no_wait = click.option(
    "--no-wait", is_flag=True, help="Do not wait for the trial's verdict, or for a ladder."
)
_MOST_LINES_SHOWN = 30
_VERSIONS_SHOWN = 3


@click.command()
@click.argument("bot")
@local_bots.name_option
@_no_wait
@json_option
@with_client
def submit(client: "Client", bot: str, name: str, no_wait: bool, as_json: bool) -> None:
    """Upload BOT for the arena to run.

    BOT is file.py, a folder or a zip. A folder with a bot.toml is a program in any language.
    A class, as module:Class or a house bot's name, is sent as its file.
    Settings, as in "sly.py(bonus=2)", are written into the copy that is sent.
    Sending a failed version's files again gives it a new trial, and keeps its time received.
    After the trial it says where the version is entered, and shows it settle on any ladder.
    """
    from unoarena._authoring.upload_source import upload_source

    with local_bots.bot_output_to_stderr(), upload_source(bot) as (path, own_name):
        receipt = client.submit(path, name or own_name)
    version = receipt.version
    (note if as_json else say)(
        f"Received {version.name} at {local_time(receipt.received_at)}\n"
        f"SHA-256 {version.fingerprint}"
    )
    check = local_bots.command_line(["unoarena", "check", bot])
    _follow_trial(client, version, f"To find the fault, run: {check}", no_wait, as_json)


def _follow_trial(
    client: "Client", version: "Version", advice: str, no_wait: bool, as_json: bool
) -> None:
    if version.state == VersionState.TRIAL and not no_wait:
        with progress("Trial against random", version.trial_planned_games) as update:

            def show(now: "Version") -> None:
                wait = now.trial_waiting_for
                update(now.trial_games, None, wait and f"waiting for {wait}")

            version = client.wait_for_trial(version.name, show)
    if as_json:
        print_json(version)
    if version.state == VersionState.FAILED:
        printed = "".join(piece.text for piece in client.bot_logs(version.name))
        output = printed.rpartition(NEW_TRIAL)[2].splitlines()
        output = [line for line in output if line.removeprefix("[arena] ") != version.verdict]
        trace = [line for s in version.recent_strikes[-1:] for line in s.detail.splitlines()]
        # A compiler's first errors tell the most, and a bot's last words.
        if version.verdict.startswith("The build"):
            output, trace = output[:_MOST_LINES_SHOWN], []
        if shown := (trace if len(trace) > 1 else output)[-_MOST_LINES_SHOWN:]:
            note("\n".join(f"  | {line}" for line in shown))
        raise UnoArenaError(
            f"{version.name} failed its trial. {version.verdict}\nAny earlier version stays in "
            f"play. {advice}"
        )
    if version.state == VersionState.READY and not as_json:
        say(f"{version.name} passed{' and is current' * version.current}. {version.verdict}")
        _print_ratings(version)
        if not no_wait:
            follow_entries(client, version)


def _print_ratings(version: "Version") -> None:
    for rating in version.ratings:
        say("\n".join(f"  {line}" for line in describe(rating)))


@click.group()
def bot() -> None:
    """List bots, and look after your own."""


@bot.command("list")
@json_option
@with_client
def list_(client: "Client", as_json: bool) -> None:
    """List every bot, and whether it can play now."""
    bots = client.list_bots()
    if as_json:
        print_json(bots)
        return
    rows = [
        (
            *(b.bot, b.version or "none", "yes" if b.online else "no"),
            "retired" if b.retired else "upload" if b.hosted else "",
        )
        for b in bots
    ]
    print_table(["bot", ">version", "online", ""], rows)


@bot.command()
@click.argument("name")
@click.option("--all", "everything", is_flag=True, help="Every version, not only the latest.")
@json_option
@with_client
def show(client: "Client", name: str, everything: bool, as_json: bool) -> None:
    """Show versions with their ratings, strikes and recent losses. NAME@3 shows one."""
    versions = client.list_versions(name)
    if as_json:
        print_json(versions)
        return
    shown = [
        version
        for at, version in enumerate(versions)
        if everything or at < _VERSIONS_SHOWN or version.current or version.needed_by
    ]
    for version in shown:
        _print_version(version)
    if versions and "@" not in name and not any(version.current for version in versions):
        retired = {each.bot for each in client.list_bots() if each.retired}
        note("It is retired." if versions[0].bot in retired else "No version is current.")
    if len(shown) < len(versions):
        note(f"--all shows {len(versions) - len(shown):,} more.")


def _print_version(version: "Version") -> None:
    marks = {"current": version.current, "online": version.online, "upload": version.hosted}
    marks |= {
        version.language: version.language not in ("", "other"),
        "on trial": version.state == VersionState.TRIAL,
        "failed": version.state == VersionState.FAILED,
    }
    say(f"{version.name}  {', '.join(word for word, holds in marks.items() if holds)}".strip())
    say(f"  Received {local_time(version.received_at)}, {version.fingerprint[:12]}")
    if version.verdict:
        say(f"  Trial: {version.verdict}")
    if version.trial_waiting_for:
        say(f"  Trial: waiting for {version.trial_waiting_for}")
    if version.needed_by:
        say(f"  Entered in {', '.join(version.needed_by)}")
    _print_ratings(version)
    if version.mean_seconds:
        strikes = "1 strike" if version.strikes == 1 else f"{version.strikes:,} strikes"
        say(f"  {strikes}, {version.mean_seconds * 1000:,.2f} ms a decision")
    for index, strike in enumerate(version.recent_strikes):
        where = f"game {strike.game}, seat {strike.seat}, move {strike.move + 1}"
        say(f"  Strike in {where}: {strike.reason}")
        lines = strike.detail.strip().splitlines()
        # Only the latest traceback is shown whole.
        say("\n".join(f"    {line}" for line in (lines[-1:] if index else lines)))
    if version.recent_losses:
        say(f"  Recent losses, for `unoarena replay`: {' '.join(version.recent_losses)}")
    say()


@bot.command()
@click.argument("name")
@with_client
def logs(client: "Client", name: str) -> None:
    """Print what an uploaded bot wrote: its newest version, or NAME@3."""
    text = "".join(piece.text for piece in client.bot_logs(name))
    if text:
        say(text.rstrip("\n"))
    else:
        note("It has printed nothing.")


@bot.command()
@click.argument("version")
@with_client
def use(client: "Client", version: str) -> None:
    """Make a VERSION, such as sly@2, the current one."""
    say(f"{client.use_version(version).name} is current.")


@bot.command()
@click.argument("name")
@with_client
def retire(client: "Client", name: str) -> None:
    """Take a bot off ladders and out of tournaments to come, and free its place in the quota."""
    retired = client.retire_bot(name).bot
    say(f"{retired} is retired, and its results stay. `submit` or `connect` brings it back.")


@bot.command()
@click.argument("version")
@_no_wait
@json_option
@with_client
def retry(client: "Client", version: str, no_wait: bool, as_json: bool) -> None:
    """Give a failed upload a new trial. It keeps its time received.

    VERSION is such as ada/sly@2. Without a number, it is the bot's newest upload.
    """
    found = client.retry_trial(version)
    (note if as_json else say)(
        f"{found.name}, received at {local_time(found.received_at)}, is on trial."
    )
    _follow_trial(client, found, f"See: unoarena bot logs {found.name}", no_wait, as_json)


COMMANDS = [submit, bot]
