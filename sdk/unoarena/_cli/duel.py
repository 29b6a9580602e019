"""`unoarena duel`."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from unoarena._authoring.duel import defaults
from unoarena._cli import duel_options, local_bots
from unoarena._core.decisions.rows import is_table
from unoarena._core.terminal import output
from unoarena.errors import InvalidInputError
from unoarena.rules import get_variant

if TYPE_CHECKING:
    from unoarena._authoring.duel.plan import Plan
    from unoarena._authoring.duel.referee import Outcome
    from unoarena._authoring.duel.tally import Tally
    from unoarena._bot import Bot

_HUMAN = "human"


@click.command()
@click.argument("specs", metavar="BOT BOT...", nargs=-1, required=True)
@click.option(
    "--variant", default="wilderness", show_default=True, help="A name or a variant file."
)
@click.option(
    "--games",
    type=click.IntRange(1, defaults.MAX_GAMES),
    metavar="N",
    help=f"How many games.  [default: {defaults.GAMES}; with --sprt, as many as it takes]",
)
@duel_options.scoring
@duel_options.target
@duel_options.seed
@click.option(
    "--sprt", is_flag=True, help="Stop on knowing whether the first bot beats the second."
)
@click.option(
    "--margin",
    type=click.FloatRange(*defaults.MARGINS),
    default=defaults.MARGIN,
    show_default=True,
    metavar="ELO",
    help="The smallest lead that --sprt must not miss.",
)
@click.option(
    "--luck", is_flag=True, help="Also give the results with the luck of the cards taken out."
)
@duel_options.move_time
@duel_options.jobs
@click.option(
    "--save",
    type=click.Path(path_type=Path),
    help="Write the games to this file; for a FILE.parquet, their decisions.",
)
@click.option(
    "--game",
    "only",
    type=click.IntRange(1),
    metavar="N",
    help="Play just this game of the --seed, in one process.",
)
@local_bots.pdb_option
@output.json_option
def duel(
    specs: tuple[str, ...],
    variant: str,
    games: int | None,
    scoring: str,
    target: int,
    seed: int | None,
    sprt: bool,
    margin: float,
    luck: bool,
    move_time: float | None,
    jobs: int | None,
    save: Path | None,
    only: int | None,
    debug: bool,
    as_json: bool,
) -> None:
    """Play 2 to 10 bots against each other, with no arena, and say which is stronger.

    A BOT is a house bot's name, file.py, a folder, a zip, module:Class, or `human` to play
    yourself. A folder with a bot.toml is a program in any language. Brackets set a bot's class
    attributes, as in "sly.py(bonus=2)".
    """
    local_bots.restart_with_fixed_hashes("duel")
    from unoarena import logs
    from unoarena._authoring.duel import processes
    from unoarena._authoring.duel.plan import Plan
    from unoarena._authoring.duel.referee import Referee
    from unoarena._authoring.duel.saving import saving
    from unoarena._authoring.duel.tally import Tally
    from unoarena._authoring.loading import is_house_bot

    human = _HUMAN in map(str.lower, specs)
    if len(specs) == 1:
        raise InvalidInputError(f"A duel takes 2 to 10 bots. Try: unoarena duel {specs[0]} greedy")
    if only and seed is None:
        raise InvalidInputError("--game needs the --seed of the run that the game was in.")
    if human and move_time:
        raise InvalidInputError("A person plays without a clock. Leave out --move-time.")
    duel_options.check_target()
    if duel_options.given("margin") and not sprt:
        raise InvalidInputError("--margin needs --sprt.")
    games = games or (1 if human else defaults.games(sprt))
    games, seed = max(games, only or 0), defaults.seed() if seed is None else seed
    rules = get_variant(variant)
    rules.check_seats(len(specs))
    jobs = 1 if human or only or debug else jobs or defaults.jobs()
    record = logs._recorder(save) if save else None

    with local_bots.ending_at_ctrl_c(debug), local_bots.bot_output_to_stderr():
        bots, names = _load(specs)
        plan = Plan(names, rules, seed, games, scoring, target, move_time, not human, record, luck)
        plan.deal(1)
        referee, tally = Referee(plan, bots), Tally(bots, margin if sprt else None, luck)
        referee.on_error = local_bots.post_mortem if debug else None
        if human:
            from unoarena._authoring.terminal_game import Human

            referee.on_deal = Human.sit_down
        numbers = range(only, only + 1) if only else range(1, games + 1)
        if jobs > 1:
            outcomes = processes.in_other_processes(referee, specs, jobs)
        else:
            outcomes = processes.in_this_process(referee, numbers)
        again = []
        if not only and not human:
            again = duel_options.command(specs, variant, plan, referee.in_blocks)
        with closing(outcomes), saving(save) as write:
            finished = _count(outcomes, plan, tally, write, again, not (human or only or debug))

    _report(plan, tally, as_json, brief=len(numbers) == 1)
    if not (human or as_json or is_house_bot(bots[0])) and _is_beaten(tally):
        words = ["unoarena", "analyse", *specs, *["--variant", variant] * (variant != "wilderness")]
        output.note(f"To learn why it loses: {local_bots.command_line(words)}")
    if save and is_table(save):
        output.note(f"Saved. To open the decisions: pandas.read_parquet({str(save)!r})")
    elif save:
        watch = local_bots.command_line(["unoarena", "replay", str(save), "--game", f"{only or 1}"])
        output.note(f"Saved. To watch a game: {watch}")
    if not finished:
        sys.exit(local_bots.INTERRUPTED)


def _is_beaten(tally: "Tally") -> bool:
    return any(each.lead.high < 0 for each in tally.comparisons(adjusted=True))


def _load(specs: Sequence[str]) -> tuple[list[type["Bot"]], tuple[str, ...]]:
    """The bots, and a different name for each."""
    from unoarena._authoring.duel.entrants import Entrant, Lineup, distinct_names

    lineup, entrants = Lineup(), []
    bots = iter(lineup.load([spec for spec in specs if spec.lower() != _HUMAN]))
    for warning in lineup.warnings():
        output.note(f"Warning: {warning}")
    for spec in specs:
        if spec.lower() == _HUMAN:
            from unoarena._authoring.terminal_game import Human

            entrants.append(Entrant(Human, _HUMAN, spec))
        else:
            entrants.append(next(bots))
    return [entrant.bot for entrant in entrants], distinct_names(entrants)


def _count(
    outcomes: Iterator["Outcome"],
    plan: "Plan",
    tally: "Tally",
    write: Callable[[Any], object],
    again: list[str],
    with_progress: bool,
) -> bool:
    """Take in outcomes until there are enough; False if Ctrl-C came first."""
    from unoarena._authoring.duel.report import NewFaults

    faults = NewFaults()
    total, due = None if tally.sprt else plan.games, 0.0
    bar = output.progress("Games", total) if with_progress else nullcontext()
    with bar as update, _CtrlC() as ctrl_c:
        for outcome in outcomes:
            ctrl_c.held = True
            tally.add(outcome)
            write(outcome.record)
            ctrl_c.held = False
            if outcome.strikes:
                for text in faults.among(outcome, plan.names):
                    duel_options.show_fault(text, again, outcome.number)
            if update and (time.monotonic() > due or tally.games == total):
                due = time.monotonic() + 0.1
                update(tally.games, total, _status(plan, tally))
            if tally.decided or ctrl_c.pressed:
                break
        if update and tally.decided:
            update(tally.games, tally.games, _status(plan, tally))
    if ctrl_c.pressed:
        output.note(f"Stopped after {tally.games:,} games.")
        if not tally.games:
            sys.exit(local_bots.INTERRUPTED)
    return not ctrl_c.pressed


class _CtrlC:
    """Ends a `with` block quietly, but never while a game is only half counted."""

    held = pressed = False

    def __enter__(self) -> Self:
        self._before = signal.signal(signal.SIGINT, self._handle)
        return self

    def _handle(self, *_: object) -> None:
        self.pressed = True
        if not self.held:
            raise KeyboardInterrupt

    def __exit__(self, kind: object, *_: object) -> bool:
        signal.signal(signal.SIGINT, self._before)
        self.pressed |= kind is KeyboardInterrupt
        return kind is KeyboardInterrupt


def _status(plan: "Plan", tally: "Tally") -> str:
    evidence = f", evidence {min(1, tally.sprt.progress):.0%}" if tally.sprt else ""
    return f"{plan.names[0]} wins {tally.wins[0] / tally.games:.1%}{evidence}"


def _report(plan: "Plan", tally: "Tally", as_json: bool, brief: bool) -> None:
    from unoarena._authoring.duel import report

    if as_json:
        output.print_json(report.as_json(plan, tally))
    elif brief:
        output.say(f"{report.title(plan, tally)}: {plan.names[tally.wins.index(1)]} wins.")
    else:
        output.print_table(*report.table(plan.names, tally), title=report.title(plan, tally))
        for verdict in report.verdicts(plan.names, tally):
            output.say(f"\n{verdict}")
    if price := report.price_of_luck(tally):
        output.note(f"\n{price}")


COMMANDS = [duel]
