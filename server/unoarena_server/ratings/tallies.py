"""Reading a pool's tallies, of which there may be a million, into arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Text, cast, exists, func, select
from sqlalchemy.orm import Session

from unoarena_server.ratings.adjusting import adjusted_wins
from unoarena_server.store.models import Tally

_END = -1
# Luck may be below zero, and this keeps it from looking like an end.
_LIFT = 2**50


class Tallies(NamedTuple):
    """The size of each table that has a game, and their versions and wins laid end to end."""

    sizes: NDArray[np.intp]
    versions: NDArray[np.int64]
    wins: NDArray[np.float64]
    adjusted: NDArray[np.float64] | None
    """As `adjusted_wins` gives them. None if no luck has been measured."""
    measured: dict[int, int]
    """Games by version."""


def read(session: Session, pool: int) -> Tallies:
    lucky = session.scalar(select(exists().where(Tally.pool_id == pool, Tally.measured > 0)))
    luck = [Tally.measured, Tally.luck + _LIFT, Tally.squares + _LIFT] if lucky else []
    # They come as one text of numbers, which is several times quicker than a row for each.
    tally: ColumnElement[str] = Tally.lineup.expression
    for column in (Tally.version_id, Tally.wins, *luck):
        tally = tally + " " + cast(column, Text)
    query = select(func.aggregate_strings(tally + f" {_END}", " "))
    text = session.scalar(query.where(Tally.pool_id == pool, Tally.wins + Tally.measured > 0))
    numbers = np.fromstring(text or "", np.int64, sep=" ")
    sizes, versions, counts = _by_table(numbers, np.array([0, 0, _LIFT, _LIFT][: 1 + len(luck)]))
    if not lucky:
        return Tallies(sizes, versions, counts[0], None, {})
    ids, who = np.unique(versions, return_inverse=True)
    measured = dict(zip(ids.tolist(), map(int, np.bincount(who, counts[1])), strict=True))
    adjusted = adjusted_wins(sizes, versions, counts[0], counts[1:])
    return Tallies(sizes, versions, counts[0], adjusted, measured)


def _by_table(
    numbers: NDArray[np.int64], lifts: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.float64]]:
    """Each tally is its lineup, its version, a count for each of `lifts`, and an end."""
    ends, width = np.flatnonzero(numbers == _END), len(lifts)
    seats_of = np.diff(ends, prepend=-1) - 2 - width
    sizes, versions, counts = (
        [np.zeros(0, np.intp)],
        [np.zeros(0, np.int64)],
        [np.zeros((width, 0))],
    )
    for seats in np.unique(seats_of):
        rows = numbers[ends[seats_of == seats, None] + np.arange(-seats - 1 - width, 0)]
        rows = rows[np.lexsort(rows[:, :seats].T)]
        lineups, own = rows[:, :seats], rows[:, :seats] == rows[:, seats, None]
        firsts = np.flatnonzero(np.diff(lineups, axis=0, prepend=_END).any(axis=1))
        sizes.append(np.full(len(firsts), seats))
        versions.append(lineups[firsts].ravel())
        columns = (rows[:, -width:] - lifts).T
        counts.append(
            np.array([np.add.reduceat(own * x[:, None], firsts).ravel() for x in columns])
        )
    return np.concatenate(sizes), np.concatenate(versions), np.concatenate(counts, axis=1)
