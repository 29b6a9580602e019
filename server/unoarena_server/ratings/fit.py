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
    information = _information(blocks, chances, count)
    field = _fields(information != 0)
    size = np.bincount(field)[field]
    # Games say nothing about a field's mean. Holding it still keeps the matrix well conditioned
    # and changes no rating, because the prior already puts each mean at zero.
    stiffness = information.diagonal().mean()
    held = (field[:, None] == field) * (stiffness / size)
    held[np.diag_indices(count)] += _PRIOR_PRECISION

    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(information + held, _gradient(blocks, chances, strengths))
        length = np.abs(step).max()
        if length < _LAST_STEP:
            strengths += step
            break
        step *= min(1.0, _LONGEST_STEP / length)
        strengths, chances = _climb(blocks, chances, strengths, step)
        information = _information(blocks, chances, count)

    variances = np.linalg.inv(information + held).diagonal()
    variances = variances - 1 / ((stiffness + _PRIOR_PRECISION) * size)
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
    """Turn the results that hold a game into arrays, and version ids into indices."""
    played = [result for result in results if len(result[0]) > 1 and any(result[1])]
    sizes = np.fromiter((len(table) for table, _ in played), np.intp, len(played))
    versions = np.fromiter(chain.from_iterable(table for table, _ in played), np.int64)
    wins = np.fromiter(chain.from_iterable(won for _, won in played), np.float64)
    if len(wins) != len(versions):
        raise ValueError("Each version at a table needs one count of wins.")
    ids, players = np.unique(versions, return_inverse=True)
    starts = np.cumsum(sizes) - sizes
    blocks = []
    for seats in np.unique(sizes):
        cells = starts[sizes == seats] + np.arange(seats)[:, None]
        blocks.append(_Tables(players[cells], wins[cells], wins[cells].sum(axis=0)))
    return ids.tolist(), blocks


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
