"""Edmonds' algorithm for a largest matching, started from one that is nearly right.

Swiss pairing hands over its greedy pairs and needs the few leftovers fitted in with little
change. General libraries start afresh, and take seconds to weigh a field of hundreds.
"""

from collections import deque
from collections.abc import Sequence


def complete_matching(neighbours: Sequence[Sequence[int]], mates: list[int | None]) -> None:
    """Grow `mates` in place until no matching is larger. Whoever has a mate keeps having one."""
    for root in range(len(mates)):
        if mates[root] is None:
            _Search(neighbours, mates, root).augment()


class _Search:
    """A tree of paths from one unmatched vertex, whose edges are by turns unmatched and matched."""

    def __init__(
        self, neighbours: Sequence[Sequence[int]], mates: list[int | None], root: int
    ) -> None:
        self._neighbours = neighbours
        self._mates = mates
        self._came_from: dict[int, int] = {}
        # An odd cycle acts as one vertex, known by its base.
        self._base = list(range(len(mates)))
        self._outer = {root}
        self._queue = deque([root])

    def augment(self) -> None:
        """Find another unmatched vertex, if one can be reached, and flip the path to it."""
        while self._queue:
            vertex = self._queue.popleft()
            for other in self._neighbours[vertex]:
                if self._base[vertex] == self._base[other] or self._mates[vertex] == other:
                    continue
                if other in self._outer:
                    self._shrink(vertex, other)
                elif other not in self._came_from:
                    self._came_from[other] = vertex
                    mate = self._mates[other]
                    if mate is None:
                        self._flip(other)
                        return
                    self._reach(mate)

    def _reach(self, vertex: int) -> None:
        if vertex not in self._outer:
            self._outer.add(vertex)
            self._queue.append(vertex)

    def _bases_to_root(self, vertex: int) -> list[int]:
        bases = [self._base[vertex]]
        while (mate := self._mates[bases[-1]]) is not None:
            bases.append(self._base[self._came_from[mate]])
        return bases

    def _shrink(self, a: int, b: int) -> None:
        above_a = set(self._bases_to_root(a))
        base = next(each for each in self._bases_to_root(b) if each in above_a)
        cycle = set()
        for vertex, across in ((a, b), (b, a)):
            while self._base[vertex] != base and (mate := self._mates[vertex]) is not None:
                cycle |= {self._base[vertex], self._base[mate]}
                self._came_from[vertex] = across
                vertex, across = self._came_from[mate], mate
        for vertex, old in enumerate(self._base):
            if old in cycle:
                self._base[vertex] = base
                self._reach(vertex)

    def _flip(self, end: int | None) -> None:
        while end is not None:
            vertex = self._came_from[end]
            freed = self._mates[vertex]
            self._mates[end], self._mates[vertex] = vertex, end
            end = freed
