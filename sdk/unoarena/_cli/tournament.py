"""`unoarena tournament`."""

import sys
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import with_client
from unoarena._cli.output import json_option, note, print_json, print_table, progress, say
from unoarena._cli.results import local_time, print_standings
from unoarena.errors import UnoArenaError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Estimate, Tournament

_file = click.argument("file", type=click.Path(path_type=Path))
_name = click.argument("name")


@click.group()
def tournament() -> None:
    """Create, follow and steer tournaments."""


def _status(shown: "Tournament") -> str:
    if shown.waiting_for:
        return f"waiting for {shown.waiting_for}"
    return f"next run {local_time(shown.next_run)}" if shown.next_run else ""


def print_tournament(shown: "Tournament", *, by_variant: bool = False) -> None:
    facts = [shown.state]
    if shown.schedule:
        facts.append(f"a series on the schedule {shown.schedule}")
    elif shown.started_at:
        facts.append(f"{shown.games:,} of {shown.planned_games:,} games")
    if shown.walkovers:
        facts.append(f"{shown.walkovers:,} walkovers")
    say(f"{shown.name}: {', '.join(filter(None, [*facts, _status(shown)]))}")
    if shown.note:
        say(shown.note)
    if shown.standings:
        say()
        print_standings(shown.standings, "Latest run" if shown.schedule else "Standings")
    for variant, rows in groupby(
        shown.variant_standings if by_variant else (), lambda r: r.variant
    ):
        say()
        print_standings(list(rows), variant)


def follow(client: "Client", name: str) -> "Tournament":
    """Show progress, and who leads, until the tournament is over."""
    with progress(name) as update:

        def show(now: "Tournament") -> None:
            leaders = [row for row in now.standings if row.place == 1 and row.games]
            lead = "" if now.over or not leaders else f"{leaders[0].bot} leads"
            update(now.games + now.walkovers, now.planned_games or None, _status(now) or lead)

        return client.wait_for_tournament(name, show)


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(2.0, seconds):.0f} seconds"


def _print_estimate(estimate: "Estimate") -> None:
    say(
        f"{estimate.entrants:,} bots would play {estimate.matches:,} matches "
        f"and {estimate.games:,} games."
    )
    say(f"That would take about {_duration(estimate.seconds)}.")
    if estimate.slowest:
        pace = f"{estimate.slowest_seconds * 1000:.3g} ms"
        say(f"The slowest bot is {estimate.slowest}, at {pace} a decision.")
    if estimate.unmeasured:
        names = ", ".join(estimate.unmeasured[:5]) + (", …" if estimate.unmeasured[5:] else "")
        say(f"Not measured yet, and taken to be quick: {names}")
    say("Nothing was created.")


def _report(shown: "Tournament", as_json: bool, *, by_variant: bool = False) -> None:
    if as_json:
        print_json(shown)
    else:
        print_tournament(shown, by_variant=by_variant)


@tournament.command()
@_file
@click.option("--wait", is_flag=True, help="Follow it to the end, and print the standings.")
@click.option(
    "--dry-run", is_flag=True, help="Only check the file, and say how long it would take."
)
@json_option
@with_client
def create(client: "Client", file: Path, wait: bool, dry_run: bool, as_json: bool) -> None:
    """Create a tournament, or a series, from a TOML file."""
    if dry_run:
        (print_json if as_json else _print_estimate)(client.estimate_tournament(file))
        return
    created = client.create_tournament(file)
    if wait and created.schedule:
        note("A series has no end to wait for.")
    elif wait:
        created = follow(client, created.name)
    _report(created, as_json)
    if wait and created.state == "cancelled":
        raise UnoArenaError(f"{created.name} was cancelled.")
    if not (wait or as_json) and sys.stderr.isatty():
        note(f"Follow it with: unoarena tournament show {created.name} --watch")


@tournament.command()
@_file
@json_option
@with_client
def edit(client: "Client", file: Path, as_json: bool) -> None:
    """Replace the file of a series, or of a tournament that has not started."""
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
            (t.name, t.state, "" if t.schedule else t.games, t.schedule, local_time(t.next_run))
            for t in found
        ]
        print_table(["name", "state", ">games", "schedule", "next run"], rows)


@tournament.command()
@_name
@click.option("--watch", is_flag=True, help="Follow it live until it ends.")
@click.option("--by-variant", is_flag=True, help="Also the standings in each variant.")
@json_option
@with_client
def show(client: "Client", name: str, watch: bool, by_variant: bool, as_json: bool) -> None:
    """Show standings, and what a tournament is waiting for."""
    shown = client.get_tournament(name)
    if watch and not shown.over:
        shown = follow(client, name)
    _report(shown, as_json, by_variant=by_variant)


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
_steering("cancel", "Stop for good, or end a series.", lambda c, n: c.cancel_tournament(n))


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
@click.option("--bot", default="", help="Only this bot's.")
@json_option
@with_client
def matches(client: "Client", name: str, bot: str, as_json: bool) -> None:
    """List a tournament's matches."""
    found = client.list_matches(name, bot)
    if as_json:
        print_json(found)
        return
    print_table(
        [">match", "stage", ">leg", "variant", "state", "wins", ">games", ">walkovers"],
        [
            (
                *(str(m.id), m.stage, m.leg, m.variant, m.state),
                ", ".join(f"{b} {wins:,}" for b, wins in zip(m.bots, m.wins, strict=True)),
                *(m.games, m.walkovers),
            )
            for m in found
        ],
    )


@tournament.command("repeat-match")
@click.argument("match", type=click.IntRange(1))
@json_option
@with_client
def repeat_match(client: "Client", match: int, as_json: bool) -> None:
    """Void a match and play all of it again."""
    again = client.repeat_match(match)
    if as_json:
        print_json(again)
    else:
        say(f"Match {match} is void. Match {again.id} takes its place.")


@click.command()
@click.argument("subject", default="")
@json_option
@with_client
def audit(client: "Client", subject: str, as_json: bool) -> None:
    """Show who did what, to everything or to one tournament, account or bot."""
    entries = client.audit_trail(subject)
    if as_json:
        print_json(entries)
    else:
        rows = [(local_time(e.time), e.account, e.action, e.subject, e.detail) for e in entries]
        print_table(["time", "who", "did", "to", "detail"], rows)


COMMANDS = [tournament, audit]
