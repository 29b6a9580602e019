"""A matrix of sparse rows, with the two products that the evaluator's first layer needs.

SciPy's own are several times slower, since they are not compiled for the machine.
"""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from unoarena.analysis._features import FEATURES
from unoarena.analysis._network import WIDE, summing
from unoarena.sim._records import Array

_sum_rows = summing(WIDE)


@dataclass(frozen=True)
class SparseRows:
    starts: Array
    places: Array
    values: Array

    @property
    def T(self) -> Self:  # noqa: N802
        return type(self)(*_transpose(self.starts, self.places, self.values))

    def __matmul__(self, other: Array) -> Array:
        return _multiply(self.starts, self.places, self.values, np.ascontiguousarray(other))


@numba.njit
def _multiply(starts: Array, places: Array, values: Array, other: Array) -> Array:
    product, zeros = np.empty((len(starts) - 1, WIDE), np.float32), np.zeros(WIDE, np.float32)
    for row in range(len(product)):
        start, count = starts[row], starts[row + 1] - starts[row]
        _sum_rows(other, places[start:], values[start:], count, zeros, product[row])
    return product


@numba.njit
def _transpose(starts: Array, places: Array, values: Array) -> tuple[Array, Array, Array]:
    ends = np.zeros(FEATURES + 1, np.int64)
    for place in places:
        ends[np.uint32(place + 1)] += 1
    firsts = np.cumsum(ends)
    free, rows, moved = firsts.copy(), np.empty_like(places), np.empty_like(values)
    for row in range(len(starts) - 1):
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            to = np.uint64(free[np.uint32(places[at])])
            rows[to], moved[to] = row, values[at]
            free[np.uint32(places[at])] += 1
    return firsts, rows, moved
