"""Each seat's chance of winning, from a position with every hand known.

One estimate plays a few decisions on, with each seat in a style that it may have, and asks the
network about the position that it reaches. Many estimates are averaged.
"""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Final, TypeVar

import numpy as np

from unoarena._core.game_log import GameLog
from unoarena.analysis import _network, _styles
from unoarena.analysis._cues import Options, list_options
from unoarena.analysis._deck import Deck, deck_of
from unoarena.analysis._features import Row, Survey, describe, survey
from unoarena.analysis._network import Activations, Network, prospects
from unoarena.analysis._notes import Notes, note_events
from unoarena.analysis._scores import Prospects, add_if_won_by, soften
from unoarena.analysis._styles import STYLES, Styles, choose, pick_style, prior_of, revise
from unoarena.rules import Variant, _actions
from unoarena.rules._actions import MAX_SEATS
from unoarena.rules._table import NOBODY
from unoarena.sim._engine import apply
from unoarena.sim._jit import inline, jit
from unoarena.sim._records import Array, Record, array
from unoarena.sim._rounds import ROUND
from unoarena.sim._rules import CATCH, TURN, Rules
from unoarena.sim._sets import any_in, stored
from unoarena.sim._table import HasGenerator, Table, random_word

DEPTH: Final = 12
"""Decisions that an estimate plays, before it goes on to the start of a turn."""
BY_STYLE: Final = -1.0

_MOST_DEPTH: Final = 48
"""In some variants, a turn that has a choice is long in coming."""

_R = TypeVar("_R", bound=Record)


class Model(Record):
    network: Network = array(Network.dtype)
    styles: Styles = array(Styles.dtype)


class Evaluator(Record):
    """What is known of one game's players, and room to work in."""

    random: int
    """For the players' choices. A table's own generator picks only cards."""
    deck: Deck = array(Deck.dtype)
    priors: Array = array(np.float64, MAX_SEATS, STYLES)
    beliefs: Array = array(np.float64, MAX_SEATS, STYLES)
    """Each seat's chance of having each style: before the game, and now."""
    challenges: Array = array(np.float64, MAX_SEATS)
    catches: Array = array(np.float64, MAX_SEATS)
    """How often each seat does these, where that is known from other games; or BY_STYLE."""
    notes: Notes = array(Notes.dtype)
    """They lack the events that the game's table still holds."""
    imagined: Notes = array(Notes.dtype)
    styles: Array = array(np.int64, MAX_SEATS)
    options: Options = array(Options.dtype)
    found: Survey = array(Survey.dtype)
    row: Row = array(Row.dtype)
    units: Activations = array(Activations.dtype)
    prospects: Prospects = array(Prospects.dtype)


def load_into(record: _R, path: Path) -> _R:
    with np.load(path) as saved:
        for name, key in zip(record.dtype.names or (), saved.files, strict=True):
            getattr(record, name)[:] = saved[key]
    return record


@cache
def model() -> Model:
    found = Model.new()
    load_into(found.network, _network.WEIGHTS)
    load_into(found.styles, _styles.FITTED)
    return found


def new_evaluator(variant: Variant, bots: Sequence[str]) -> Evaluator:
    evaluator = Evaluator.new()
    evaluator.deck = deck_of(variant)
    evaluator.priors[: len(bots)] = [prior_of(model().styles, bot) for bot in bots]
    evaluator.beliefs[:] = evaluator.priors
    evaluator.challenges[:] = evaluator.catches[:] = BY_STYLE
    return evaluator


def seed_for(purpose: str, log: GameLog) -> int:
    """It follows from the game's seed, and tells nothing of its shuffles."""
    return int.from_bytes(hashlib.sha256(f"{purpose} {log.seed}".encode()).digest()[:7])


@inline
def lot(source: HasGenerator) -> float:
    """A random number from 0 up to 1."""
    return (random_word(source) & 0xFFFFFFFF) / 2**32


@jit
def watch(rules: Rules, model: Model, evaluator: Evaluator, table: Table, action: int) -> None:
    """Learn from an action, which is about to be applied, what style its seat has."""
    note_events(rules, evaluator.notes, table)
    list_options(rules, evaluator.deck, table, evaluator.notes, evaluator.options)
    revise(
        model.styles,
        evaluator.options,
        action,
        evaluator.priors[table.seat],
        evaluator.beliefs[table.seat],
    )


@jit
def _add_prospects(
    rules: Rules, network: Network, evaluator: Evaluator, table: Table, weight: float, out: Array
) -> None:
    deck, found, row, known = evaluator.deck, evaluator.found, evaluator.row, evaluator.prospects
    survey(rules, deck, table, found)
    for seat in range(table.seats):
        if table.present[seat]:
            describe(rules, deck, table, evaluator.styles, found, seat, row)
            known.rounds[seat], known.left[seat] = prospects(network, row, evaluator.units)
    soften(table, known.rounds)
    for seat in range(table.seats):
        if table.scoring == ROUND:
            out[seat] += weight * known.rounds[seat]
        elif table.present[seat]:
            add_if_won_by(known, table, seat, weight * known.rounds[seat], out)


@inline
def _imagined_action(rules: Rules, styles: Styles, evaluator: Evaluator, table: Table) -> int:
    seat, chance = np.uint8(table.seat), lot(evaluator)
    note_events(rules, evaluator.imagined, table)
    if table.asking == CATCH and evaluator.catches[seat] != BY_STYLE:
        return _actions.CATCH if chance < evaluator.catches[seat] else _actions.LET_GO
    may_challenge = table.others >> _actions.CHALLENGE & 1 and not any_in(stored(table.playable))
    if may_challenge and evaluator.challenges[seat] != BY_STYLE:
        return _actions.CHALLENGE if chance < evaluator.challenges[seat] else _actions.ACCEPT
    list_options(rules, evaluator.deck, table, evaluator.imagined, evaluator.options)
    return choose(styles, evaluator.styles[seat], evaluator.options, chance)


@jit
def add_estimate(
    rules: Rules,
    model: Model,
    evaluator: Evaluator,
    table: Table,
    seed: int,
    weight: float,
    chances: Array,
) -> None:
    """Add one estimate of each seat's chance, times `weight`. It uses up the table.

    Two positions that are given one seed get the same styles and much the same cards, so their
    difference has little noise.
    """
    table.random, evaluator.random = seed, ~seed
    for seat in range(table.seats):
        evaluator.styles[seat] = pick_style(evaluator.beliefs[seat], lot(evaluator))
    decisions, evaluator.imagined = 0, evaluator.notes
    while table.winner == NOBODY and decisions < (DEPTH if table.asking == TURN else _MOST_DEPTH):
        apply(rules, table, _imagined_action(rules, model.styles, evaluator, table))
        decisions += 1
    if table.winner == NOBODY:
        _add_prospects(rules, model.network, evaluator, table, weight, chances)
    else:
        chances[table.winner] += weight
