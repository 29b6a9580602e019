"""`unoarena tournament`."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import with_client
from unoarena._core.states import TournamentState
from unoarena._core.terminal.entries import describe
from unoarena._core.terminal.estimates import print_estimate
from unoarena._core.terminal.output import json_option, note, print_json, print_table, say
from unoarena._core.terminal.results import (
    headline,
    local_time,
    next_start,
    print_tournament,
    status,
)
from unoarena._core.terminal.watch import watch
from unoarena.errors import UnoArenaError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Match, Tournament

_file = click.argument("file", type=click.Path(path_type=Path))
_name = click.argument("name")
_MOST_MATCHES_SHOWN = 1000


@click.group()
def tournament() -> None:
    """Create, follow and steer tournaments."""


def _report(shown: "Tournament", as_json: bool, *, by_variant: bool = False) -> None:
    if as_json:
        print_json(shown)
    else:
        print_tournament(shown, by_variant=by_variant)


@tournament.command()
@_file
@click.option(
    "--wait",
    is_flag=True,
    help="Follow it until it ends or a ladder rests, and print the standings.",
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Only check the file, and say when it would run and for how long.",
)
@json_option
@with_client
def create(client: "Client", file: Path, wait: bool, dry_run: bool, as_json: bool) -> None:
    """Create a tournament, a series or a ladder from a TOML file."""
    if dry_run:
        (print_json if as_json else print_estimate)(client.estimate_tournament(file))
        return
    created = client.create_tournament(file)
    if wait and created.schedule:
        note("A series has no end to wait for.")
    elif wait:
        created = watch(client, created.name)
    _report(created, as_json)
    if wait and created.state == TournamentState.CANCELLED:
        raise UnoArenaError(f"{created.name} was cancelled.")
    if not (wait or as_json) and sys.stderr.isatty():
        note(f"Follow it with: unoarena tournament show {created.name} --watch")


@tournament.command()
@_file
@json_option
@with_client
def edit(client: "Client", file: Path, as_json: bool) -> None:
    """Replace the file of a series, a ladder, or a tournament that has not started."""
    _report(client.edit_tournament(file), as_json)


@tournament.command("list")
@json_option
@with_client
def list_(client: "Client", as_json: bool) -> None:
    """List tournaments and series, newest first."""
    found = client.list_tournaments()
    if as_json:
        print_json(found)
    elif not found:
        note("No tournament yet. Make one with: unoarena tournament create FILE")
    else:
        rows = [
            (t.name, t.state, t.games if t.started_at else "", t.schedule, next_start(t))
            for t in found
        ]
        print_table(["name", "state", ">games", "schedule", "next run"], rows)


@tournament.command()
@_name
@click.option(
    "--watch", "live", is_flag=True, help="Follow it live until it ends, or a ladder rests."
)
@click.option("--by-variant", is_flag=True, help="Also the standings in each variant.")
@json_option
@with_client
def show(client: "Client", name: str, live: bool, by_variant: bool, as_json: bool) -> None:
    """Show standings, and what a tournament is waiting for."""
    shown = client.get_tournament(name)
    if live and not shown.over:
        shown = watch(client, _run_to_watch(client, shown) if shown.schedule else name)
    _report(shown, as_json, by_variant=by_variant)
    if not (as_json or shown.over):
        # An arena of an earlier release has no such list.
        with suppress(UnoArenaError):
            for entry in client.list_entries():
                if entry.tournament == shown.name and client.whoami().role == "author":
                    say(f"You: {describe(entry)}")


@tournament.command()
@click.argument("name", default="")
@json_option
@with_client
def entries(client: "Client", name: str, as_json: bool) -> None:
    """Say who is in, with which version, and if not why.

    An author sees only their own. Without a NAME, it lists yours in all unfinished tournaments.
    """
    found = client.list_entries(name)
    if as_json:
        print_json(found)
    elif not found:
        note(f"{name} has no authors." if name else "You have no entry to come. Name a tournament.")
    elif name and found[1:]:
        rows = [(e.author, e.team, e.reason or "in", e.note) for e in found]
        print_table(["author", "team", "entry", ""], rows)
    else:
        for entry in found:
            say(f"{entry.tournament}, {entry.author}: {describe(entry)}")


def _run_to_watch(client: "Client", series: "Tournament") -> str:
    """The run that is under way, or else the next, once it starts."""
    before = series.latest_run
    if before and not client.get_tournament(before).over:
        return before
    note(", ".join([headline(series), status(series)]))
    while series.latest_run == before and not series.over:
        time.sleep(1)
        series = client.get_tournament(series.name)
    return series.name if series.latest_run == before else series.latest_run


def _steering(word: str, text: str, act: "Callable[[Client, str], Tournament]") -> None:
    @tournament.command(word, help=text)
    @_name
    @json_option
    @with_client
    def command(client: "Client", name: str, as_json: bool) -> None:
        _report(act(client, name), as_json)


_steering(
    "pause", "Finish the games in flight, and deal no more.", lambda c, n: c.pause_tournament(n)
)
_steering("resume", "Go on after a pause.", lambda c, n: c.resume_tournament(n))
_steering(
    "cancel", "Stop for good, or end a series or a ladder.", lambda c, n: c.cancel_tournament(n)
)


@tournament.command()
@_name
@click.argument("bot")
@click.option("--reason", default="", help="For the audit trail.")
@json_option
@with_client
def disqualify(client: "Client", name: str, bot: str, reason: str, as_json: bool) -> None:
    """Take a bot's matches out of the standings and ratings."""
    _report(client.disqualify(name, bot, reason), as_json)


