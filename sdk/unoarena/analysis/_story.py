"""The story of a game: how each seat's chance of winning went, and where the cards turned it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Final

import numpy as np

from unoarena._core.game_log import GameLog
from unoarena.analysis._evaluator import new_evaluator
from unoarena.analysis._imagining import estimate
from unoarena.analysis._luck import course_of, graph_samples, total_luck
from unoarena.analysis._turn_starts import turn_starts
from unoarena.logs import _check_seat
from unoarena.rules import _codes
from unoarena.sim._engine import NO_ACTION

_NOTABLE: Final = 0.08
_MOST_SWINGS: Final = 8


@dataclass(frozen=True)
class Moment:
    move: int
    """How many events the game has had. A replay's address counts the same way."""
    chances: tuple[float, ...]
    """By seat."""


@dataclass(frozen=True)
class Swing:
    """A deal, or the draws between two decisions, that changed the game."""

    first_move: int
    last_move: int
    seat: int
    luck: float
    """What it added to that seat's chance. It is below 0 for bad luck."""


@dataclass(frozen=True)
class Story:
    moments: tuple[Moment, ...]
    """From before the deal to the end."""
    swings: tuple[Swing, ...]
    """The largest, in the order of the game."""
    luck: tuple[float, ...]
    """By seat. In one seat's story it has a single figure, for that seat's own deals and draws."""
    measured_moves: int
    """The move after which no luck is counted. That is the last, unless a seat left, say."""


def story(log: GameLog, seat: int | None = None) -> Story:
    """With every hand open, or from nothing but what one seat was shown."""
    if seat is not None:
        _check_seat(log, seat)
        log.verify()
        return _as_seen_by(log, seat)
    course = course_of(log, with_chances=True)
    moments = map(Moment, course.ends.tolist(), map(tuple, course.chances.tolist()))
    swings = (
        Swing(int(start) + 1, int(end), int(row.argmax()), float(row.max()))
        for start, end, row in zip(course.starts, course.ends, course.luck, strict=True)
    )
    measured = int(course.ends[course.measured - 1]) if course.measured else 0
    expected = np.clip(course.chances[0] - course.luck[0], 1e-9, 1)
    before_the_deal = Moment(0, tuple((expected / expected.sum()).tolist()))
    return Story(
        _to_the_end(log, [before_the_deal, *moments]),
        _largest(swings),
        total_luck(course),
        measured,
    )


def _as_seen_by(log: GameLog, seat: int) -> Story:
    """The other seats' styles are judged by their names alone, since their hands are hidden."""
    evaluator, kinds = new_evaluator(log.variant, log.bots), [*map(_codes.kind_of, log._codes)]
    samples, moments = graph_samples(kinds.count(_codes.PLAY) + kinds.count(_codes.DRAW) + 1), []
    for sight in turn_starts(log, seat):
        chances = estimate(sight, evaluator, [NO_ACTION], samples, seed=0).chances[0]
        moments.append(Moment(len(sight.codes), tuple(chances.tolist())))
    measured = kinds.index(_codes.LEAVE) if _codes.LEAVE in kinds else len(kinds)
    measured = 0 if log._deck else measured
    every = _to_the_end(log, [Moment(0, (1 / len(log.bots),) * len(log.bots)), *moments])
    own = [each for each in _own_swings(log, seat, every) if each.last_move <= measured]
    return Story(every, _largest(iter(own)), (math.fsum(each.luck for each in own),), measured)


def _own_swings(log: GameLog, seat: int, moments: tuple[Moment, ...]) -> Iterator[Swing]:
    """The first deal, and each turn that the seat began by drawing."""
    for before, after in pairwise(moments):
        code = log._codes[before.move]
        drew = _codes.kind_of(code) == _codes.DRAW and _codes.seat_of(code) == seat
        if drew or not before.move:
            change = after.chances[seat] - before.chances[seat]
            yield Swing(before.move + 1, after.move, seat, change)


def _to_the_end(log: GameLog, moments: list[Moment]) -> tuple[Moment, ...]:
    end = Moment(len(log._codes), tuple(np.eye(len(log.bots))[log.winner].tolist()))
    return *(each for each in moments if each.move < end.move), end


def _largest(swings: Iterator[Swing]) -> tuple[Swing, ...]:
    notable = sorted((s for s in swings if abs(s.luck) >= _NOTABLE), key=lambda s: -abs(s.luck))
    return tuple(sorted(notable[:_MOST_SWINGS], key=lambda swing: swing.first_move))
