"""Following a tournament while it runs."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from unoarena._core.terminal.output import console, progress
from unoarena._core.terminal.results import elo, headline, is_at_rest, place, status, win_rate
from unoarena._core.text import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

    from unoarena import Client
    from unoarena.records import Tournament

_LINES_AROUND_THE_TABLE = 8


def follow(client: "Client", name: str) -> "Tournament":
    """Show progress, and who leads, until the tournament is over or the ladder is at rest."""
    with progress(name) as update:

        def show(now: "Tournament") -> None:
            leaders = [row for row in now.standings if row.place == 1 and row.games]
            lead = "" if now.over or not leaders else f"{leaders[0].bot} leads"
            update(now.games + now.walkovers, now.planned_games or None, status(now) or lead)

        return _wait(client, name, show)


def watch(client: "Client", name: str) -> "Tournament":
    """The same, with live standings where there is a terminal to draw them on."""
    if not sys.stderr.isatty():
        return follow(client, name)
    from rich.live import Live

    screen = console(stderr=True)
    with Live(console=screen, transient=True, auto_refresh=False, redirect_stdout=False) as live:

        def show(now: "Tournament") -> None:
            live.update(
                _picture(now, max(3, screen.height - _LINES_AROUND_THE_TABLE)), refresh=True
            )

        return _wait(client, name, show)


def _wait(client: "Client", name: str, show: "Callable[[Tournament], None]") -> "Tournament":
    while (now := client.get_tournament(name)).ladder and not (now.over or is_at_rest(now)):
        show(now)
        time.sleep(0.5)
    return now if now.ladder else client.wait_for_tournament(name, show)


def _picture(shown: "Tournament", most_rows: int) -> "RenderableType":
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Column, Table
    from rich.text import Text

    # A name is folded, since its end is what tells one author's bots apart.
    columns = (
        Column(overflow="fold") if at == 1 else Column(justify="right", no_wrap=True)
        for at in range(5)
    )
    table = Table.grid(*columns, padding=(0, 2))
    for row in shown.standings[:most_rows]:
        figures = elo(row) if shown.ladder else win_rate(row)
        cells = place(row), f"{row.bot}@{row.version}", f"{row.games:,} games", *figures
        table.add_row(*(Text(printable(cell)) for cell in cells))
    hidden = len(shown.standings) - most_rows
    bar = ProgressBar(max(1, shown.planned_games), shown.games + shown.walkovers, width=60)
    return Group(
        Text(printable(headline(shown)), style="bold"),
        Group(bar, Text()) if shown.started_at else Group(),
        Text(printable(status(shown))),
        table,
        Text(f"and {hidden:,} more" if hidden > 0 else ""),
    )
