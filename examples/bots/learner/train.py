"""Learn the weights of bot.py by advantage actor-critic: python train.py [MILLIONS OF STEPS]"""

import argparse

import numpy as np
from bot import WEIGHTS, network

from unoarena import rl

GAMES = 1024
STEPS = 16
"""In each game, between two rounds of learning."""
HIDDEN = 96
RATE = 0.0007
CURIOSITY = 0.01
"""The weight of the bonus for keeping several actions likely (entropy)."""
TRACE = 0.8
ROWS = np.arange(GAMES)


def chances_of(outputs, masks):
    scores = outputs[:, :-1]
    odds = np.exp(np.clip(scores, -30, 30)) * masks
    return odds / odds.sum(axis=1, keepdims=True)


def play(env, seen, weights, rng):
    """Some steps of every game, and what the agent sees after them."""
    steps = []
    for _ in range(STEPS):
        outputs = network(weights, seen["observation"])[1]
        totals = chances_of(outputs, seen["action_mask"]).cumsum(axis=1)
        actions = (totals >= totals[:, -1:] * (1 - rng.random((GAMES, 1), np.float32))).argmax(1)
        following, rewards, over, _, _ = env.step(actions)
        steps.append((seen, actions, outputs[:, -1], rewards, over))
        seen = following
    return steps, seen


def gradients(weights, seen, actions, advantages, targets):
    """The direction that makes good actions likelier, and values truer."""
    hidden, outputs = network(weights, seen["observation"])
    slope = np.empty_like(outputs)
    chances = chances_of(outputs, seen["action_mask"])
    surprises = -np.log(chances + 1e-9)
    surprises -= (chances * surprises).sum(axis=1, keepdims=True)
    slope[:, :-1] = chances * (CURIOSITY * surprises - advantages[:, None])
    slope[ROWS, actions] += advantages
    slope[:, -1] = targets - outputs[:, -1]
    inner = slope @ weights["second"].T * (hidden > 0)
    return {"first": seen["observation"].T @ inner, "second": hidden.T @ slope}


def train(millions):
    env = rl.vector_env(opponents=["heuristic"], num_envs=GAMES, autoreset_mode="same-step")
    seen, _ = env.reset(seed=0)
    rng = np.random.default_rng(0)
    shapes = {
        "first": (env.encoding.size, HIDDEN),
        "second": (HIDDEN, len(env.encoding.actions) + 1),
    }
    weights = {
        name: 0.03 * rng.standard_normal(shape, np.float32) for name, shape in shapes.items()
    }
    spreads = {name: np.ones_like(layer) for name, layer in weights.items()}
    rounds, results = max(1, round(millions * 1e6 / (GAMES * STEPS))), []
    for done in range(1, rounds + 1):
        steps, seen = play(env, seen, weights, rng)
        later, advantages = network(weights, seen["observation"])[1][:, -1], 0
        for before, actions, values, rewards, over in reversed(steps):
            advantages = np.where(over, rewards, later + TRACE * advantages) - values
            later = values
            found = gradients(weights, before, actions, advantages, values + advantages)
            # Each weight moves by about the same, however rare its card (RMSProp).
            for name, gradient in found.items():
                spreads[name] += 0.01 * (gradient**2 + 1e-4 - spreads[name])
                weights[name] += RATE * (1.05 - done / rounds) * gradient / np.sqrt(spreads[name])
            results += list(rewards[over] > 0)
        if done % 100 == 0 or done == rounds:
            print(
                f"{done / rounds:4.0%} done: won {np.mean(results):.1%} of {len(results):,} games"
            )
            results = []
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train the learner against the heuristic.")
    parser.add_argument("millions", type=float, nargs="?", default=20, help="of steps")
    np.savez(WEIGHTS, **train(parser.parse_args().millions))
    print(f"Saved {WEIGHTS}")
