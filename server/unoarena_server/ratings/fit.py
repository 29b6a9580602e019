"""Elo as a Bradley–Terry fit, in Luce's winner-takes-it form at three seats or more.

A version of strength s wins a game with a chance in proportion to exp(s). Newton's method finds
the likeliest strengths, and the curvature there gives the intervals.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from unoarena._core.confidence import Z95
from unoarena._core.elo import ANCHOR_ELO
from unoarena_server.ratings.dense import DenseMatrix
from unoarena_server.ratings.intervals import ELO_PER_STRENGTH

PRIOR_SPREAD = 400.0  # In Elo: the standard deviation of a version around its field's mean.
MOST_DENSE = 1100
"""Above this many versions, leaves apart, the matrix is sparse. The largest tournament is under."""

_PRIOR_PRECISION = (ELO_PER_STRENGTH / PRIOR_SPREAD) ** 2
_MOST_STEPS = 100
_LONGEST_STEP = 2.0
# Newton's method squares its error, so a step this short leaves about a millionth of a point.
_LAST_STEP = 1e-4
# The share of a sum over all the games that may be rounding.
_ROUNDING = 1e-14

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Rating:
    """A version's Elo, its 95% interval against the field's mean, and the games behind it."""

    elo: float
    low: float
    high: float
    games: int
    anchor_margin: float | None
    """Half the 95% interval of its lead over the anchor, if games connect the two."""


@dataclass(frozen=True, slots=True)
class _Tables:
    """All the tables of one size: a row for each seat and a column for each table."""

    players: _Indices
    wins: _Floats
    games: _Floats

    def chances(self, strengths: _Floats) -> _Floats:
        weights = np.exp(strengths)[self.players]
        weights /= weights.sum(axis=0)
        return weights

    def pairs(self) -> _Indices:
        """Every two versions that share a table, in two rows."""
        return self.players[np.array(np.triu_indices(len(self.players), 1))].reshape(2, -1)

    def ties(self, chances: _Floats) -> _Floats:
        """Fisher's information: how sharply the games tie each of `pairs` together."""
        first, second = np.triu_indices(len(chances), 1)
        return (self.games * chances[first] * chances[second]).ravel()


class _Matrix(Protocol):
    """Made for some pairs of versions, and filled with their ties and each version's prior."""

    field: _Indices
    """A label for each version. Those connected by games share one."""

    def fill(self, ties: _Floats, prior: _Floats) -> None: ...
    def solve(self, gradient: _Floats) -> _Floats: ...
    def variances(self) -> _Floats: ...


class _Curvature:
    """The matrix of Newton's method.

    Most uploads only ever play their trial. A version with a single opponent is a leaf: it is
    folded into that opponent's row, exactly, and takes no place in the matrix.
    """

    def __init__(self, blocks: list[_Tables], count: int) -> None:
        self._blocks = blocks
        self._opponents = blocks[-1].players[0]
        self._core = count - len(self._opponents)
        pairs = np.concatenate([block.pairs() for block in blocks], axis=1)
        self._pairs = pairs.shape[1] - len(self._opponents)
        kind: Callable[[int, _Indices, _Indices], _Matrix] = DenseMatrix
        if self._core > MOST_DENSE:
            # SciPy is loaded only for a pool that needs it.
            from unoarena_server.ratings.sparse import SparseMatrix

            kind = SparseMatrix
        self._matrix = kind(self._core, pairs[0, : self._pairs], pairs[1, : self._pairs])

    def move_to(self, chances: list[_Floats]) -> None:
        each = zip(self._blocks, chances, strict=True)
        ties = np.concatenate([block.ties(chance) for block, chance in each])
        self._own = ties[self._pairs :] + _PRIOR_PRECISION
        self._pull = ties[self._pairs :] / self._own
        prior = 1.0 + np.bincount(self._opponents, self._pull, self._core)
        self._matrix.fill(ties[: self._pairs], _PRIOR_PRECISION * prior)

    def fields(self) -> _Indices:
        return np.concatenate([self._matrix.field, self._matrix.field[self._opponents]])

    def solve(self, gradient: _Floats) -> _Floats:
        leaves = gradient[self._core :]
        folded = np.bincount(self._opponents, self._pull * leaves, self._core)
        step = self._matrix.solve(gradient[: self._core] + folded)
        return np.concatenate([step, leaves / self._own + self._pull * step[self._opponents]])

    def variances(self) -> _Floats:
        core = self._matrix.variances()
        return np.concatenate([core, 1 / self._own + self._pull**2 * core[self._opponents]])


def fit(
    results: Iterable[tuple[tuple[int, ...], tuple[float, ...]]], anchor: int | None
) -> dict[int, Rating]:
    """Rate every version that has played, from (version ids at a table, wins of each).

    `anchor` is rated exactly 1000. A field that no games connect to it averages 1000.
    """
    played = [result for result in results if len(result[0]) > 1 and any(result[1])]
    sizes = np.fromiter((len(table) for table, _ in played), np.intp, len(played))
    versions = np.fromiter(chain.from_iterable(table for table, _ in played), np.int64)
    wins = np.fromiter(chain.from_iterable(won for _, won in played), np.float64)
    return fit_arrays(sizes, versions, wins, anchor)


