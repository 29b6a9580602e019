"""`unoarena bench`."""

import contextlib
import signal
from typing import TYPE_CHECKING

import click

from unoarena._core.interrupts import ending_in_time
from unoarena._core.terminal.output import json_option, note, print_json, say
from unoarena_server.commands import require_server_extra

if TYPE_CHECKING:
    from unoarena_benchmarks.suite import Figure

_NAMES = (
    *("engine", "duel", "tournament", "classroom", "programs", "distance", "crowd", "history"),
    *("slow-bot", "rating-fit", "idle", "start-up", "sim", "vector-env", "champion"),
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_NAMES), metavar="[NAME]...")
@click.option("--repeats", type=click.IntRange(1, 99), default=3, show_default=True)
@click.option(
    "--seconds",
    type=click.FloatRange(0.1, 600),
    default=8.0,
    show_default=True,
    help="About how long each tournament lasts.",
)
@json_option
def bench(names: tuple[str, ...], repeats: int, seconds: float, as_json: bool) -> None:
    """Measure speed, each figure beside its baseline from the same run.

    NAME is engine, duel, tournament, classroom, programs, distance, crowd, history, slow-bot,
    rating-fit, idle, start-up, sim, vector-env or champion. All of them take about 30 minutes, on
    a machine that does nothing else.
    """
    require_server_extra()
    from unoarena._core.engine import build
    from unoarena_benchmarks.suite import Suite, UnmeasurableError
    from unoarena_server.launcher.local_arena import STOP_SECONDS

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    note(f"Speeds are of two-seat Wilderness rounds; {build()}; medians of {repeats}.")
    figures, skipped = [], {}
    with ending_in_time(STOP_SECONDS), contextlib.ExitStack() as cleanup:
        suite = Suite(repeats, seconds, cleanup)
        for number, name in enumerate(names or _NAMES, 1):
            note(f"[{number}/{len(names or _NAMES)}] {name}")
            try:
                for figure in getattr(suite, name.replace("-", "_"))():
                    figures.append(figure)
                    (note if as_json else say)(_describe(figure))
            except UnmeasurableError as reason:
                skipped[name] = str(reason)
                (note if as_json else say)(f"Skipped {name}: {reason}")
    if as_json:
        print_json({"build": build(), "figures": figures, "skipped": skipped})


def _describe(figure: "Figure") -> str:
    value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.2f}"
    text = f"{figure.what}: {value} {figure.unit}"
    if figure.interval:
        text += " (95% interval {:.2f} to {:.2f})".format(*figure.interval)
    if figure.ratio is not None:
        text += f", {figure.ratio:.2f}× {figure.against} ({figure.baseline:,.0f})"
    elif figure.against:
        text += f", against {figure.against}"
    if figure.cpu:
        costs = ", ".join(f"{role} {cost:.1f}" for role, cost in figure.cpu.items())
        text += f"\n  CPU for each decision, in µs: {costs}"
    return text


COMMANDS = [bench]
