"""Reading a pool's tallies, of which there may be a million, into arrays."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from unoarena_server.store.models import Tally

_ROWS_AT_ONCE = 500


def read(
    session: Session, pool: int
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.float64]]:
    """The size of each table that has a game, and their versions and wins laid end to end."""
    query = select(Tally.lineup, Tally.version_id, Tally.wins)
    rows = session.connection().execute(query.where(Tally.pool_id == pool, Tally.wins > 0))
    lineups: dict[str, int] = {}
    tables: list[int] = []
    winners: list[int] = []
    counts: list[int] = []
    for part in rows.partitions(_ROWS_AT_ONCE):
        for lineup, winner, count in part:
            tables.append(lineups.setdefault(lineup, len(lineups)))
            winners.append(winner)
            counts.append(count)
    sizes = np.fromiter((lineup.count(" ") + 1 for lineup in lineups), np.intp, len(lineups))
    versions = np.fromstring(" ".join(lineups), np.int64, sep=" ")
    # A lineup's versions ascend, so these keys do.
    stride = versions.max(initial=0) + 1
    keys = np.repeat(np.arange(len(sizes)), sizes) * stride + versions
    wins = np.zeros(len(versions))
    wins[np.searchsorted(keys, np.array(tables) * stride + winners)] = counts
    return sizes, versions, wins
