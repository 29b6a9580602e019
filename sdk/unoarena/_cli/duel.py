"""`unoarena duel`."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO

import click

from unoarena._cli import local_bots
from unoarena._core.cores import usable_cores
from unoarena._core.terminal import output
from unoarena._core.text import printable
from unoarena.errors import InvalidInputError, LogError
from unoarena.rules import Scoring, get_variant

if TYPE_CHECKING:
    from unoarena._authoring.duel.plan import Plan
    from unoarena._authoring.duel.referee import Outcome
    from unoarena._authoring.duel.tally import Tally
    from unoarena._bot import Bot

_HUMAN = "human"
_DEFAULT_GAMES = 2000
_DEFAULT_SPRT_GAMES = 1_000_000
_MOST_FAULTS_SHOWN = 5
_INTERRUPTED = 130


@click.command()
@click.argument("specs", metavar="BOT BOT...", nargs=-1, required=True)
@click.option(
    "--variant", default="wilderness", show_default=True, help="A name or a variant file."
)
@click.option(
    "--games",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help=f"How many games.  [default: {_DEFAULT_GAMES}; with --sprt, as many as it takes]",
)
@click.option("--scoring", type=click.Choice([s.value for s in Scoring], False), default="round")
@click.option("--target", default=500, show_default=True, help="For points and low-score.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Repeat a run exactly.")
@click.option(
    "--sprt", is_flag=True, help="Stop on knowing whether the first bot beats the second."
)
@click.option(
    "--margin",
    type=click.FloatRange(0.5, 400),
    default=10,
    show_default=True,
    metavar="ELO",
    help="The smallest lead that --sprt must not miss.",
)
@click.option("--move-time", type=local_bots.duration, metavar="TIME", help="A clock, such as 1s.")
@click.option(
    "--jobs", type=click.IntRange(1, 60), metavar="N", help="Processes.  [default: cores]"
)
@click.option("--save", type=click.Path(path_type=Path), help="Write the games to this file.")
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
    move_time: float | None,
    jobs: int | None,
    save: Path | None,
    only: int | None,
    debug: bool,
    as_json: bool,
) -> None:
    """Play 2 to 10 bots against each other, with no arena, and say which is stronger.

    A BOT is a house bot's name, file.py, a folder, a zip, module:Class, or `human` to play
    yourself. A folder with a bot.toml is a program in any language.
    """
    local_bots.restart_with_fixed_hashes("duel")
    import secrets

    from unoarena._authoring.duel import processes
    from unoarena._authoring.duel.plan import Plan
    from unoarena._authoring.duel.referee import Referee
    from unoarena._authoring.duel.tally import Tally

    human = _HUMAN in map(str.lower, specs)
    if len(specs) == 1:
        raise InvalidInputError(f"A duel takes 2 to 10 bots. Try: unoarena duel {specs[0]} greedy")
    if only and seed is None:
        raise InvalidInputError("--game needs the --seed of the run that the game was in.")
    if human and move_time:
        raise InvalidInputError("A person plays without a clock. Leave out --move-time.")
    if _given("target") and not _given("scoring"):
        raise InvalidInputError("--target needs --scoring points or --scoring low-score.")
    if _given("margin") and not sprt:
        raise InvalidInputError("--margin needs --sprt.")
    games = games or (1 if human else _DEFAULT_SPRT_GAMES if sprt else _DEFAULT_GAMES)
    games, seed = max(games, only or 0), secrets.randbelow(10**9) if seed is None else seed
    rules = get_variant(variant)
    rules.check_seats(len(specs))
    jobs = 1 if human or only or debug else jobs or min(60, usable_cores())

    with local_bots.ending_at_ctrl_c(debug), local_bots.bot_output_to_stderr():
        bots, names = _load(specs)
        plan = Plan(names, rules, seed, games, scoring, target, move_time, not human, bool(save))
        plan.deal(1)
        referee, tally = Referee(plan, bots), Tally(bots, margin if sprt else None)
        referee.on_error = local_bots.post_mortem if debug else None
        if human:
            from unoarena._authoring.terminal_game import Human

            referee.on_deal = Human.sit_down
        numbers = range(only, only + 1) if only else range(1, games + 1)
        if jobs > 1:
            outcomes = processes.in_other_processes(referee, specs, jobs)
        else:
            outcomes = processes.in_this_process(referee, numbers)
        again = [] if only or human else _command(specs, variant, plan, referee.in_blocks)
        with closing(outcomes), _saving(save) as file:
            finished = _count(outcomes, plan, tally, file, again, not (human or only or debug))

    _report(plan, tally, as_json, brief=len(numbers) == 1)
    if save and tally.games:
        watch = local_bots.command_line(["unoarena", "replay", str(save), "--game", f"{only or 1}"])
        output.note(f"Saved. To watch a game: {watch}")
    if not finished:
        sys.exit(_INTERRUPTED)


def _given(option: str) -> bool:
    source = click.get_current_context().get_parameter_source(option)
    return source is not click.core.ParameterSource.DEFAULT


def _load(specs: Sequence[str]) -> tuple[list[type["Bot"]], tuple[str, ...]]:
    """The bots, and a different name for each."""
    from unoarena._authoring.loading import load_bots, warnings_for

    bots = [spec for spec in specs if spec.lower() != _HUMAN]
    loaded = load_bots(bots)
    found = {spec: (one.bot, one.name) for spec, one in zip(bots, loaded, strict=True)}
    for warning in dict.fromkeys(text for one in loaded for text in warnings_for(one)):
        output.note(f"Warning: {warning}")
    for spec in set(specs) - set(bots):
        from unoarena._authoring.terminal_game import Human

        found[spec] = (Human, _HUMAN)
    stems = []
    for spec in specs:
        bot, name = found[spec]
        taken = any(other is not bot and same == name for other, same in found.values())
        stems.append(spec if taken else name)
    counts = [stems[: index + 1].count(stem) for index, stem in enumerate(stems)]
    names = (f"{stem}#{n}" if n > 1 else stem for stem, n in zip(stems, counts, strict=True))
    return [found[spec][0] for spec in specs], tuple(names)


def _command(specs: Sequence[str], variant: str, plan: "Plan", batches: bool) -> list[str]:
    words = ["unoarena", "duel", *specs, "--variant", variant, "--seed", str(plan.seed)]
    if plan.scoring != Scoring.ROUND:
        words += ["--scoring", plan.scoring, "--target", str(plan.target)]
    if plan.move_time:
        words += ["--move-time", f"{plan.move_time:f}".rstrip("0").rstrip(".") + "s"]
    # The number of games settles which ones share a batch.
    return [*words, "--games", str(plan.games)] if batches else words


@contextmanager
def _saving(path: Path | None) -> Iterator[TextIO | None]:
    """An earlier file is replaced only if it holds games, and only once there are new ones."""
    from unoarena import logs

    if path is None:
        yield None
        return
    if path.is_dir():
        raise InvalidInputError(f"{path} is a folder. Name a file, such as {path / 'games.jsonl'}.")
    if path.is_file():
        try:
            next(logs.read(path), None)
        except LogError:
            raise InvalidInputError(
                f"{path} exists and does not hold games. Choose another name for --save."
            ) from None
    with logs._replacing(path) as file:
        yield file


def _count(
    outcomes: Iterator["Outcome"],
    plan: "Plan",
    tally: "Tally",
    file: TextIO | None,
    again: list[str],
    with_progress: bool,
) -> bool:
    """Take in outcomes until there are enough; False if Ctrl-C came first."""
    shown: set[object] = set()
    total, due = None if tally.sprt else plan.games, 0.0
    bar = output.progress("Games", total) if with_progress else nullcontext()
    with bar as update, _CtrlC() as ctrl_c:
        for outcome in outcomes:
            ctrl_c.held = True
            tally.add(outcome)
            if file:
                file.write(outcome.log)
            ctrl_c.held = False
            if outcome.strikes:
                _show_new_faults(outcome, plan, shown, again)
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
            sys.exit(_INTERRUPTED)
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


def _show_new_faults(
    outcome: "Outcome", plan: "Plan", shown: set[object], again: list[str]
) -> None:
    for entrant, seat, fault, _ in outcome.strikes:
        key = (plan.names[entrant].partition("#")[0], fault.signature)
        if key in shown or len(shown) >= _MOST_FAULTS_SHOWN:
            continue
        shown.add(key)
        text = f"A strike for {plan.names[entrant]} in game {outcome.number}, seat {seat}:\n{fault}"
        if again:
            command = local_bots.command_line([*again, "--game", str(outcome.number)])
            text += f"\nTo play that game again in one process (add --pdb to debug):\n  {command}"
        # Past the progress bar, which would break the command over lines, and erasing it first.
        erase = "\r\x1b[2K" if os.isatty(2) else ""
        click.echo(f"{erase}{printable(text)}\n", file=sys.__stderr__)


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


COMMANDS = [duel]
