"""Fit the styles of play that luck is measured with.

    python scripts/training/styles.py sdk/unoarena/analysis/styles.npz

The defaults made the styles that ship. The evaluator must then be trained again, and
docs/design/luck.md says what else a new version of the method takes.
"""

from pathlib import Path
from random import Random
from typing import NamedTuple

import click
import numba
import numpy as np
from rules_of_thumb import made_up
from scipy.optimize import minimize
from scipy.sparse import csr_array
from selfplay import mixed_variants

from unoarena import Bot, Game, GameLog, testing
from unoarena._core.terminal.output import progress
from unoarena.analysis._cues import CUES_AN_ACTION, WEIGHTS, Options, list_options
from unoarena.analysis._deck import Deck, deck_of
from unoarena.analysis._notes import Notes, note_events
from unoarena.analysis._outlook import AMOUNTS
from unoarena.analysis._steps import Steps, steps_of, take_step
from unoarena.analysis._styles import STYLES
from unoarena.bots import HOUSE_BOTS
from unoarena.bots.samples.bully import Bully
from unoarena.bots.samples.sly import Sly
from unoarena.sim._records import Array
from unoarena.sim._rules import Rules, flatten
from unoarena.sim._table import Table

KNOWN: list[type[Bot]] = [
    *(HOUSE_BOTS[name] for name in ("champion", "tactician", "greedy", "random")),
    *(Sly, Bully),
]
"""Each has a style of its own, in this order. The made-up bots share the others."""
MADE_UP = 120
KNOWN_SEATS = 0.4
"""The share of seats that they take."""
PULL = 0.05
"""Towards even odds, for cues that are seldom seen."""
ROUNDS_OF_SORTING = 3


TERMS = CUES_AN_ACTION + AMOUNTS


class Choices(NamedTuple):
    """Decisions, with a row for each of their options."""

    terms: csr_array
    """What each weight is multiplied by."""
    taken: Array
    opens: Array
    """Whether a row is its decision's first."""
    bots: Array

    def of(self, bots: Array) -> "Choices":
        return Choices(*(column[np.isin(self.bots, bots)] for column in self))

    def log_chances(self, scores: Array) -> Array:
        totals = np.logaddexp.reduceat(scores, np.flatnonzero(self.opens))
        return scores - totals[np.cumsum(self.opens) - 1]


@numba.njit
def _rows(
    rules: Rules, deck: Deck, table: Table, steps: Steps, notes: Notes, options: Options
) -> Array:
    """For each option: its weights' places, its terms, `taken`, `opens` and the seat."""
    rows, count = np.zeros((8 * len(steps.actions) + 200, 2 * TERMS + 3), np.float32), 0
    take_step(rules, table, steps, 0)
    for step in range(1, len(steps.actions)):
        note_events(rules, notes, table)
        list_options(rules, deck, table, notes, options)
        for option in range(options.count if 1 < options.count < len(rows) - count else 0):
            row, start = rows[count], options.groups[option]
            for at, cue in enumerate(options.cues[option]):
                row[at], row[TERMS + at] = cue, cue > 0
            for at, amount in enumerate(options.amounts[option], CUES_AN_ACTION):
                row[at], row[TERMS + at] = start + at - CUES_AN_ACTION, amount if start else 0
            row[:TERMS] += options.duel * WEIGHTS
            row[-3] = options.actions[option] == steps.actions[step]
            row[-2], row[-1] = option == 0, table.seat
            count += 1
        take_step(rules, table, steps, step)
    return rows[:count].copy()


def play(games: int, seed: int) -> Choices:
    bots, rng, found = [*KNOWN, *map(made_up, range(MADE_UP))], Random(seed), []
    shares = [KNOWN_SEATS / len(KNOWN)] * len(KNOWN) + [(1 - KNOWN_SEATS) / MADE_UP] * MADE_UP
    variants, chosen = mixed_variants(games, np.random.default_rng(seed))
    with progress("Games", games) as update:
        for number, variant in enumerate(variants[each] for each in chosen):
            seated = rng.choices(range(len(bots)), shares, k=rng.choice([2, 2, 2, 2, 2, 3, 4, 4]))
            game = Game(variant, len(seated), seed=rng.getrandbits(64))
            testing.play(game, [bots[each] for each in seated], seed=number)
            table, steps = next(steps_of(GameLog.from_game(game, [""] * len(seated))))
            about = flatten(variant).rules, deck_of(variant), table[0], steps
            rows = _rows(*about, Notes.new(), Options.new())
            rows[:, -1] = np.take(seated, rows[:, -1].astype(np.intp))
            found.append(rows)
            update(number + 1, games)
    rows = np.concatenate(found)
    places, starts = rows[:, :TERMS].astype(np.int32), np.arange(len(rows) + 1) * TERMS
    terms = csr_array(
        (rows[:, TERMS:-3].ravel(), places.ravel(), starts), (len(rows), 2 * WEIGHTS), float
    )
    terms.eliminate_zeros()
    return Choices(terms, *(rows[:, -3:-1].T > 0), rows[:, -1].astype(np.intp))


def fit(choices: Choices, start: Array, steps: int) -> Array:
    """The likeliest weights."""

    def loss(weights: Array) -> tuple[float, Array]:
        logs = choices.log_chances(choices.terms @ weights)
        slope = (np.exp(logs) - choices.taken) @ choices.terms + PULL * weights
        return PULL * weights @ weights / 2 - logs[choices.taken].sum(), slope

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x


@click.command()
@click.argument("styles", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@click.option("--games", default=18_000, show_default=True, help="To learn from.")
@click.option("--seed", default=0, show_default=True)
def main(styles: Path, games: int, seed: int) -> None:
    """Write the styles to STYLES, an .npz file.

    The made-up bots are sorted as in k-means: each goes to the style that explains it best, and
    each style is fitted to its bots.
    """
    choices, known = play(games, seed), len(KNOWN)
    weights = np.zeros((STYLES, 2 * WEIGHTS))
    members = np.r_[:STYLES, np.full(known + MADE_UP - STYLES, -1)]
    for sorting in range(ROUNDS_OF_SORTING + 1):
        last = sorting == ROUNDS_OF_SORTING
        for style in range(0 if last else known, STYLES):
            if len((own := choices.of(np.flatnonzero(members == style))).bots):
                weights[style] = fit(own, weights[style], 250 if last else 15)
        logs = choices.log_chances(choices.terms @ weights.T)[choices.taken]
        bots = choices.bots[choices.taken]
        fits = np.array([np.bincount(bots, column, len(members)) for column in logs.T])
        members[known:] = known + fits[known:, known:].argmax(axis=0)
        likelihood = np.exp(logs[np.arange(len(bots)), members[bots]].mean())
        click.echo(f"Sorting {sorting + 1}: the action taken has a chance of {likelihood:.3f}.")
    for style, bot in enumerate(KNOWN):
        click.echo(f"{bot.__name__}: {np.exp(logs[bots == style, style].mean()):.3f}")
    shares = np.bincount(members[bots], minlength=STYLES) + 0.01 * len(bots)
    np.savez_compressed(
        styles,
        *(x.astype(np.float32) for x in (shares / shares.sum(), weights.reshape(STYLES, 2, -1))),
    )


if __name__ == "__main__":
    main()
