"""Elo as a Bradley–Terry fit, in Luce's winner-takes-it form at three seats or more.

A version of strength s wins a game with a chance in proportion to exp(s). Newton's method finds
the likeliest strengths, and the curvature there gives the intervals.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from unoarena_server.ratings.intervals import Z95

BASE_ELO = 1000.0
PRIOR_SPREAD = 400.0  # In Elo: the standard deviation of a version around its field's mean.

_ELO_PER_STRENGTH = 400 / math.log(10)
_PRIOR_PRECISION = (_ELO_PER_STRENGTH / PRIOR_SPREAD) ** 2
_MOST_STEPS = 100
_LONGEST_STEP = 2.0
# Newton's method squares its error, so a step this short leaves about a millionth of a point.
_LAST_STEP = 1e-4

_Floats = NDArray[np.float64]
_Indices = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class Rating:
    """A version's Elo, its 95% interval against the field's mean, and the games behind it."""

    elo: float
    low: float
    high: float
    games: int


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


class _Curvature:
    """The matrix of Newton's method, whose cost grows with the cube of its size.

    Most uploads only ever play their trial. A version with a single opponent is a leaf: it is
    folded into that opponent's row, exactly, and takes no place in the matrix.
    """

    def __init__(self, blocks: list[_Tables], chances: list[_Floats], count: int) -> None:
        self._opponents = blocks[-1].players[0]
        self._core = core = count - len(self._opponents)
        ties = blocks[-1].games * chances[-1][0] * chances[-1][1]
        self._own = ties + _PRIOR_PRECISION
        self._pull = ties / self._own
        self._matrix = _information(blocks[:-1], chances[:-1], core)
        prior = 1 + np.bincount(self._opponents, self._pull, core)
        self._matrix[np.diag_indices(core)] += _PRIOR_PRECISION * prior
        self._field = field = _fields(self._matrix != 0)
        # Games say nothing about a field's mean, so with many the matrix is nearly singular.
        # Holding each mean still cures that, and takes a known constant off the inverse.
        stiffness, total = self._matrix.diagonal().mean(), np.bincount(field, prior)[field]
        self._matrix += (field[:, None] == field) * np.outer(stiffness * prior / total, prior)
        self._taken_off = stiffness / (total * _PRIOR_PRECISION * (_PRIOR_PRECISION + stiffness))

    def fields(self) -> _Indices:
        return np.concatenate([self._field, self._field[self._opponents]])

    def solve(self, gradient: _Floats) -> _Floats:
        leaves = gradient[self._core :]
        folded = np.bincount(self._opponents, self._pull * leaves, self._core)
        core = gradient[: self._core] + folded
        step = np.linalg.solve(self._matrix, core)
        step += self._taken_off * np.bincount(self._field, core)[self._field]
        return np.concatenate([step, leaves / self._own + self._pull * step[self._opponents]])

    def variances(self) -> _Floats:
        core = np.linalg.inv(self._matrix).diagonal() + self._taken_off
        return np.concatenate([core, 1 / self._own + self._pull**2 * core[self._opponents]])


def fit(
    results: Iterable[tuple[tuple[int, ...], tuple[int, ...]]], anchor: int | None
) -> dict[int, Rating]:
    """Rate every version that has played, from (version ids at a table, wins of each).

    `anchor` is rated exactly 1000. A field that no games connect to it averages 1000.
    """
    ids, blocks = _gather(results)
    if not ids:
        return {}
    count = len(ids)
    strengths = np.zeros(count)
    chances = [block.chances(strengths) for block in blocks]
    curvature = _Curvature(blocks, chances, count)
    field = curvature.fields()

    for _ in range(_MOST_STEPS):
        step = curvature.solve(_gradient(blocks, chances, strengths))
        length = np.abs(step).max()
        if length < _LAST_STEP:
            strengths += step
            break
        step *= min(1.0, _LONGEST_STEP / length)
        strengths, chances = _climb(blocks, chances, strengths, step)
        curvature = _Curvature(blocks, chances, count)

    # Intervals are against the field's mean, so that mean's own variance is taken out.
    variances = curvature.variances() - 1 / (_PRIOR_PRECISION * np.bincount(field)[field])
    margins = Z95 * _ELO_PER_STRENGTH * np.sqrt(np.maximum(variances, 0))
    if anchor is not None and anchor in ids:
        pinned = ids.index(anchor)
        strengths[field == field[pinned]] -= strengths[pinned]
    elos = BASE_ELO + _ELO_PER_STRENGTH * strengths
    games = np.zeros(count)
    for block in blocks:
        for seat in block.players:
            games += np.bincount(seat, block.games, count)
    return {
        version: Rating(elo, elo - margin, elo + margin, int(played))
        for version, elo, margin, played in zip(
            ids, elos.tolist(), margins.tolist(), games.tolist(), strict=True
        )
    }


def _gather(
    results: Iterable[tuple[tuple[int, ...], tuple[int, ...]]],
) -> tuple[list[int], list[_Tables]]:
    """Turn the results that hold a game into arrays, and version ids into indices.

    The leaves get the last indices, and their tables, in that order, make the last block.
    """
    played = [result for result in results if len(result[0]) > 1 and any(result[1])]
    sizes = np.fromiter((len(table) for table, _ in played), np.intp, len(played))
    versions = np.fromiter(chain.from_iterable(table for table, _ in played), np.int64)
    wins = np.fromiter(chain.from_iterable(won for _, won in played), np.float64)
    if len(wins) != len(versions):
        raise ValueError("Each version at a table needs one count of wins.")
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


def _fields(met: NDArray[np.bool_]) -> _Indices:
    """Label the versions, so that those connected by games share a label."""
    field = np.full(len(met), -1, np.intp)
    for first in range(len(met)):
        reached = np.array([first] if field[first] < 0 else [], np.intp)
        while len(reached):
            field[reached] = first
            reached = np.flatnonzero(met[reached].any(axis=0) & (field < 0))
    return field


def _gradient(blocks: list[_Tables], chances: list[_Floats], strengths: _Floats) -> _Floats:
    gradient = -_PRIOR_PRECISION * strengths
    for block, chance in zip(blocks, chances, strict=True):
        surprise = block.wins - block.games * chance
        gradient += np.bincount(block.players.ravel(), surprise.ravel(), len(strengths))
    return gradient


def _information(blocks: list[_Tables], chances: list[_Floats], count: int) -> _Floats:
    """Fisher's information: how sharply the games tie each pair of strengths together."""
    ties = np.zeros(count * count)
    for block, chance in zip(blocks, chances, strict=True):
        for seat in range(1, len(chance)):
            cells = block.players[seat] * count + block.players[:seat]
            weights = block.games * chance[seat] * chance[:seat]
            ties -= np.bincount(cells.ravel(), weights.ravel(), len(ties))
    information = ties.reshape(count, count)
    information = information + information.T
    information[np.diag_indices(count)] -= information.sum(axis=1)
    return information


def _climb(
    blocks: list[_Tables], chances: list[_Floats], strengths: _Floats, step: _Floats
) -> tuple[_Floats, list[_Floats]]:
    """Take `step`, halved for as long as it overshoots into a worse fit."""
    before = _log_posterior(blocks, chances, strengths)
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
