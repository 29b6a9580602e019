"""Learn the weights of bot.py by policy gradient (REINFORCE): python train.py [GAMES]"""

import argparse

import numpy as np
from bot import FEATURES, WEIGHTS, features

from unoarena import rl

BATCH = 50
STEP = 0.4


def play(env, weights, rng):
    """One game: its reward, and the direction that makes its actions likelier."""
    env.reset()
    direction = np.zeros(FEATURES)
    while True:
        seen, reward, over, _, _ = env.last()
        if over:
            return reward, direction
        legal = np.flatnonzero(seen["action_mask"])
        rows = features(seen["observation"])[legal]
        scores = rows @ weights
        chances = np.exp(scores - scores.max())
        chances /= chances.sum()
        choice = rng.choice(len(legal), p=chances)
        direction += rows[choice] - chances @ rows
        env.step(legal[choice])


def train(games):
    env = rl.env("wilderness", seats=2, opponents=["random"])
    env.reset(seed=0)
    rng = np.random.default_rng(0)
    weights, spread = np.zeros(FEATURES), np.zeros(FEATURES)
    for played in range(BATCH, games + 1, BATCH):
        batch = [play(env, weights, rng) for _ in range(BATCH)]
        rewards, directions = map(np.array, zip(*batch, strict=True))
        gradient = (rewards - rewards.mean()) @ directions
        # Each weight moves by about STEP, however rare its feature (RMSProp).
        spread = 0.8 * spread + 0.2 * gradient**2
        weights += STEP * gradient / np.sqrt(spread + 1e-8)
        print(f"{played} games: won {np.mean(rewards > 0):.0%} of the last {BATCH}")
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train the learner against random.")
    parser.add_argument("games", type=int, nargs="?", default=3000)
    np.save(WEIGHTS, train(parser.parse_args().games))
    print(f"Saved {WEIGHTS}")
