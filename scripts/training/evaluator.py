"""Train the evaluator that luck and costs are measured with.

    python scripts/training/evaluator.py sdk/unoarena/analysis/weights.npz

The defaults made the weights that ship. New weights are a new version of the method, and
docs/design/luck.md says what that takes.
"""

import os

# More threads are no faster on matrices this small, and would add up in another order.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import time
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from perceptron import Network
from population import Population
from sparse_rows import SparseRows

from unoarena.analysis._features import FEATURES
from unoarena.analysis._network import NARROW, OUTPUTS, POINTS, WIDE
from unoarena.bots._champion.network import activations
from unoarena.sim._records import Array

TABLES = 512
STEPS = 32
"""Turns at each table between two rounds of learning."""
RATE = 6e-4
TRACE = 0.4
POINTS_WEIGHT = 0.05
ANCHOR = 1e-4
"""Only differences between a table's log-odds matter, so without this their level would drift."""
UPDATES_A_REPORT = 500


class Step(NamedTuple):
    """A position at every table. The arrays are by seat."""

    rows: SparseRows
    chances: Array
    losses: Array
    """What each hand is expected to be worth at the end, counting a win as nothing."""
    ended: Array
    won: Array
    left: Array


def chances_of(outputs: Array, starts: Array) -> Array:
    """A softmax over each table's seats."""
    odds = np.exp(
        outputs[:, 0] - np.repeat(np.maximum.reduceat(outputs[:, 0], starts[:-1]), np.diff(starts))
    )
    return odds / np.repeat(np.add.reduceat(odds, starts[:-1]), np.diff(starts))


def play(tables: Population, network: Network) -> Step:
    rows = tables.rows()
    outputs = activations(network.layers, rows)[-1]
    chances = chances_of(outputs, tables.room.starts)
    return Step(rows, chances, (1 - chances) * np.clip(outputs[:, 1], 0, 8), *tables.step())


def targets(steps: list[Step]) -> list[tuple[Array, Array]]:
    """TD(λ)'s chances and losses, for all but the last step."""
    chances, losses, found = steps[-1].chances, steps[-1].losses, []
    for step in reversed(steps[:-1]):
        chances = np.where(step.ended, step.won, chances)
        losses = np.where(step.ended, step.left / POINTS, losses)
        found.append((chances, losses))
        chances = TRACE * chances + (1 - TRACE) * step.chances
        losses = TRACE * losses + (1 - TRACE) * step.losses
    return found[::-1]


def learn(
    network: Network, step: Step, target: tuple[Array, Array], starts: Array, rate: float
) -> float:
    layers, (chances, losses) = activations(network.layers, step.rows), target
    errors = chances_of(layers[-1], starts) - chances
    level = np.repeat(np.add.reduceat(layers[-1][:, 0], starts[:-1]), np.diff(starts))
    misjudged = POINTS_WEIGHT * ((1 - chances) * layers[-1][:, 1] - losses)
    network.descend(layers, np.stack([errors + ANCHOR * level, misjudged], axis=1) / TABLES, rate)
    return float(np.mean(errors**2))


@click.command()
@click.argument("weights", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@click.option("--millions", default=120.0, show_default=True, help="Of positions to learn from.")
@click.option("--seed", default=0, show_default=True)
def main(weights: Path, millions: float, seed: int) -> None:
    """Write the network to WEIGHTS, an .npz file, at each report."""
    click.echo("Compiling, which takes about half a minute.")
    rng = np.random.default_rng(seed)
    tables, network = Population(TABLES, rng), Network([FEATURES, WIDE, NARROW], rng, OUTPUTS)
    updates, steps = max(1, round(millions * 1e6 / (TABLES * STEPS))), [play(tables, network)]
    began, errors = time.monotonic(), []
    for update in range(1, updates + 1):
        steps = [steps[-1], *(play(tables, network) for _ in range(STEPS))]
        wanted, rate = targets(steps), RATE * (1.01 - update / updates)
        for index in rng.permutation(STEPS):
            errors.append(learn(network, steps[index], wanted[index], tables.room.starts, rate))
        if update % UPDATES_A_REPORT == 0 or update == updates:
            np.savez_compressed(weights, *(layer.astype(np.float16) for layer in network.average))
            click.echo(
                f"{update * TABLES * STEPS / 1e6:.1f} of {millions:g} million positions in "
                f"{time.monotonic() - began:.0f} s; squared error {np.mean(errors):.5f}"
            )
            errors = []


if __name__ == "__main__":
    main()
