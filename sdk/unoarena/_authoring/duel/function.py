"""`unoarena.duel`: the command's duel, for scripts and notebooks."""

import logging
import multiprocessing
import operator
import os
import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from unoarena import logs
from unoarena._authoring.duel import defaults, processes
from unoarena._authoring.duel.entrants import Entrant, Lineup, distinct_names
from unoarena._authoring.duel.plan import Plan
from unoarena._authoring.duel.referee import Referee
from unoarena._authoring.duel.report import NewFaults
from unoarena._authoring.duel.result import DuelResult
from unoarena._authoring.duel.saving import saving
from unoarena._authoring.duel.tally import Tally
from unoarena._authoring.lint import doubts, refuse_unplayable
from unoarena._bot import Bot
from unoarena._core.text import printable
from unoarena.errors import InvalidInputError
from unoarena.rules import Variant, get_variant

log = logging.getLogger("unoarena")

_Given = str | os.PathLike[str] | type[Bot]


def duel(
    *bots: _Given,
    variant: str | os.PathLike[str] | Variant = "wilderness",
    games: int | None = None,
    scoring: str = "round",
    target: int = 500,
    seed: int | None = None,
    sprt: bool = False,
    margin: float = defaults.MARGIN,
    move_time: float | None = None,
    jobs: int | None = None,
    save: str | os.PathLike[str] | None = None,
    luck: bool = False,
) -> DuelResult:
    """Play 2 to 10 bots against each other, as `unoarena duel` does with the same options.

    Each is a Bot class, or is named as for the command: `"greedy"`, `"sly.py(bonus=2)"`.
    `move_time` is in seconds. A duel with a class is played in this process, whatever `jobs` is.
    """
    _check_bots(bots)
    rules = get_variant(variant)
    rules.check_seats(len(bots))
    games = _whole("games", defaults.games(sprt) if games is None else games, defaults.MAX_GAMES)
    seed = defaults.seed() if seed is None else _whole("seed", seed, None, least=0)
    _check_number("margin", margin, *defaults.MARGINS)
    if move_time is not None:
        _check_number("move_time", move_time, 0.001, defaults.MAX_MOVE_TIME)
    specs = [os.fspath(bot) for bot in bots if not isinstance(bot, type)]
    jobs = _jobs(jobs, has_classes=len(specs) < len(bots))
    path = None if save is None else Path(save).expanduser()
    record = logs._recorder(path) if path else None

    with _keeping_generators(), closing(Lineup()) as lineup, saving(path) as write:
        entrants = _load(bots, specs, lineup)
        names = distinct_names(entrants)
        plan = Plan(
            names,
            rules,
            seed,
            games,
            str(scoring),
            target,
            move_time,
            record=record,
            luck=bool(luck),
        )
        plan.deal(1)
        classes = [entrant.bot for entrant in entrants]
        referee, tally = Referee(plan, classes), Tally(classes, margin if sprt else None, plan.luck)
        if jobs > 1:
            outcomes = processes.in_other_processes(referee, specs, jobs)
        else:
            outcomes = processes.in_this_process(referee, range(1, games + 1))
        faults = NewFaults()
        with closing(outcomes):
            for outcome in outcomes:
                tally.add(outcome)
                write(outcome.record)
                for text in faults.among(outcome, names):
                    log.warning("%s", printable(text))
                if tally.decided:
                    break
    return DuelResult._of(plan, tally)


def _check_bots(bots: Sequence[object]) -> None:
    example = 'as in: unoarena.duel(Mine, "greedy")'
    for bot in bots:
        is_class = isinstance(bot, type) and issubclass(bot, Bot)
        if not is_class and not isinstance(bot, str | os.PathLike):
            raise InvalidInputError(
                f"{repr(bot)[:80]} is neither a Bot class nor a bot's name or path. "
                f"Give each bot as an argument of its own, {example}"
            )
    if len(bots) < 2:
        raise InvalidInputError(f"A duel takes 2 to 10 bots, {example}")


def _load(bots: Sequence[_Given], specs: Sequence[str], lineup: Lineup) -> list[Entrant]:
    named = iter(lineup.load(specs))
    warnings, entrants = lineup.warnings(), []
    for bot in bots:
        if isinstance(bot, type):
            refuse_unplayable(bot)
            warnings += doubts(bot)
            entrants.append(Entrant(bot, bot.__name__.lower(), bot.__name__))
        else:
            entrants.append(next(named))
    for warning in dict.fromkeys(warnings):
        log.warning("Warning: %s", warning)
    return entrants


def _jobs(wanted: int | None, has_classes: bool) -> int:
    """Another process would not have a class, or not with what its owner has done to it since."""
    jobs = defaults.jobs() if wanted is None else _whole("jobs", wanted, defaults.MAX_JOBS)
    if has_classes and wanted is not None and jobs > 1:
        log.warning("Warning: a class plays in one process. For more, name it by its file.")
    # A process of a `multiprocessing.Pool` may have no children.
    return 1 if has_classes or multiprocessing.current_process().daemon else jobs


def _whole(name: str, value: Any, most: int | None, least: int = 1) -> int:
    with suppress(TypeError):
        if least <= (number := operator.index(value)) and (most is None or number <= most):
            return number
    bounds = f"from {least} to {most:,}" if most else f"of at least {least}"
    raise InvalidInputError(f"`{name}` is a whole number {bounds}, not {repr(value)[:80]}.")


def _check_number(name: str, value: object, least: float, most: float) -> None:
    if not (isinstance(value, int | float) and least <= value <= most):
        raise InvalidInputError(
            f"`{name}` is a number from {least:g} to {most:,g}, not {repr(value)[:80]}."
        )


@contextmanager
def _keeping_generators() -> Iterator[None]:
    """Each game seeds the shared ones, so the caller's next numbers would follow from its seed."""
    state, numpy = random.getstate(), sys.modules.get("numpy")
    numpy_state = numpy and numpy.random.get_state()
    try:
        yield
    finally:
        random.setstate(state)
        if numpy:
            numpy.random.set_state(numpy_state)
        elif numpy := sys.modules.get("numpy"):
            numpy.random.seed()
