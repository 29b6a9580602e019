"""`unoarena export`."""

import gzip
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import click

from unoarena._cli.connection import with_client
from unoarena._cli.results import played
from unoarena._core.states import TournamentState
from unoarena._core.terminal.output import F, note, progress, say
from unoarena._core.text import some
from unoarena.errors import ConflictError, InvalidInputError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Tournament

_tournament: Callable[[F], F] = click.option("--tournament", required=True, metavar="NAME")
_output: Callable[[F], F] = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: the screen]"
)


def _table_options(command: F) -> F:
    as_json = click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
    kind = click.Choice(["csv", "json"], case_sensitive=False)
    form = click.option("--format", "form", type=kind, help="[default: csv, or the file's ending]")
    return _output(form(as_json(command)))


@contextmanager
def _opened(output: Path | None) -> Iterator[IO[bytes]]:
    """An export that fails leaves an earlier file as it was."""
    if output is None or str(output) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if output.exists() and not output.is_file():
        with output.open("wb") as device:
            yield device
        return
    output = output.resolve()
    partial = output.with_name(f"{output.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            if output.suffix.lower() == ".gz":
                with gzip.GzipFile(output.stem, "wb", 6, file) as packed:
                    yield cast("IO[bytes]", packed)
            else:
                yield file
        os.replace(partial, output)
    except OSError as error:
        raise InvalidInputError(f"Cannot write {output}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def _write(
    header: list[str],
    rows: list[dict[str, Any]],
    output: Path | None,
    form: str | None,
    as_json: bool,
) -> None:
    from unoarena._core.spreadsheet import write_csv

    ending = output.suffix.lower() if output else ""
    if ending in (".xlsx", ".xls", ".ods"):
        raise InvalidInputError(
            "Exports are CSV or JSON. Name the file .csv: spreadsheets open it."
        )
    by_ending = "json" if ending == ".json" else "csv"
    with _opened(output) as file:
        if as_json or (form or by_ending) == "json":
            file.write(json.dumps(rows, indent=2).encode() + b"\n")
        else:
            write_csv(file, header, ([_cell(row[column]) for column in header] for row in rows))


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return round(value, 4) if isinstance(value, float) else value


def _started(client: "Client", name: str) -> "Tournament":
    """Refused otherwise, since an empty export would pass for results and replace a good file."""
    shown = played(client, name)
    if not shown.started_at:
        raise ConflictError(
            f"{shown.name} has not started, so there is nothing to export. "
            "For those that have, run: unoarena tournament list"
        )
    return shown


@click.group()
def export() -> None:
    """Write results to files."""


@export.command()
@_tournament
@_output
@click.option("--include-void", is_flag=True, help="Also matches that were played again.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@with_client
def games(client: "Client", tournament: str, output: Path | None, include_void: bool) -> None:
    """Write every game, with all its events, as JSON Lines; gzipped for a FILE.gz."""
    write_games(client, _started(client, tournament), output, include_void)


def write_games(
    client: "Client", shown: "Tournament", output: Path | None, include_void: bool = False
) -> None:
    from unoarena import exports

    found, count = exports.games(client, shown.name, include_void=include_void), 0
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with _opened(output) as file, progress("Exporting", shown.games) as update:
        for count, game in enumerate(found, 1):
            file.write(encode(game).encode() + b"\n")
            update(count)
    if count < shown.games:
        note(f"The logs of {shown.games - count:,} games have been pruned, and are left out.")


@export.command()
@_tournament
@click.option(
    "--by",
    type=click.Choice(["bot", "author"], case_sensitive=False),
    default="bot",
    help="By author gives each one's best entry. [default: bot]",
)
@click.option("--by-variant", is_flag=True, help="Add a row for each variant, if it has several.")
@_table_options
@with_client
def standings(client: "Client", tournament: str, by: str, by_variant: bool, **how: Any) -> None:
    """Write standings, with the roster's columns."""
    from unoarena import exports

    shown = _started(client, tournament)
    rows = exports.standings(client, shown.name, by_author=by == "author", by_variant=by_variant)
    if not rows:
        note(f"{shown.name} has no such standings.")
    elif shown.state == TournamentState.CANCELLED:
        played_part = f"{shown.games:,} of {shown.planned_games:,} games"
        note(f"{shown.name} was cancelled after {played_part}, so it gives no places.")
    elif shown.state != TournamentState.FINISHED:
        note(f"{shown.name} is {shown.state}, so these standings are of only part of its games.")
    _write(list(rows[0]) if rows else ["author", "place", "bot"], rows, **how)


@export.command()
@click.option("--variant", default="", help="[default: every variant]")
@click.option("--all", "all_versions", is_flag=True, help="Every version, not only current ones.")
@_table_options
@with_client
def ratings(client: "Client", variant: str, all_versions: bool, **how: Any) -> None:
    """Write Elo ratings."""
    from unoarena.records import Rating

    rows = [asdict(rating) for rating in client.leaderboard(variant, all_versions=all_versions)]
    _write([field.name for field in fields(Rating)], rows, **how)


@export.command()
@_tournament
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

    shown = _started(client, tournament)
    written = exports.submissions(client, shown.name, output)
    say(f"Wrote {len(written):,} uploads to {output}.")
    if remote := [entry.bot for entry in shown.standings if "/" in entry.bot and not entry.hosted]:
        note(f"These played from their authors' machines, so there is no code: {some(remote)}")


COMMANDS = [export]
