"""Keeping the stored ratings in step with the tallies."""

from collections.abc import Collection

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from unoarena._core.elo import ANCHOR
from unoarena_server.store.database import Database
from unoarena_server.store.models import Bot, Pool, Rating, RatingHistory, Version

# While games are coming in, the history gains a point when a version has this many times more.
_HISTORY_STEP = 1.25


def stale_pools(session: Session) -> list[int]:
    return list(session.scalars(select(Pool.id).where(Pool.revision != Pool.fitted_revision)))


def refit(database: Database, pools: Collection[int], *, settled: bool) -> None:
    """Fit each pool. `settled` marks a moment for the history, such as a tournament's end."""
    for pool in pools:
        _refit(database, pool, settled)


def _refit(database: Database, pool_id: int, settled: bool) -> None:
    # NumPy is loaded only by a process that fits.
    from unoarena_server.ratings import fit, tallies

    with database.read() as session:
        revision = session.get_one(Pool, pool_id).revision
        anchor = session.scalar(select(Version.id).join(Bot).where(Bot.name == ANCHOR))
        sizes, versions, wins, without_luck, measured = tallies.read(session, pool_id)
    fitted = fit.fit_arrays(sizes, versions, wins, anchor)
    adjusted = {} if without_luck is None else fit.fit_arrays(sizes, versions, without_luck, anchor)

    with database.write() as session:
        pool = session.get_one(Pool, pool_id)
        if pool.fitted_revision > revision:
            return
        pool.fitted_revision = revision
        before = select(Rating.version_id, Rating.recorded_games).where(Rating.pool_id == pool_id)
        recorded = dict(session.execute(before).all())
        current, history = [], []
        for version, rating in fitted.items():
            row = {"pool_id": pool_id, "version_id": version, "games": rating.games}
            point = {**row, "elo": rating.elo, "low": rating.low, "high": rating.high}
            last = recorded.get(version, 0)
            if rating.games != last and (settled or rating.games >= last * _HISTORY_STEP):
                history.append(point)
                last = rating.games
            own = adjusted[version] if measured.get(version) else None
            current.append(
                {
                    **point,
                    "recorded_games": last,
                    "anchor_margin": rating.anchor_margin,
                    "measured": measured.get(version, 0),
                    "adjusted_elo": own and own.elo,
                    "adjusted_margin": own and own.high - own.elo,
                    "adjusted_anchor_margin": own and own.anchor_margin,
                }
            )
        session.execute(delete(Rating).where(Rating.pool_id == pool_id))
        for table, rows in ((Rating, current), (RatingHistory, history)):
            if rows:
                session.connection().execute(insert(table), rows)
