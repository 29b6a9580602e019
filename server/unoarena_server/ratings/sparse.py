"""The matrix of Newton's method for a large pool, most of whose versions have never met."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from unoarena_server.ratings import clusters
from unoarena_server.ratings.elimination import Factors

_MOST_TOLERANCE = 1e-2
# Over the prior's precision, this is a hundredth of a point.
_LEAST_RESIDUAL = 1e-5
# Iterations of conjugate gradients, after which a better guide is likely to be quicker.
_PATIENCE_WITH_THE_LAST = 40
_PATIENCE = 600

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]
# A rough inverse of the matrix: a preconditioner.
_Guide = Callable[[_Floats], _Floats]


class SparseMatrix:
    def __init__(self, count: int, first: _Indices, second: _Indices) -> None:
        self._shape = count, count
        self._pairs = first.astype(np.int32), second.astype(np.int32)
        met = csr_array((np.ones(len(first)), self._pairs), self._shape)
        self.field: _Indices = connected_components(met, directed=False)[1].astype(np.intp)
        self._guide: _Guide | None = None

    def fill(self, ties: _Floats, prior: _Floats) -> None:
        one_way = csr_array((ties, self._pairs), self._shape)
        self._ties, self._prior = one_way + one_way.T, prior

    def solve(self, gradient: _Floats) -> _Floats:
        """By conjugate gradients. With clusters for a guide, they seldom need the factors."""
        diagonal = self._ties.sum(axis=1) + self._prior
        matrix = diags_array(diagonal, format="csr") - self._ties
        # The next step corrects this one, whose own error is about the square of its length.
        tolerance = min(_MOST_TOLERANCE, np.abs(gradient / diagonal).max() ** 2)
        step = np.zeros(len(gradient))
        for guide, patience in self._guides():
            self._guide = guide
            step, unfinished = cg(
                matrix,
                gradient,
                step,
                rtol=tolerance,
                atol=_LEAST_RESIDUAL,
                maxiter=patience,
                M=LinearOperator(self._shape, guide, dtype=np.float64),
            )
            if not unfinished:
                break
        return step

    def _guides(self) -> Iterator[tuple[_Guide, int]]:
        if self._guide:
            yield self._guide, _PATIENCE_WITH_THE_LAST
        yield self._by_clusters(), _PATIENCE
        yield Factors(self._ties, self._prior).solve, _PATIENCE

    def _by_clusters(self) -> _Guide:
        """Each cluster moves as if all else stood still."""
        levels = [
            (cluster, outward + np.bincount(cluster, self._prior))
            for cluster, outward in clusters.levels(self._ties)
        ]
        return lambda residual: np.sum(
            [(np.bincount(cluster, residual) / own)[cluster] for cluster, own in levels], axis=0
        )

    def variances(self) -> _Floats:
        """The diagonal of the inverse.

        Most of it can be the variance of the field's mean, which the caller takes out. So one
        version in each field is held still, and its share is added in double precision.
        """
        self._guide = None  # Two sets of factors would take twice the memory.
        by_ties = np.argsort(-self._ties.log1p().sum(axis=1), kind="stable")
        free = np.ones(len(by_ties), np.bool_)
        free[by_ties[np.unique(self.field[by_ties], return_index=True)[1]]] = False
        of_mean = 1 / self._field_sums(self._prior)
        if not free.any():
            return of_mean
        ties, prior = self._ties[free], self._prior[free]
        factors = Factors(ties[:, free], prior + ties @ ~free)
        follows = np.ones(len(free))
        follows[free] -= factors.solve(prior)
        against_mean = follows**2 / self._field_sums(self._prior * follows) - of_mean
        against_mean[free] = factors.inverse_diagonal(against_mean[free])
        return of_mean + against_mean

    def _field_sums(self, values: _Floats) -> _Floats:
        return np.bincount(self.field, values)[self.field].astype(np.float64)
