"""`unoarena export`."""

import importlib
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unoarena._cli.connection import with_client
from unoarena._cli.export_files import (
    note_if_partial,
    opened,
    output_option,
    started,
    table_options,
    tournament_option,
    write_table,
)
from unoarena._cli.marks import marks
from unoarena._core.decisions.rows import is_table, rows_of
from unoarena._core.terminal.output import note, progress, say
from unoarena._core.text import some
from unoarena.errors import InvalidInputError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Tournament

_void_option = click.option(
    "--include-void", is_flag=True, help="Also matches that were played again."
)


@click.group()
def export() -> None:
    """Write results to files."""


@export.command()
@tournament_option
@output_option
@_void_option
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@with_client
def games(client: "Client", tournament: str, output: Path | None, include_void: bool) -> None:
    """Write every game, with all its events, as JSON Lines; gzipped for a FILE.gz."""
    if output and is_table(output):
        raise InvalidInputError("Games are JSON Lines. For Parquet, run: unoarena export decisions")
    write_games(client, started(client, tournament), output, include_void)


@export.command()
@tournament_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="decisions.parquet",
    show_default=True,
    help="The file, or - for a pipe.",
)
@_void_option
@with_client
def decisions(client: "Client", tournament: str, output: Path, include_void: bool) -> None:
    """Write a row for each decision of every game, as Parquet. It needs the parquet extra."""
    if not is_table(output) and output.suffix.lower() not in ("", ".pq"):
        raise InvalidInputError("Decisions are written as Parquet. Name the file .parquet.")
    if str(output) == "-" and sys.stdout.isatty():
        raise InvalidInputError("Parquet is not text for the screen. Name a file with -o.")
    require_parquet()
    count = write_decisions(client, started(client, tournament), output, include_void)
    if str(output) != "-":
        note(f"Wrote {count:,} decisions to {output}.")


def require_parquet() -> None:
    """Says what to install, before any work is done."""
    importlib.import_module("unoarena._core.decisions.parquet")


def write_games(
    client: "Client", shown: "Tournament", output: Path | None, include_void: bool = False
) -> None:
    from unoarena import exports

    encode = json.JSONEncoder(separators=(",", ":")).encode
    with opened(output) as file, _counting(shown) as tick:
        for game in exports.games(client, shown.name, include_void=include_void):
            file.write(encode(game).encode() + b"\n")
            tick()


def write_decisions(
    client: "Client", shown: "Tournament", output: Path, include_void: bool = False
) -> int:
    from unoarena import exports
    from unoarena._core.decisions import parquet

    count = 0
    with opened(output) as file, parquet.writing(file.write) as add, _counting(shown) as tick:
        for log, game in exports._logs(client, shown.name, include_void):
            add(rows := rows_of(log, game.counted))
            count += len(rows)
            tick()
    return count


@contextmanager
def _counting(shown: "Tournament") -> Iterator[Callable[[], None]]:
    """A function to call for each game that is written."""
    count = 0

    def tick() -> None:
        nonlocal count
        count += 1
        update(count)

    with progress("Exporting", shown.games) as update:
        yield tick
    if count < shown.games:
        note(f"The logs of {shown.games - count:,} games have been pruned, and are left out.")


@export.command()
@tournament_option
@click.option(
    "--by",
    type=click.Choice(["bot", "author"], case_sensitive=False),
    default="bot",
    help="By author gives each one's best entry. [default: bot]",
)
@click.option("--by-variant", is_flag=True, help="Add a row for each variant, if it has several.")
@table_options
@with_client
def standings(client: "Client", tournament: str, by: str, by_variant: bool, **how: Any) -> None:
    """Write standings, with the roster's columns."""
    from unoarena import exports

    shown = started(client, tournament)
    rows = exports.standings(client, shown.name, by_author=by == "author", by_variant=by_variant)
    if not rows:
        note(f"{shown.name} has no such standings.")
    else:
        note_if_partial(shown)
    write_table(list(rows[0]) if rows else ["author", "place", "bot"], rows, **how)


@export.command()
@click.option("--variant", default="", help="[default: every variant]")
@click.option("--all", "all_versions", is_flag=True, help="Every version, not only current ones.")
@table_options
@with_client
def ratings(client: "Client", variant: str, all_versions: bool, **how: Any) -> None:
    """Write Elo ratings."""
    from unoarena.records import Rating

    rows = [asdict(rating) for rating in client.leaderboard(variant, all_versions=all_versions)]
    write_table([field.name for field in fields(Rating)], rows, **how)


@export.command()
@tournament_option
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="submissions",
    show_default=True,
    help="A new folder.",
)
@with_client
def submissions(client: "Client", tournament: str, output: Path) -> None:
    """Write the code of each uploaded bot that played."""
    from unoarena import exports

    shown = started(client, tournament)
    written = exports.submissions(client, shown.name, output)
    say(f"Wrote {len(written):,} uploads to {output}.")
    if remote := [entry.bot for entry in shown.standings if "/" in entry.bot and not entry.hosted]:
        note(f"These played from their authors' machines, so there is no code: {some(remote)}")


export.add_command(marks)

COMMANDS = [export]
