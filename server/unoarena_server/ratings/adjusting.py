"""Wins with their luck taken out, weighed so that the ordinary fit gives them honest intervals.

A measured game varies less than a plain one, by some factor. Counting it as that many games is a
quasi-likelihood fit. Each version's factor is estimated from all its measured games.
"""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from unoarena._core.luck import MILLION

_Floats = NDArray[np.float64]

_PRIOR = 1.0
"""The variance of four plain games, which draws a factor from few games towards 1."""
_LEAST_FACTOR = 0.05


def adjusted_wins(
    sizes: NDArray[np.intp], versions: NDArray[np.int64], wins: _Floats, sums: _Floats
) -> _Floats:
    """The first three are as for `fit_arrays`. `sums` has rows of measured games, luck and squares.

    A table keeps its plain wins if luck only adds noise to one of its versions, as it does to a
    bot that never wins.
    """
    measured, luck, squares = sums[0], sums[1] / MILLION, sums[2] / MILLION
    table, who = (
        np.repeat(np.arange(len(sizes)), sizes),
        np.unique(versions, return_inverse=True)[1],
    )
    games, left = np.bincount(table, wins)[table], wins - luck
    share, bessel = measured / games, games / np.maximum(games - 1, 1) * (games > 1)
    plain = np.bincount(who, share * bessel * (wins - wins**2 / games)) + _PRIOR
    saved = np.bincount(who, bessel * ((left**2 - wins**2) / games - squares))
    factors, total = np.maximum(1 - saved / plain, _LEAST_FACTOR), np.bincount(who, left)
    harmed = (factors > 1) | (total <= 0) | (total >= np.bincount(who, games))
    # A table's factor is most like that of the version which has played least elsewhere.
    factor = np.bincount(table, (factors / plain)[who]) / np.bincount(table, 1 / plain[who])
    weighed = left / (1 - share + share * factor[table])
    return np.where(np.bincount(table, harmed[who])[table] > 0, wins, weighed)


def by_table(
    wins: Mapping[tuple[int, ...], Sequence[int]],
    sums: Mapping[tuple[int, ...], Sequence[Sequence[int]]],
) -> dict[tuple[int, ...], list[float]]:
    """`adjusted_wins`, for tables by their versions. `sums` has a row for each of those."""
    tables = [table for table in wins if any(wins[table])]
    if not tables or not sums:
        return {table: [*wins[table]] for table in tables}
    rows = chain.from_iterable(sums.get(table) or [(0, 0, 0)] * len(table) for table in tables)
    found = iter(
        adjusted_wins(
            np.array([len(table) for table in tables]),
            np.array([*chain.from_iterable(tables)]),
            np.array([*chain.from_iterable(wins[table] for table in tables)], float),
            np.array([*rows], float).T,
        ).tolist()
    )
    return {table: [next(found) for _ in table] for table in tables}
