"""Reading a pool's tallies, of which there may be a million, into arrays."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from unoarena_server.store.models import Tally

_END = -1
# They come as one text of numbers, which is several times quicker than a row for each.
_TALLY = Tally.lineup + " " + cast(Tally.version_id, Text) + " " + cast(Tally.wins, Text)
_ALL = select(func.aggregate_strings(_TALLY + f" {_END}", " ")).where(Tally.wins > 0)


def read(
    session: Session, pool: int
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.float64]]:
    """The size of each table that has a game, and their versions and wins laid end to end."""
    text = session.scalar(_ALL.where(Tally.pool_id == pool))
    numbers = np.fromstring(text or "", np.int64, sep=" ")
    ends = np.flatnonzero(numbers == _END)
    seats_of = np.diff(ends, prepend=-1) - 3
    sizes, versions, wins = [np.zeros(0, np.intp)], [np.zeros(0, np.int64)], [np.zeros(0)]
    for seats in np.unique(seats_of):
        rows = numbers[ends[seats_of == seats, None] + np.arange(-seats - 2, 0)]
        rows = rows[np.lexsort(rows[:, :seats].T)]
        lineups, winner, won = rows[:, :seats], rows[:, -2:-1], rows[:, -1:]
        firsts = np.flatnonzero(np.diff(lineups, axis=0, prepend=_END).any(axis=1))
        sizes.append(np.full(len(firsts), seats))
        versions.append(lineups[firsts].ravel())
        wins.append(np.add.reduceat((lineups == winner) * won, firsts).ravel())
    return np.concatenate(sizes), np.concatenate(versions), np.concatenate(wins)
