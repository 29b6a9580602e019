"""Made-up pools of awkward shapes, in which a version has up to about 100 opponents."""

import math
from collections.abc import Callable, Mapping
from itertools import permutations

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from unoarena._core.confidence import Z95
from unoarena_server.ratings.fit import PRIOR_SPREAD

_SCALE = 400 / math.log(10)

_Ints = NDArray[np.int64]
# A row of versions for each table, and its games. Version 0 stands for `random`.
_Schedule = tuple[_Ints, _Ints]
_Shape = Callable[[np.random.Generator, int], _Schedule]


def _drawn(rng: np.random.Generator, count: int, legs: int, seats: int = 2) -> _Ints:
    seated = count - count % seats
    return np.concatenate([rng.permutation(count)[:seated].reshape(-1, seats) for _ in range(legs)])


def _near(count: int, reach: int) -> _Ints:
    gaps = range(1, reach + 1)
    return np.concatenate([np.arange(count - gap)[:, None] + [0, gap] for gap in gaps])


def _each(tables: _Ints, games: int) -> _Schedule:
    return tables, np.full(len(tables), games)


def _uneven(rng: np.random.Generator, tables: _Ints) -> _Schedule:
    """Half of the tables play one game, and a few play a million."""
    return tables, np.minimum(1 + rng.pareto(0.7, len(tables)) / 2, 1e6).astype(np.int64)


def _cliques(rng: np.random.Generator, count: int) -> _Schedule:
    near = _near(count, 99)
    inside, bridges = near[near[:, 0] // 100 == near[:, 1] // 100], _drawn(rng, count, 1)[::20]
    return np.concatenate([inside, bridges]), np.repeat([1000, 2], [len(inside), len(bridges)])


def _stars(rng: np.random.Generator, count: int) -> _Schedule:
    """All meet `random`, and half of them meet four more house bots."""
    spokes = [(hub, at) for at in range(5, count) for hub in range(5 if at % 2 else 1)]
    return _each(np.array(spokes), 200)


def _fields(rng: np.random.Generator, count: int) -> _Schedule:
    """Two large fields, and many of two versions."""
    half, third = count // 2, count // 3
    couples = np.arange(half + third, count - 1, 2)[:, None] + [0, 1]
    large = np.concatenate([_drawn(rng, half, 100), half + _drawn(rng, third, 100)])
    return np.concatenate([large, couples]), np.repeat([100, 10**6], [len(large), len(couples)])


SHAPES: dict[str, _Shape] = {
    "random": lambda rng, count: _each(_drawn(rng, count, 100), 100),
    "few-games": lambda rng, count: _each(_drawn(rng, count, 4), 2),
    "swiss": lambda rng, count: _each(_drawn(rng, count, 9), 100),
    "ladder": lambda rng, count: _each(_near(count, 50), 1000),
    "chain": lambda rng, count: _each(_near(count, 1), 10_000),
    "cliques": _cliques,
    "stars": _stars,
    "fields": _fields,
    "four-seats": lambda rng, count: _each(_drawn(rng, count, 33, seats=4), 100),
    "uneven": lambda rng, count: _uneven(rng, _drawn(rng, count, 100)),
    "uneven-ladder": lambda rng, count: _uneven(rng, _near(count, 50)),
}


def play(shape: str, count: int) -> tuple[_Ints, _Ints]:
    """A row of versions for each table, and a row of their wins. Higher versions are stronger."""
    rng = np.random.default_rng(1)
    tables, games = SHAPES[shape](rng, count)
    weights = 10 ** (np.sort(rng.normal(0, 200, count))[tables] / 400)
    return tables, rng.multinomial(games, weights / weights.sum(axis=1, keepdims=True))


def errors(
    tables: _Ints, wins: _Ints, fitted: Mapping[int, tuple[float, float]]
) -> tuple[float, float]:
    """The worst error of a rating, in points, and of an interval, as a share of the exact one.

    `fitted` has each version's Elo and half of its interval. The whole matrix is inverted in
    double precision, and shares no code with the fit.
    """
    ids, players = np.unique(tables, return_inverse=True)
    elos, margins = np.array([fitted[each] for each in ids.tolist()]).T
    count, precision = len(ids), (_SCALE / PRIOR_SPREAD) ** 2
    chances = 10 ** (elos[players] / 400)
    chances /= chances.sum(axis=1, keepdims=True)
    expected = wins.sum(axis=1, keepdims=True) * chances
    first, second = np.array(list(permutations(range(tables.shape[1]), 2))).T
    cells = players[:, first].ravel(), players[:, second].ravel()
    ties = coo_array(((expected[:, first] * chances[:, second]).ravel(), cells), (count, count))
    field = connected_components(ties)[1]
    sizes = np.bincount(field)[field]
    strengths = (elos - np.bincount(field, elos)[field] / sizes) / _SCALE
    gradient = np.bincount(players.ravel(), (wins - expected).ravel()) - precision * strengths
    matrix = (-ties).toarray(order="F")
    np.fill_diagonal(matrix, ties.sum(axis=1) + precision)
    # With so many games, even double precision loses the intervals beside the variance of a field's
    # mean. This holds each mean still, and changes nothing else.
    held = np.bincount(field, matrix.diagonal())[field] / sizes
    for at in range(count):
        matrix[:, at] += (field == field[at]) * held[at] / sizes[at]
    factor, _ = lapack.dpotrf(matrix, overwrite_a=True)
    step, _ = lapack.dpotrs(factor, gradient)
    inverse, _ = lapack.dtrtri(factor, overwrite_c=True)
    variances = np.einsum("ij,ij->i", inverse, inverse) - 1 / ((precision + held) * sizes)
    exact = Z95 * _SCALE * np.sqrt(variances)
    return _SCALE * float(np.abs(step).max()), float(np.abs(margins / exact - 1).max())
