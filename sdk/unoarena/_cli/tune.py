"""`unoarena tune`."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import cycle, islice
from typing import TYPE_CHECKING

import click

from unoarena._authoring.duel import defaults
from unoarena._cli import duel_options, local_bots
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError
from unoarena.rules import Variant, get_variant
from unoarena.rules._actions import MAX_SEATS

if TYPE_CHECKING:
    from unoarena._authoring.duel.plan import Plan
    from unoarena._authoring.duel.referee import Outcome
    from unoarena._authoring.tuning.tuner import Confirmation, Tuner

GAMES = click.IntRange(100, 100_000_000)

_OnOutcome = Callable[["Outcome", "Plan", Sequence[str]], None]


@click.command()
@click.argument("spec", metavar="BOT")
@click.option(
    "--param",
    "ranges",
    multiple=True,
    required=True,
    metavar="NAME=LOW:HIGH",
    help="An attribute and its range: 0:5, or 0.0:5.0 for fractions. May be repeated.",
)
@click.option(
    "--against",
    "rivals",
    multiple=True,
    default=["tactician"],
    metavar="BOT",
    help="An opponent. Repeat it for more seats.  [default: tactician]",
)
@click.option(
    "--seats",
    type=click.IntRange(2, MAX_SEATS),
    metavar="N",
    help="Fill this many seats by repeating the opponents.",
)
@click.option(
    "--variant",
    "variants",
    multiple=True,
    default=["wilderness"],
    help="A name or a variant file. May be repeated.  [default: wilderness]",
)
@click.option(
    "--games", type=GAMES, default=40_000, show_default=True, metavar="N", help="For the search."
)
@click.option(
    "--confirm",
    type=GAMES,
    default=20_000,
    show_default=True,
    metavar="N",
    help="Fresh games for the choice, and as many for the defaults.",
)
@duel_options.scoring
@duel_options.target
@duel_options.seed
@duel_options.move_time
@duel_options.jobs
@output.json_option
def tune(
    spec: str,
    ranges: tuple[str, ...],
    rivals: tuple[str, ...],
    seats: int | None,
    variants: tuple[str, ...],
    games: int,
    confirm: int,
    scoring: str,
    target: int,
    seed: int | None,
    move_time: float | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Search for the values of a bot's class attributes that win most, with no arena.

    It then plays its choice and the defaults on fresh deals, and says whether the gain is real.
    BOT is named as for `duel`. Its file is not changed.
    """
    local_bots.restart_with_fixed_hashes("tune")
    from unoarena._authoring.duel.plan import Plan
    from unoarena._authoring.tuning.tuner import Tuner

    duel_options.check_target()
    if seats and seats <= len(rivals):
        raise InvalidInputError(f"The bot and {len(rivals)} opponents do not fit in {seats} seats.")
    rivals = tuple(islice(cycle(rivals), seats - 1)) if seats else rivals
    seed = defaults.seed() if seed is None else seed
    typed = {get_variant(variant): variant for variant in variants}
    # One seed would shuffle two variants alike, and the interval takes deals to be unrelated.
    plans = [
        Plan((spec, *rivals), rules, seed + number, 1, scoring, target, move_time)
        for number, rules in enumerate(typed)
    ]
    for plan in plans:
        plan.deal(1)

    with (
        local_bots.ending_at_ctrl_c(False),
        local_bots.bot_output_to_stderr(),
        closing(Tuner(spec, ranges, rivals, plans, jobs or defaults.jobs())) as tuner,
    ):
        for warning in tuner.warnings():
            output.note(f"Warning: {warning}")
        try:
            confirmation, finished = _run(tuner, games, confirm, typed), True
        except KeyboardInterrupt:
            confirmation, finished = None, False
    _report(tuner, confirmation, finished, as_json)
    if not finished:
        sys.exit(local_bots.INTERRUPTED)


def _run(
    tuner: "Tuner", games: int, confirm: int, typed: dict[Variant, str]
) -> "Confirmation | None":
    from unoarena._authoring.duel.report import NewFaults

    faults = NewFaults()

    def show_faults(outcome: "Outcome", plan: "Plan", specs: Sequence[str]) -> None:
        for text in faults.among(outcome, plan.names):
            again = duel_options.command(specs, typed[plan.variant], plan, with_games=True)
            duel_options.show_fault(text, again, outcome.number)

    steps, each = tuner.search_size(games)
    with _progress("Searching", 2 * steps * each, tuner, show_faults):
        tuner.search(games)
    if tuner.keeps_defaults:
        return None
    with _progress("Confirming", 2 * tuner.confirmation_size(confirm), tuner, show_faults):
        return tuner.confirm(confirm)


@contextmanager
def _progress(label: str, total: int, tuner: "Tuner", also: _OnOutcome) -> Iterator[None]:
    done, due = 0, 0.0

    def count(outcome: "Outcome", plan: "Plan", specs: Sequence[str]) -> None:
        nonlocal done, due
        done += 1
        also(outcome, plan, specs)
        if time.monotonic() > due or done == total:
            due = time.monotonic() + 0.1
            update(done, total, ", ".join(f"{name}={x}" for name, x in tuner.choice.items()))

    with output.progress(label, total) as update:
        tuner.on_outcome = count
        yield


def _report(
    tuner: "Tuner", confirmation: "Confirmation | None", finished: bool, as_json: bool
) -> None:
    from unoarena._authoring.tuning import report

    if as_json:
        output.print_json(report.as_json(tuner, confirmation, finished))
        return
    output.print_table(*report.choices(tuner), title=report.title(tuner))
    if confirmation:
        output.say()
        title = f"Then {confirmation.games:,} fresh games each, on the same deals"
        output.print_table(*report.showings(confirmation), title=title)
    output.say(f"\n{report.verdict(tuner, confirmation, finished)}")
    if confirmation and confirmation.real:
        named = local_bots.command_line([tuner.spec_with(tuner.choice)])
        output.say(f"Write the choice into the class, or name the bot as: {named}")


COMMANDS = [tune]
