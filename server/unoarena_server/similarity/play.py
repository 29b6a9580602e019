"""Which bots answer the same positions alike. No I/O.

Honest bots agree most of the time, since most choices are obvious. So what counts is whether two
agree where they depart from the ordinary way of playing that is nearest to them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unoarena._core.similarity.positions import NO_ANSWER

FEWEST_POSITIONS = 50
FEWEST_UNUSUAL = 12
"""Of the unusual choices that two bots have in common."""
LEAST_SHARE = 0.75
"""Of the positions in which either makes an unusual choice."""
FEWEST_WITH_A_HOUSE_BOT, LEAST_SHARE_WITH_A_HOUSE_BOT = 6, 0.6
"""The same two. They can be lower, since an upload meets few house bots and many other uploads."""

Answers = NDArray[np.uint8]
"""A row for each bot, and a column for each position."""


def as_rows(answers: Sequence[bytes], positions: int) -> Answers:
    padded = b"".join(each[:positions].ljust(positions, bytes([NO_ANSWER])) for each in answers)
    return np.frombuffer(padded, np.uint8).reshape(len(answers), positions)


@dataclass(frozen=True)
class Agreement:
    positions: int
    """That both answered."""
    same: int
    unusual: int
    unusual_same: int

    @property
    def share(self) -> float:
        return self.same / max(self.positions, 1)

    @property
    def is_notable(self) -> bool:
        return self._reaches(FEWEST_UNUSUAL, LEAST_SHARE)

    @property
    def is_like_a_house_bot(self) -> bool:
        return self._reaches(FEWEST_WITH_A_HOUSE_BOT, LEAST_SHARE_WITH_A_HOUSE_BOT)

    def _reaches(self, count: int, share: float) -> bool:
        needed = max(count, share * self.unusual)
        return self.positions >= FEWEST_POSITIONS and self.unusual_same >= needed


class PlayComparison:
    """Bots are known by their rows in `answers`."""

    def __init__(self, answers: Answers, ordinary: Answers) -> None:
        self._answers = answers
        self._answered = answers != NO_ANSWER
        self._nearest = ordinary[_matches(answers, ordinary).argmax(axis=1)]
        answered = self._answered.astype(np.float32)
        both = answered @ answered.T
        self.shares = _matches(answers, answers) / np.where(both >= FEWEST_POSITIONS, both, np.nan)
        """How often each two agree. NaN for those that have too few answers."""

    def candidates(self) -> Iterator[tuple[int, int]]:
        """The pairs that may be notable, the likeliest first."""
        unusual = self._answered & (self._answers != self._nearest)
        choices = np.where(unusual, self._answers, NO_ANSWER)
        original = unusual.sum(axis=1) >= FEWEST_UNUSUAL
        may_be = np.outer(original, original) & (_matches(choices, self._answers) >= FEWEST_UNUSUAL)
        first, second = np.nonzero(np.triu(may_be & (self.shares >= LEAST_SHARE), 1))
        for at in np.argsort(-self.shares[first, second], kind="stable"):
            yield int(first[at]), int(second[at])

    def agreement(self, first: int, second: int) -> Agreement:
        """By whichever of their two nearest ordinary ways leaves them less to explain."""
        ours, theirs = self._answers[[first, second]]
        both = self._answered[first] & self._answered[second]
        same = both & (ours == theirs)
        unusual = min(
            (both & ((ours != way) | (theirs != way)) for way in self._nearest[[first, second]]),
            key=np.count_nonzero,
        )
        return Agreement(*map(int, map(np.count_nonzero, (both, same, unusual, unusual & same))))


def _matches(first: Answers, second: Answers) -> NDArray[np.float32]:
    """In how many positions each row of one has the answer of each row of the other."""
    counts = np.zeros((len(first), len(second)), np.float32)
    for answer in np.setdiff1d(first, [NO_ANSWER]):
        counts += (first == answer).astype(np.float32) @ (second == answer).astype(np.float32).T
    return counts
