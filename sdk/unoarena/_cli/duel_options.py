"""What `duel` and `tune` share: their options, and how a game is played again."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from unoarena._authoring.duel import defaults
from unoarena._cli import local_bots
from unoarena._core.terminal.output import F
from unoarena._core.text import printable
from unoarena.errors import InvalidInputError
from unoarena.rules import Scoring

if TYPE_CHECKING:
    from unoarena._authoring.duel.plan import Plan

scoring: Callable[[F], F] = click.option(
    "--scoring", type=click.Choice([s.value for s in Scoring], False), default="round"
)
target: Callable[[F], F] = click.option(
    "--target", default=500, show_default=True, help="For points and low-score."
)
seed: Callable[[F], F] = click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="Repeat a run exactly."
)
move_time: Callable[[F], F] = click.option(
    "--move-time", type=local_bots.duration, metavar="TIME", help="A clock, such as 1s."
)
jobs: Callable[[F], F] = click.option(
    "--jobs",
    type=click.IntRange(1, defaults.MAX_JOBS),
    metavar="N",
    help="Processes.  [default: cores]",
)


def given(option: str) -> bool:
    source = click.get_current_context().get_parameter_source(option)
    return source is not click.core.ParameterSource.DEFAULT


def check_target() -> None:
    if given("target") and not given("scoring"):
        raise InvalidInputError("--target needs --scoring points or --scoring low-score.")


def command(specs: Sequence[str], variant: str, plan: "Plan", with_games: bool) -> list[str]:
    """The duel that plays a plan. Its number of games settles which ones share a batch."""
    words = ["unoarena", "duel", *specs, "--variant", variant, "--seed", str(plan.seed)]
    if plan.scoring != Scoring.ROUND:
        words += ["--scoring", plan.scoring, "--target", str(plan.target)]
    if plan.move_time:
        words += ["--move-time", f"{plan.move_time:f}".rstrip("0").rstrip(".") + "s"]
    return [*words, "--games", str(plan.games)] if with_games else words


def show_fault(text: str, duel: list[str], game: int) -> None:
    if duel:
        again = local_bots.command_line([*duel, "--game", str(game)])
        text += f"\nTo play that game again in one process (add --pdb to debug):\n  {again}"
    # Past the progress bar, which would break the command over lines, and erasing it first.
    erase = "\r\x1b[2K" if os.isatty(2) else ""
    click.echo(f"{erase}{printable(text)}\n", file=sys.__stderr__)
