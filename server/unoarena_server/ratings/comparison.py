"""Is one version better than another?"""

import math
from collections import Counter
from statistics import fmean

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from unoarena import records
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena_server.store.models import Bot, Pool, Rating, Tally, Version


def compare(
    session: Session, first: Version, second: Version, *conditions: ColumnElement[bool]
) -> records.Comparison:
    """In the pools that meet the conditions. Each is fitted afresh, so no game is left out."""
    names = [f"{session.get_one(Bot, each.bot_id).name}@{each.number}" for each in (first, second)]
    if first.id == second.id:
        raise InvalidInputError(f"Both are {names[0]}. Name another bot, or a version as NAME@3.")
    query = select(Pool).where(*conditions).order_by(Pool.id)
    found = (_in_pool(session, pool, first.id, second.id) for pool in session.scalars(query).all())
    pools = tuple(each for each in found if each)
    if not pools:
        raise NotFoundError(
            f"No rated games connect {names[0]} and {names[1]}{' there' * bool(conditions)}. "
            "Enter both in a rated tournament, or play them here with: unoarena duel"
        )
    # No game is in two pools, so their errors are independent.
    mean = fmean(each.difference for each in pools)
    margin = math.hypot(*(each.high - each.difference for each in pools)) / len(pools)
    return records.Comparison(
        first=names[0],
        second=names[1],
        difference=mean,
        low=mean - margin,
        high=mean + margin,
        better=names[mean < 0] if abs(mean) > margin else "",
        pools=pools,
    )


def _in_pool(
    session: Session, pool: Pool, first: int, second: int
) -> records.PoolComparison | None:
    # NumPy is loaded only by a process that fits.
    from unoarena_server.ratings import fit, tallies

    rated = select(Rating.version_id).filter_by(pool_id=pool.id)
    if len(session.scalars(rated.where(Rating.version_id.in_((first, second)))).all()) < 2:
        return None
    lead = fit.lead(*tallies.read(session, pool.id), first, second)
    if lead is None:
        return None
    wins: Counter[int] = Counter()
    theirs = select(Tally.lineup, Tally.version_id, Tally.wins).filter_by(pool_id=pool.id)
    for lineup, version, won in session.execute(
        theirs.where(Tally.version_id.in_((first, second)))
    ):
        if {str(first), str(second)} <= set(lineup.split()):
            wins[version] += won
    difference, margin = lead
    return records.PoolComparison(
        variant=pool.variant,
        seats=pool.seats,
        scoring=pool.scoring,
        target=pool.target,
        difference=difference,
        low=difference - margin,
        high=difference + margin,
        first_wins=wins[first],
        second_wins=wins[second],
    )