def fit_arrays(
    sizes: _Indices, versions: NDArray[np.int64], wins: _Floats, anchor: int | None
) -> dict[int, Rating]:
    """`fit`, from the size of each table, and their versions and wins laid end to end.

    Every table must have two versions or more, and a game.
    """
    if len(wins) != len(versions):
        raise ValueError("Each version at a table needs one count of wins.")
    if not len(sizes):
        return {}
    ids, blocks = _gather(sizes, versions, wins)
    count = len(ids)
    strengths, curvature = _maximise(blocks, count)
    field = curvature.fields()

    # Intervals are against the field's mean, so that mean's own variance is taken out.
    variances = curvature.variances() - 1 / (_PRIOR_PRECISION * np.bincount(field)[field])
    margins = _margin(variances)
    to_anchor: list[float | None] = [None] * count
    if anchor is not None and anchor in ids:
        pinned = ids.index(anchor)
        beside = field == field[pinned]
        strengths[beside] -= strengths[pinned]
        contrast = -(beside / beside.sum())
        contrast[pinned] += 1
        shared = curvature.solve(contrast)
        leads = _margin(variances + shared[pinned] - 2 * shared)
        leads[pinned] = 0
        to_anchor = [
            lead if met else None for lead, met in zip(leads.tolist(), beside, strict=True)
        ]
    elos = ANCHOR_ELO + ELO_PER_STRENGTH * strengths
    games = np.zeros(count)
    for block in blocks:
        for seat in block.players:
            games += np.bincount(seat, block.games, count)
    return {
        version: Rating(elo, elo - margin, elo + margin, int(played), anchor_margin)
        for version, elo, margin, played, anchor_margin in zip(
            ids, elos.tolist(), margins.tolist(), games.tolist(), to_anchor, strict=True
        )
    }


def lead(
    sizes: _Indices, versions: NDArray[np.int64], wins: _Floats, first: int, second: int
) -> tuple[float, float] | None:
    """One version's Elo less another's, and half its 95% interval; None if no games connect them.

    The arrays are those of `fit_arrays`.
    """
    if first not in versions or second not in versions:
        return None
    ids, blocks = _gather(sizes, versions, wins)
    strengths, curvature = _maximise(blocks, len(ids))
    pair = [ids.index(first), ids.index(second)]
    if len(set(curvature.fields()[pair])) > 1:
        return None
    contrast = np.zeros(len(ids))
    contrast[pair] = 1, -1
    variance = np.array(contrast @ curvature.solve(contrast))
    return ELO_PER_STRENGTH * float(contrast @ strengths), float(_margin(variance))


def _margin(variances: _Floats) -> _Floats:
    return np.asarray(Z95 * ELO_PER_STRENGTH * np.sqrt(np.maximum(variances, 0)))


def _maximise(blocks: list[_Tables], count: int) -> tuple[_Floats, _Curvature]:
    """The likeliest strengths, and the curvature there."""
    strengths = np.zeros(count)
    chances = [block.chances(strengths) for block in blocks]
    curvature = _Curvature(blocks, count)
    for _ in range(_MOST_STEPS):
        curvature.move_to(chances)
        step = curvature.solve(_gradient(blocks, chances, strengths))
        length = np.abs(step).max()
        if length < _LAST_STEP:
            return strengths + step, curvature
        step *= min(1.0, _LONGEST_STEP / length)
        strengths, chances = _climb(blocks, chances, strengths, step)
    return strengths, curvature


def _gather(
    sizes: _Indices, versions: NDArray[np.int64], wins: _Floats
) -> tuple[list[int], list[_Tables]]:
    """Group the tables by size, and turn version ids into indices.

    The leaves get the last indices, and their tables, in that order, make the last block.
    """
    ids, players, tables = np.unique(versions, return_inverse=True, return_counts=True)
    starts = np.cumsum(sizes) - sizes
    alone = tables[players] == 1
    has_leaf = (sizes == 2) & (alone[starts] != alone[starts + 1])
    leaves = starts[has_leaf] + ~alone[starts[has_leaf]]
    opponents = starts[has_leaf] + alone[starts[has_leaf]]
    order = np.concatenate([np.setdiff1d(np.arange(len(ids)), players[leaves]), players[leaves]])
    players = np.argsort(order)[players]
    groups = [
        starts[(sizes == seats) & ~has_leaf] + np.arange(seats)[:, None]
        for seats in np.unique(sizes[~has_leaf])
    ]
    groups.append(np.stack([opponents, leaves]))
    blocks = [_Tables(players[cells], wins[cells], wins[cells].sum(axis=0)) for cells in groups]
    return ids[order].tolist(), blocks


def _gradient(blocks: list[_Tables], chances: list[_Floats], strengths: _Floats) -> _Floats:
    gradient = -_PRIOR_PRECISION * strengths
    for block, chance in zip(blocks, chances, strict=True):
        surprise = block.wins - block.games * chance
        gradient += np.bincount(block.players.ravel(), surprise.ravel(), len(strengths))
    return gradient


def _climb(
    blocks: list[_Tables], chances: list[_Floats], strengths: _Floats, step: _Floats
) -> tuple[_Floats, list[_Floats]]:
    """Take `step`, halved for as long as it overshoots into a worse fit."""
    before = _log_posterior(blocks, chances, strengths) * (1 + _ROUNDING)
    while True:
        moved = strengths + step
        chances = [block.chances(moved) for block in blocks]
        if np.abs(step).max() < _LAST_STEP or _log_posterior(blocks, chances, moved) >= before:
            return moved, chances
        step = step / 2


def _log_posterior(blocks: list[_Tables], chances: list[_Floats], strengths: _Floats) -> float:
    likelihood = sum(
        float((block.wins * np.log(chance)).sum())
        for block, chance in zip(blocks, chances, strict=True)
    )
    return likelihood - _PRIOR_PRECISION * float(strengths @ strengths) / 2
