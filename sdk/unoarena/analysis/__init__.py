"""Telling luck from skill, in games that have been played. It needs Numba."""

from unoarena._core.extras import needing
from unoarena._core.luck import METHOD as LUCK_METHOD

with needing("unoarena.analysis", "sim"):
    from unoarena.analysis._analysis import analyse
    from unoarena.analysis._judge import Mistake, mistakes
    from unoarena.analysis._luck import luck
    from unoarena.analysis._preparing import prepare
    from unoarena.analysis._report import Analysis, Cost, Example, Habit
    from unoarena.analysis._story import Moment, Story, Swing, story

__all__ = [
    "LUCK_METHOD",
    "Analysis",
    "Cost",
    "Example",
    "Habit",
    "Mistake",
    "Moment",
    "Story",
    "Swing",
    "analyse",
    "luck",
    "mistakes",
    "prepare",
    "story",
]
