"""A bot that plays by a small neural network, with weights that train.py learns."""

from pathlib import Path

import numpy as np

from unoarena.rl import PolicyBot

WEIGHTS = Path(__file__).with_name("weights.npz")


def network(weights, observations):
    """The hidden layer, and the outputs: a score for each action, and last the position's value."""
    hidden = np.maximum(observations @ weights["first"], 0)
    return hidden, hidden @ weights["second"]


class Learner(PolicyBot):
    @classmethod
    def setup(cls):
        if not WEIGHTS.exists():
            raise FileNotFoundError("There are no weights yet. Run train.py first.")
        cls.weights = dict(np.load(WEIGHTS))

    @classmethod
    def policy(cls, observations, masks):
        return network(cls.weights, observations)[1][:, :-1]
