"""Paying for the start before it is waited for."""

from unoarena.analysis._evaluator import model
from unoarena.analysis._imagining import sample
from unoarena.analysis._luck import follow
from unoarena.bots import Champion


def prepare() -> None:
    """Load the networks and the machine code now, and compile that if it is not cached."""
    follow.load()
    sample.load()
    model()
    Champion.setup()