@tournament.command()
@_name
@click.argument("version")
@json_option
@with_client
def grant(client: "Client", name: str, version: str, as_json: bool) -> None:
    """Enter a later VERSION of one bot, such as ada/sly@4."""
    _report(client.grant_version(name, version), as_json)


@tournament.command()
@_name
@click.argument("bot")
@json_option
@with_client
def admit(client: "Client", name: str, bot: str, as_json: bool) -> None:
    """Let a late BOT join a round-robin or a gauntlet, even after its start or its end."""
    _report(client.admit(name, bot), as_json)


@tournament.command()
@_name
@click.argument("author")
@click.option("--until", required=True, metavar="TIME", help='Such as "2031-02-06 18:00".')
@json_option
@with_client
def extend(client: "Client", name: str, author: str, until: str, as_json: bool) -> None:
    """Give one AUTHOR, and their team, a later deadline.

    The time is on the tournament's clocks. If it is after the start, the start waits for it.
    """
    _report(client.extend_deadline(name, author, until), as_json)


@tournament.command()
@_name
@click.option("--bot", default="", help="Only this bot's.")
@json_option
@with_client
def matches(client: "Client", name: str, bot: str, as_json: bool) -> None:
    """List a tournament's matches."""
    found = client.list_matches(name, bot)
    if as_json:
        print_json(found)
        return
    rows = [
        (str(m.id), m.stage, m.leg, m.variant, m.state, _score(m), m.games, m.walkovers)
        for m in found[:_MOST_MATCHES_SHOWN]
    ]
    print_table(
        [">match", "stage", ">leg", "variant", "state", "wins", ">games", ">walkovers"], rows
    )
    if len(found) > len(rows):
        note(f"That is {len(rows):,} of {len(found):,} matches. Give --bot, or --json for all.")


def _score(match: "Match") -> str:
    score = ", ".join(
        f"{bot} {wins:,}{' (absent)' if bot in match.absent else ''}"
        for bot, wins in zip(match.bots, match.wins, strict=True)
    )
    return f"{score}; goes on as match {match.continued_in}" if match.continued_in else score


@tournament.command("repeat-match")
@click.argument("ids", metavar="[MATCH]...", type=click.IntRange(1), nargs=-1)
@click.option("--tournament", "name", metavar="NAME", help="With --bot, in place of ids.")
@click.option("--bot", help="Every match of this bot's in the latest leg that has a walkover.")
@json_option
@with_client
def repeat_match(
    client: "Client", ids: tuple[int, ...], name: str | None, bot: str | None, as_json: bool
) -> None:
    """Void matches and play all of each again, as after an author's outage."""
    if name and bot and not ids:
        ids = _with_walkovers(client.list_matches(name, bot))
        if not ids:
            raise UnoArenaError(f"The latest matches of {bot} in {name} have no walkover.")
    elif name or bot or not ids:
        raise click.UsageError("Give the ids of matches, or else --tournament and --bot.")
    again = client.repeat_matches(ids)
    if as_json:
        print_json(again)
        return
    for void, match in zip(ids, again, strict=True):
        say(f"Match {void} is void. Match {match.id} takes its place.")


def _with_walkovers(found: "list[Match]") -> tuple[int, ...]:
    latest = [m for m in found if (m.stage, m.leg) == (found[-1].stage, found[-1].leg)]
    return tuple(match.id for match in latest if match.walkovers and match.counted)


@click.command()
@click.argument("subject", default="")
@json_option
@with_client
def audit(client: "Client", subject: str, as_json: bool) -> None:
    """Show who did what, to everything or to one tournament, account or bot."""
    entries = client.audit_trail(subject)
    if as_json:
        print_json(entries)
    elif subject and not entries:
        note(f"Nothing is recorded for {subject}. For everything, run: unoarena audit")
    else:
        rows = [(local_time(e.time), e.account, e.action, e.subject, e.detail) for e in entries]
        print_table(["time", "who", "did", "to", "detail"], rows)


@tournament.command()
def schema() -> None:
    """Print the JSON Schema of tournament files, for an editor. It needs no arena."""
    from importlib import resources

    click.echo((resources.files("unoarena._cli") / "tournament.schema.json").read_text(), nl=False)


COMMANDS = [tournament, audit]
