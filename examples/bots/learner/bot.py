"""A bot that scores each action by a few features, with weights that train.py learns."""

from pathlib import Path

import numpy as np

from unoarena.rl import Encoding, PolicyBot

WEIGHTS = Path(__file__).with_name("weights.npy")
ENCODING = Encoding("wilderness")

# An action's first features say what it is: the words that end its name.
ENDINGS = ["draw", "pass", "challenge", "call-uno", "catch"]
ENDINGS += ["skip", "reverse", "draw-two", "wild", "draw-four"]
KINDS = np.array([[name.endswith(end) for end in ENDINGS] for name in ENCODING.actions], float)

# The next is how much of the hand has the colour that it plays or names.
SAME_COLOR = np.array(
    [
        [card.color is not None and f" {card.color}" in name for name in ENCODING.actions]
        for card in ENCODING.variant.cards
    ],
    float,
)

# The last is for playing a wild, and grows as the hand runs out of other cards.
PLAYS_WILD = np.array([name.startswith("play wild") for name in ENCODING.actions], float)
COLORED = np.array([not card.is_wild for card in ENCODING.variant.cards], float)

FEATURES = len(ENDINGS) + 2


def features(observation):
    """A row of features for each action."""
    hand = observation[ENCODING.parts["hand"]]
    return np.column_stack([KINDS, hand @ SAME_COLOR, PLAYS_WILD * 4 / (1 + hand @ COLORED) ** 2])


class Learner(PolicyBot):
    @classmethod
    def setup(cls):
        if not WEIGHTS.exists():
            raise FileNotFoundError("There are no weights yet. Run train.py first.")
        cls.weights = np.load(WEIGHTS)

    @classmethod
    def policy(cls, observations, masks):
        return [features(observation) @ cls.weights for observation in observations]
