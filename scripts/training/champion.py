"""Train the champion by self-play on the simulator.

    python scripts/training/champion.py sdk/unoarena/bots/_champion/weights.npz

The defaults made the weights that ship. docs/design/champion.md gives the method and its cost.
"""

import os

# More threads are no faster on matrices this small, and would add up in another order.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import time
from pathlib import Path

import click
import numpy as np
import ppo
from perceptron import Network
from selfplay import SECRETS, SelfPlay

from unoarena.bots._champion.features import FEATURES

TABLES = 1024
TURNS = 96
"""Decisions at each table between two rounds of learning."""
POLICY_WIDTHS = [FEATURES, 160, 80]
CRITIC_WIDTHS = [FEATURES + SECRETS, 128, 64]
RATE = 7e-4
TRACE = 0.7
ENTROPY_BONUS = 0.012
UPDATES_A_REPORT = 50


def play(games: SelfPlay, policy: Network, critic: Network, rng: np.random.Generator) -> ppo.Turn:
    asked = games.decisions()
    log_chances = ppo.log_softmax(policy(asked.rows), asked.starts)
    chosen = ppo.sample(log_chances, asked.starts, rng)
    ended, rewards = games.step(asked.actions[chosen])
    return ppo.Turn(asked, chosen, log_chances[chosen], critic(asked.secrets), ended, rewards)


@click.command()
@click.argument("weights", type=click.Path(dir_okay=False, writable=True, path_type=Path))
@click.option("--millions", default=200.0, show_default=True, help="Of decisions to learn from.")
@click.option("--seed", default=0, show_default=True)
def main(weights: Path, millions: float, seed: int) -> None:
    """Write the network to WEIGHTS, an .npz file, at each report."""
    click.echo("Compiling, which takes about half a minute.")
    rng = np.random.default_rng(seed)
    games = SelfPlay(TABLES, rng)
    policy, critic = Network(POLICY_WIDTHS, rng), Network(CRITIC_WIDTHS, rng)
    updates, began = max(1, round(millions * 1e6 / (TABLES * TURNS))), time.monotonic()
    won: list[bool] = []
    for update in range(1, updates + 1):
        left = 1 - (update - 1) / updates
        turns = [play(games, policy, critic, rng) for _ in range(TURNS)]
        ppo.estimate_advantages(turns, TRACE)
        bonus = ENTROPY_BONUS * (0.15 + 0.85 * left**2)
        for index in rng.permutation(TURNS):
            entropy = ppo.improve_policy(policy, turns[index], bonus, RATE * (0.03 + left))
            ppo.improve_critic(critic, turns[index], RATE * (0.1 + left))
        won += [x > 0 for turn in turns for x in turn.rewards[turn.ended & games.yardsticks, 0]]
        if update % UPDATES_A_REPORT == 0 or update == updates:
            np.savez(weights, *policy.average)
            click.echo(
                f"{update * TABLES * TURNS / 1e6:.1f} of {millions:g} million decisions in "
                f"{time.monotonic() - began:.0f} s; entropy {entropy:.3f}; "
                f"won {np.mean(won):.1%} of {len(won):,} rounds against greedy or random"
            )
            won = []


if __name__ == "__main__":
    main()
