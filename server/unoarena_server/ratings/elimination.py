"""Cholesky's factors of a large pool's matrix, in tiles and in single precision.

The matrix is that of a network: off the diagonal stand the ties between versions, negated, and a
row adds up to that version's `excess`. Eliminating some versions leaves a matrix of the same kind,
so each diagonal can be added up afresh and nothing is subtracted, as in Grassmann, Taksar and
Heyman's algorithm. Single precision is then enough, however badly the matrix is conditioned.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from unoarena_server.ratings import clusters

_TILE = 384
# A product of two smaller numbers could be subnormal, and some processors are very slow at those.
_NEGLIGIBLE = 1e-15
_LAST_ROWS = 64
# To make an error of 4%, so many samples of so small a share must be five standard deviations out.
_SAMPLES = 384
_MOST_SAMPLED = 0.08

_Floats = NDArray[np.float64]
_Tile = NDArray[np.floating[Any]]


class Factors:
    def __init__(self, ties: csr_array, excess: _Floats) -> None:
        self._order = _order(ties)
        self._spans = [slice(at, at + _TILE) for at in range(0, len(excess), _TILE)]
        # For each column of tiles, those that are not all zero, by row. They hold minus the factor.
        self._below = _lower_tiles(ties[self._order][:, self._order], self._spans)
        # The inverses of the factor's tiles on the diagonal.
        self._pivots: list[_Tile] = []
        excess = excess[self._order]
        for column in range(len(self._spans)):
            self._eliminate(column, excess)

    def solve(self, vector: _Floats) -> _Floats:
        ordered = vector[self._order]
        parts = dict(self._forward({at: ordered[span] for at, span in enumerate(self._spans)}))
        for column in reversed(parts):
            parts[column] = self._pivots[column].T @ (parts[column] + self._pulled(column, parts))
        return self._unordered(list(parts.values()))

    def inverse_diagonal(self, offset: _Floats) -> _Floats:
        """The diagonal of the inverse, plus `offset`. Each sum is within 4% of the truth.

        An entry is the squared length of a column of the factor's inverse. Most of that lies in
        its own tile and in the last rows, which are exact, and the rest is sampled. A column in
        which the rest is more than a small share is worked out in full.
        """
        rng, count = np.random.default_rng(0), len(offset)
        offset = offset[self._order]
        parts: dict[int, _Tile] = {}
        sums = []
        for column, pivot in reversed(list(enumerate(self._pivots))):
            span = self._spans[column]
            from_end = count - 1 - np.arange(count)[span, None]
            samples = rng.standard_normal((len(pivot), _SAMPLES)) / math.sqrt(_SAMPLES)
            probes = [from_end == np.arange(_LAST_ROWS), samples * (from_end >= _LAST_ROWS)]
            own = np.hstack(probes, dtype=np.float32)
            later = _flushed(pivot.T @ _flushed(self._pulled(column, parts) + np.zeros_like(own)))
            parts[column] = later + pivot.T @ own
            known = offset[span] + _squares(pivot) + _squares(later[:, :_LAST_ROWS].T)
            sampled = _squares(later[:, _LAST_ROWS:].T)
            total = known + sampled
            if (unsure := sampled > _MOST_SAMPLED * total).any():
                units = np.eye(len(pivot), dtype=np.float32)[:, unsure]
                in_full = sum(_squares(part) for _, part in self._forward({column: units}))
                total[unsure] = offset[span][unsure] + in_full
            sums.append(total)
        return self._unordered(sums[::-1])

    def _eliminate(self, column: int, excess: _Floats) -> None:
        below, own_excess = self._below[column], excess[self._spans[column]]
        block = -below.pop(column).astype(np.float64)
        np.fill_diagonal(block, 0)
        outward = sum(tile.sum(axis=0, dtype=np.float64) for tile in below.values())
        np.fill_diagonal(block, own_excess + outward - block.sum(axis=0))
        inverse, _ = lapack.dtrtri(cholesky(block, lower=True, check_finite=False), lower=True)
        pivot = _flushed(inverse.astype(np.float32))
        self._pivots.append(pivot)
        passed_on = (inverse @ own_excess).astype(np.float32)
        for row, tile in below.items():
            below[row] = _flushed(_flushed(tile) @ pivot.T)
            excess[self._spans[row]] += below[row] @ passed_on
        for row, tile in below.items():
            for other, other_tile in below.items():
                if other <= row:
                    _add(self._below[other], row, tile @ other_tile.T)

    def _forward(self, parts: dict[int, _Tile]) -> Iterator[tuple[int, _Tile]]:
        """The factor's inverse times a matrix or a vector, both in parts by row of tiles."""
        while parts:
            column = min(parts)
            part = _flushed(self._pivots[column] @ _flushed(parts.pop(column)))
            yield column, part
            if part.any():
                for row, tile in self._below[column].items():
                    _add(parts, row, tile @ part)

    def _pulled(self, column: int, parts: dict[int, _Tile]) -> _Tile | int:
        return sum(tile.T @ parts[row] for row, tile in self._below[column].items())

    def _unordered(self, parts: list[Any]) -> _Floats:
        whole = np.empty(len(self._order))
        whole[self._order] = np.concatenate(parts)
        return whole


def _order(ties: csr_array) -> NDArray[np.intp]:
    """An order that leaves most tiles empty, or failing that, keeps close ties within a tile."""
    count = ties.shape[0]
    is_hub = np.diff(ties.indptr) > 10 * math.sqrt(count)
    others, hubs = np.flatnonzero(~is_hub), np.flatnonzero(is_hub)
    if not len(others):
        return hubs
    inner = ties[others][:, others]
    order = reverse_cuthill_mckee(inner, symmetric_mode=True)
    place, pairs = np.argsort(order), inner.tocoo()
    width = np.zeros(len(others), np.intp)
    np.maximum.at(width, pairs.row, place[pairs.row] - place[pairs.col])
    if width.mean() > count / 3:
        order = np.lexsort([cluster for cluster, _ in clusters.levels(inner)])
    return np.concatenate([others[order], hubs])


def _lower_tiles(ties: csr_array, spans: list[slice]) -> list[dict[int, _Tile]]:
    columns: list[dict[int, _Tile]] = [{} for _ in spans]
    for row, span in enumerate(spans):
        strip = ties[span].astype(np.float32).tocsc()
        for column in range(row + 1):
            tile = strip[:, spans[column]]
            if tile.nnz or column == row:
                columns[column][row] = tile.toarray(order="C")
    return columns


def _add(tiles: dict[int, _Tile], row: int, more: _Tile) -> None:
    if row in tiles:
        tiles[row] += more
    else:
        tiles[row] = more


def _squares(tile: _Tile) -> _Floats:
    """The sum of the squares in each column."""
    sums: _Floats = np.square(tile).sum(axis=0, dtype=np.float64)
    return sums


def _flushed(tile: _Tile) -> _Tile:
    if tile.dtype == np.float32:
        tile *= np.abs(tile) > _NEGLIGIBLE
    return tile
