"""Styles of play: how likely each action is, and which style a seat seems to have.

A style has a weight for every cue and amount. An action's log-odds are the sum of its own.
"""

import math
import re
from pathlib import Path
from typing import Final

import numpy as np

from unoarena.analysis._cues import CUES_AN_ACTION, WEIGHTS, Options
from unoarena.analysis._exponential import exp
from unoarena.analysis._outlook import AMOUNTS
from unoarena.sim._jit import inline, jit
from unoarena.sim._records import Array, Record, array

FITTED = Path(__file__).with_name("styles.npz")

STYLES: Final = 16
HOUSE_STYLES: Final = {"champion": 0, "tactician": 1, "searcher": 1, "greedy": 2, "random": 3}

_SLIP: Final = 0.01
"""The chance of an action that its style does not explain."""
_CHANGE: Final = 0.01
"""The chance that a seat's next decision is in another style."""
_IMPOSTOR: Final = 0.002
"""The chance that a bot with a house bot's name plays otherwise."""


class Styles(Record):
    shares: Array = array(np.float32, STYLES)
    """How common each is."""
    weights: Array = array(np.float32, STYLES, 2, WEIGHTS)
    """For a larger table, and then for two seats."""


def prior_of(styles: Styles, bot: str) -> Array:
    """A bot's chance of having each style, before it has played. Only house bots are known."""
    prior = styles.shares.astype(np.float64)
    if (style := HOUSE_STYLES.get(re.split("[@#(]", bot)[0])) is not None:
        prior *= _IMPOSTOR
        prior[style] += 1 - _IMPOSTOR
    return prior


@inline
def _log_odds(weights: Array, options: Options, option: int) -> float:
    cues, amounts, start = options.cues[option], options.amounts[option], options.groups[option]
    a = b = c = d = np.float32(0)
    for at in range(0, CUES_AN_ACTION, 4):
        a, b = a + weights[cues[at]], b + weights[cues[at + 1]]
        c, d = c + weights[cues[at + 2]], d + weights[cues[at + 3]]
    if start:
        own = weights[start:]
        for at in range(0, AMOUNTS, 4):
            a, b = a + own[at] * amounts[at], b + own[at + 1] * amounts[at + 1]
            c, d = c + own[at + 2] * amounts[at + 2], d + own[at + 3] * amounts[at + 3]
    return float((a + b) + (c + d))


@jit
def _add_up_odds(styles: Styles, style: int, options: Options) -> float:
    """Fill in `options.totals` with the running total of the odds, and return the last."""
    weights, best, total = styles.weights[np.uint8(style), np.uint8(options.duel)], -math.inf, 0.0
    for option in range(options.count):
        options.totals[option] = _log_odds(weights, options, option)
        best = max(best, options.totals[option])
    for option in range(options.count):
        total += exp(options.totals[option] - best)
        options.totals[option] = total
    return total


@inline
def choose(styles: Styles, style: int, options: Options, lot: float) -> int:
    """An action, given a lot from 0 up to 1."""
    total = _add_up_odds(styles, style, options)
    chosen = 0
    for option in range(options.count - 1):
        chosen += options.totals[option] <= lot * total
    return int(options.actions[chosen])


@inline
def pick_style(belief: Array, lot: float) -> int:
    style, total = 0, 0.0
    for each in range(STYLES - 1):
        total += belief[each]
        style += total <= lot
    return style


@jit
def revise(styles: Styles, options: Options, action: int, prior: Array, belief: Array) -> None:
    """Bayes's rule, for a seat's chance of having each style, once it has taken an action."""
    evidence = 0.0
    for style in range(STYLES):
        total, before, taken = _add_up_odds(styles, style, options), 0.0, 0.0
        for option in range(options.count):
            taken += (options.totals[option] - before) * (options.actions[option] == action)
            before = options.totals[option]
        belief[style] *= taken / total + _SLIP / options.count
        evidence += belief[style]
    for style in range(STYLES):
        belief[style] = (1 - _CHANGE) * belief[style] / evidence + _CHANGE * prior[style]
