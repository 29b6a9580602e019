"""Luck: what the cards that came were worth, less what any cards would have been worth.

Whatever the bots do, and however poor the estimates are, that has a mean of zero, since the cards
that came are as likely as any others. It is the chance term of AIVAT (Burch and others, 2018).
"""

import math
from typing import Final, NamedTuple

import numpy as np
from numba import float64, int64

from unoarena._core.game_log import GameLog
from unoarena._core.luck import MILLION, millionths
from unoarena.analysis._evaluator import (
    Evaluator,
    Model,
    add_estimate,
    model,
    new_evaluator,
    seed_for,
    watch,
)
from unoarena.analysis._steps import (
    STEPS,
    Steps,
    is_too_long,
    steps_of,
    take_step,
    try_step,
    turns_a_card,
)
from unoarena.sim._engine import NO_ACTION
from unoarena.sim._jit import jit, kernel
from unoarena.sim._records import Array
from unoarena.sim._rules import Rules, flatten
from unoarena.sim._table import EVENTS_KEPT, Table, random_word

SAMPLES: Final = 128
"""For each step that turns a card, of the real outcome and of other ones."""
MOST_STEPS: Final = 5000
"""A game's luck is that of its first so many steps, which bounds the work."""

_GRAPH_SAMPLES: Final = 400
_GRAPH_BUDGET: Final = 30_000


class Course(NamedTuple):
    """A game, with a row for each step."""

    starts: Array
    ends: Array
    """How many events came before the step, and by its end."""
    luck: Array
    chances: Array
    """After the step. These two have a column for each seat."""
    measured: int
    """How many of the steps have their luck."""


@jit
def _add_luck(
    rules: Rules,
    model: Model,
    evaluator: Evaluator,
    tables: Array,
    steps: Steps,
    step: int,
    samples: int,
    luck: Array,
) -> None:
    """The tables are the game's, one to try things on, and the game's before the step.

    An outcome with too many events to follow counts as even, whether it is real or not.
    """
    table, trial = tables[0], tables[1]
    for _ in range(samples):
        seed = random_word(table)
        tables[1] = tables[2]
        trial.random = random_word(table)
        try_step(rules, trial, steps, step)
        for weight in (-1 / samples, 1 / samples):
            if trial.event_count <= EVENTS_KEPT if weight < 0 else not is_too_long(steps, step):
                add_estimate(rules, model, evaluator, trial, seed, weight, luck)
            else:
                for seat in range(table.seats):
                    luck[seat] += weight / table.seats
            tables[1] = tables[0]


@kernel(
    *(Rules.one, Model.one, Evaluator.one, Table.many, STEPS),
    *(int64, float64[:, ::1], int64, float64[:, ::1]),
)
def follow(
    rules: Rules,
    model: Model,
    evaluator: Evaluator,
    tables: Array,
    steps: Steps,
    luck_samples: int,
    luck: Array,
    samples: int,
    chances: Array,
) -> None:
    """Fill in `luck` for as many steps as it has rows, and `chances` from so many `samples`."""
    table = tables[0]
    for step in range(len(steps.actions) if samples else len(luck)):
        if steps.actions[step] != NO_ACTION:
            watch(rules, model, evaluator, table, steps.actions[step])
        tables[2] = tables[0]
        take_step(rules, table, steps, step)
        if step < len(luck) and turns_a_card(steps, step):
            _add_luck(rules, model, evaluator, tables, steps, step, luck_samples, luck[step])
        # Each step has the same seeds, so that the line is smooth.
        for sample in range(samples):
            tables[1] = tables[0]
            tables[1].random = sample
            seed = random_word(tables[1])
            add_estimate(rules, model, evaluator, tables[1], seed, 1 / samples, chances[step])


def graph_samples(points: int) -> int:
    return max(4, min(_GRAPH_SAMPLES, _GRAPH_BUDGET // points))


def course_of(log: GameLog, *, with_chances: bool, luck_samples: int = SAMPLES) -> Course:
    """Luck is measured only while the draw pile is known to be in a uniformly random order.

    It is not in a game with a stacked deck, nor once a leaver's cards have gone under it.
    """
    stretches, rules = list(steps_of(log)), flatten(log.variant).rules
    evaluator = new_evaluator(log.variant, log.bots)
    starts = np.concatenate([steps.bounds[:-1] for _, steps in stretches])
    ends = np.concatenate([steps.bounds[1:] for _, steps in stretches])
    luck, chances = np.zeros((2, len(ends), len(log.bots)))
    measured = 0 if log._deck else min(len(stretches[0][1].actions), MOST_STEPS)
    samples, done = graph_samples(len(ends)) * with_chances, 0
    for tables, steps in stretches:
        tables[0].random = seed_for("luck", log)
        follow(
            rules,
            model(),
            evaluator,
            tables,
            steps,
            luck_samples,
            luck[done:measured],
            samples,
            chances[done:],
        )
        done += len(steps.actions)
    return Course(starts, ends, luck, chances, measured)


def total_luck(course: Course) -> tuple[float, ...]:
    """By seat, in whole millionths that add up to nothing."""
    sums = [millionths(math.fsum(column)) for column in course.luck.T]
    sums[sums.index(max(sums))] -= sum(sums)
    return tuple(each / MILLION for each in sums)


def luck(log: GameLog) -> tuple[float, ...]:
    """Each seat's luck in a game, in wins: 0.3 means that its cards were worth 0.3 of a win.

    A result of 1 or 0 less its luck has the same mean as the result, and far less noise. The same
    log gives the same figures on any machine. An altered log raises LogError.
    """
    return total_luck(course_of(log, with_chances=False))
