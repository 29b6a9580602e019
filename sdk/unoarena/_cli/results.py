"""Showing standings and ratings, and the commands that read them."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

import click

from unoarena._cli.connection import with_client
from unoarena._cli.output import json_option, note, print_json, print_table, progress, say

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Rating, Standing, Tournament

_IF_ANY = {
    ">group": "stage_group",
    ">points": "swiss_points",
    ">strikes": "strikes",
    ">forfeits": "forfeits",
    ">walkovers": "walkovers",
}


def local_time(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}" if time else ""


def played(client: "Client", name: str) -> "Tournament":
    """A tournament, or the latest run of a series."""
    shown = client.get_tournament(name)
    return client.get_tournament(shown.latest_run) if shown.latest_run else shown


def place(row: "Standing") -> str:
    if row.disqualified or row.yardstick:
        return "out" if row.disqualified else "-"
    return f"{'~' if row.too_close else ''}{row.place}"


def win_rate(row: "Standing") -> tuple[str, str]:
    """With its interval."""
    return (f"{row.win_rate:.1%}", f"{row.low:.1%}–{row.high:.1%}") if row.games else ("", "")


def print_standings(rows: "Sequence[Standing]", title: str) -> None:
    # Columns of nothing but zeros are left out, so that the table fits a narrow terminal.
    shown = {head: name for head, name in _IF_ANY.items() if any(getattr(r, name) for r in rows)}
    cells = [
        (
            *(place(row), f"{row.bot}@{row.version}", row.games, row.wins, *win_rate(row)),
            *(getattr(row, name) for name in shown.values()),
        )
        for row in rows
    ]
    print_table([">#", "bot", ">games", ">wins", ">rate", ">95% interval", *shown], cells, title)
    if any(row.too_close for row in rows):
        say("~ These games cannot tell it from the place above.")
    if any(row.yardstick for row in rows):
        say("- A yardstick, which takes no place.")


def pool_name(rating: "Rating") -> str:
    scoring = f"{rating.scoring} to {rating.target}" if rating.target else "single rounds"
    return f"{rating.variant}, {rating.seats} seats, {scoring}"


def print_ratings(ratings: "Sequence[Rating]") -> None:
    for pool, rows in groupby(ratings, pool_name):
        say()
        cells = [
            (at, f"{r.bot}@{r.version}", f"{r.elo:.0f}", f"{r.low:.0f}–{r.high:.0f}", r.games)
            for at, r in enumerate(rows, 1)
        ]
        print_table([">#", "bot", ">Elo", ">95% interval", ">games"], cells, f"Elo: {pool}")


@click.command()
@click.option("--variant", default="", help="[default: every variant]")
@click.option("--seats", type=click.IntRange(2, 10), help="[default: every table size]")
@click.option("--scoring", default="", help="round, points or low-score. [default: each]")
@click.option("--target", type=click.IntRange(1, 2000), help="[default: each]")
@click.option("--all", "all_versions", is_flag=True, help="Every version, not only current ones.")
@json_option
@with_client
def leaderboard(
    client: "Client",
    variant: str,
    seats: int | None,
    scoring: str,
    target: int | None,
    all_versions: bool,
    as_json: bool,
) -> None:
    """Show Elo ratings with their 95% intervals."""
    ratings = client.leaderboard(
        variant, seats=seats or 0, scoring=scoring, target=target or 0, all_versions=all_versions
    )
    if as_json:
        print_json(ratings)
    elif ratings:
        print_ratings(ratings)
    else:
        note("No rated games yet. A tournament or an upload's trial makes some.")


@click.command()
@click.option("--tournament", required=True, metavar="NAME")
@json_option
@with_client
def verify(client: "Client", tournament: str, as_json: bool) -> None:
    """Redo each deal from its seed and each move by the rules."""
    shown = played(client, tournament)
    void = sum(match.games for match in client.list_matches(shown.name) if match.state == "void")
    stored = shown.games + void
    with progress("Verifying", stored) as update:
        checked = client.verify(shown.name, update)
    if as_json:
        print_json({"tournament": shown.name, "games": checked})
        return
    if checked:
        say(f"All {checked:,} logs follow from their seeds and the rules, and match the results.")
    if checked and void:
        say(f"{void:,} of the games are void, since their matches were played again.")
    if checked < stored:
        say(f"The logs of {stored - checked:,} games have been pruned, and were not checked.")
    elif not checked:
        say(f"{shown.name} has no games to check.")


COMMANDS = [leaderboard, verify]
