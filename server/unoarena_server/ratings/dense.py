"""The matrix of Newton's method for a small pool, which needs only NumPy."""

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]


class DenseMatrix:
    def __init__(self, count: int, first: _Indices, second: _Indices) -> None:
        self._count, self._cells = count, first * count + second
        met = np.zeros((count, count), np.bool_)
        met[first, second] = met[second, first] = True
        self.field = _fields(met)

    def fill(self, ties: _Floats, prior: _Floats) -> None:
        count, field = self._count, self.field
        one_way = np.bincount(self._cells, ties, count * count).reshape(count, count)
        matrix = (-one_way - one_way.T).astype(np.float64, copy=False)
        matrix[np.diag_indices(count)] += prior - matrix.sum(axis=1)
        # Games say nothing about a field's mean, so with many the matrix is nearly singular.
        # Holding each mean still cures that, and takes a known constant off the inverse.
        stiffness, total = matrix.diagonal().mean() / prior.mean(), np.bincount(field, prior)[field]
        matrix += (field[:, None] == field) * np.outer(stiffness * prior / total, prior)
        self._matrix: _Floats = matrix
        self._taken_off: _Floats = stiffness / (total * (1 + stiffness))

    def solve(self, gradient: _Floats) -> _Floats:
        step = np.linalg.solve(self._matrix, gradient)
        return step + self._taken_off * np.bincount(self.field, gradient)[self.field]

    def variances(self) -> _Floats:
        return np.linalg.inv(self._matrix).diagonal() + self._taken_off


def _fields(met: NDArray[np.bool_]) -> _Indices:
    """Label the versions, so that those connected by games share a label."""
    field = np.full(len(met), -1, np.intp)
    for first in range(len(met)):
        reached = np.array([first] if field[first] < 0 else [], np.intp)
        while len(reached):
            field[reached] = first
            reached = np.flatnonzero(met[reached].any(axis=0) & (field < 0))
    return field
