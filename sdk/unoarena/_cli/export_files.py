"""What the commands of `unoarena export` share: their options, and writing the file."""

import gzip
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import click

from unoarena._cli.results import played
from unoarena._core.states import TournamentState
from unoarena._core.terminal.output import F, note
from unoarena.errors import ConflictError, InvalidInputError

if TYPE_CHECKING:
    from unoarena import Client
    from unoarena.records import Tournament

tournament_option: Callable[[F], F] = click.option("--tournament", required=True, metavar="NAME")
output_option: Callable[[F], F] = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: the screen]"
)


def table_options(command: F) -> F:
    as_json = click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
    kind = click.Choice(["csv", "json"], case_sensitive=False)
    form = click.option("--format", "form", type=kind, help="[default: csv, or the file's ending]")
    return output_option(form(as_json(command)))


@contextmanager
def opened(output: Path | None) -> Iterator[IO[bytes]]:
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


def write_table(
    header: list[str],
    rows: list[dict[str, Any]],
    output: Path | None,
    form: str | None,
    as_json: bool,
) -> None:
    from unoarena._core.spreadsheet import readable, write_csv

    ending = output.suffix.lower() if output else ""
    if ending in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InvalidInputError(
            "This export is CSV or JSON. Name the file .csv: spreadsheets open it."
        )
    by_ending = "json" if ending == ".json" else "csv"
    with opened(output) as file:
        if as_json or (form or by_ending) == "json":
            file.write(json.dumps(rows, indent=2).encode() + b"\n")
        else:
            write_csv(file, header, ([readable(row[key]) for key in header] for row in rows))


def started(client: "Client", name: str) -> "Tournament":
    """Refused otherwise, since an empty export would pass for results and replace a good file."""
    shown = played(client, name)
    if not shown.started_at:
        raise ConflictError(
            f"{shown.name} has not started, so there is nothing to export. "
            "For those that have, run: unoarena tournament list"
        )
    return shown


def note_if_partial(shown: "Tournament") -> None:
    if shown.state == TournamentState.CANCELLED:
        played_part = f"{shown.games:,} of {shown.planned_games:,} games"
        note(f"{shown.name} was cancelled after {played_part}, so it gives no places.")
    elif shown.state != TournamentState.FINISHED and shown.ladder:
        note(f"{shown.name} is a ladder that has not ended, so these standings may still change.")
    elif shown.state != TournamentState.FINISHED:
        note(f"{shown.name} is {shown.state}, so these standings are of only part of its games.")
