"""Tables, JSON and progress. Results go to standard output, all else to standard error."""

import dataclasses
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import click

from unoarena._core.text import printable

if TYPE_CHECKING:
    from rich.console import Console

_PLAIN_PROGRESS_SECONDS = 5.0

F = TypeVar("F", bound=Callable[..., Any])
"""A command's function, for the decorators that add options to it."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def console(*, stderr: bool = False) -> "Console":
    """A console on which users' text is never read as markup."""
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 200
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "") -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, datetime):
        return value.isoformat()
    raise TypeError(f"{type(value).__name__} has no JSON form")


def print_json(value: object) -> None:
    click.echo(json.dumps(value, default=_plain, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """A column whose name starts with `>` is aligned to the right, and is never broken."""
    from rich import box
    from rich.cells import cell_len
    from rich.table import Table

    heads = [column.lstrip(">") for column in columns]
    lines = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(heads, *lines, strict=True)]
    out = console()
    roomy = sum(widths) + 3 * (len(widths) - 1) <= out.width
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, int(roomy)))
    for column, head in zip(columns, heads, strict=True):
        right = column != head
        table.add_column(head, justify="right" if right else "left", overflow="fold", no_wrap=right)
    for line in lines:
        table.add_row(*line)
    if title:
        out.print(printable(title), style="bold")
    out.print(table)


def _cell(value: object) -> str:
    if type(value) is float:
        return f"{round(value, 2):g}"
    return f"{value:,}" if type(value) is int else printable(str(value))


class Progress(Protocol):
    def __call__(self, done: int, total: int | None = None, status: str = "") -> None: ...


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Progress]:
    """A progress bar at a terminal; elsewhere, a line every few seconds."""
    if not sys.stderr.isatty():
        yield _plain_progress(label, total)
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[status]}", markup=False),
    )
    with bars.Progress(*columns, console=console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(printable(label), total=total, status="")

        def update(done: int, total: int | None = None, status: str = "") -> None:
            bar.update(task, completed=done, total=total, status=printable(status))

        yield update


def _plain_progress(label: str, planned: int | None) -> Progress:
    last = time.monotonic()

    def update(done: int, total: int | None = None, status: str = "") -> None:
        nonlocal last
        if time.monotonic() - last >= _PLAIN_PROGRESS_SECONDS:
            last = time.monotonic()
            out_of = f" of {total or planned:,}" if total or planned else ""
            note(f"{label}: {done:,}{out_of} {status}".rstrip())

    return update
