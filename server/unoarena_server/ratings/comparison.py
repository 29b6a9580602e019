"""Is one version better than another?"""

import math
from collections import Counter
from collections.abc import Sequence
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
    found = (
        _in_pool(session, pool, first.id, second.id, names) for pool in session.scalars(query).all()
    )
    pools = tuple(each for each in found if each)
    if not pools:
        raise NotFoundError(
            f"No rated games connect {names[0]} and {names[1]}{' there' * bool(conditions)}. "
            "Enter both in a rated tournament, or play them here with: unoarena duel"
        )
    leads = [each.adjusted or each for each in pools]
    return records.Comparison(
        first=names[0],
        second=names[1],
        **vars(_mean(pools, names)),
        pools=pools,
        adjusted=_mean(leads, names) if any(each.adjusted for each in pools) else None,
    )


def _mean(
    leads: Sequence[records.PoolComparison | records.AdjustedLead], names: Sequence[str]
) -> records.AdjustedLead:
    """No game is in two pools, so their errors are independent."""
    margin = math.hypot(*(each.high - each.difference for each in leads)) / len(leads)
    return _lead(fmean(each.difference for each in leads), margin, names)


def _lead(difference: float, margin: float, names: Sequence[str]) -> records.AdjustedLead:
    return records.AdjustedLead(
        difference=difference,
        low=difference - margin,
        high=difference + margin,
        better=names[difference < 0] if abs(difference) > margin else "",
    )


def _in_pool(
    session: Session, pool: Pool, first: int, second: int, names: Sequence[str]
) -> records.PoolComparison | None:
    # NumPy is loaded only by a process that fits.
    from unoarena_server.ratings import fit, tallies

    rated = select(Rating.version_id).filter_by(pool_id=pool.id)
    if len(session.scalars(rated.where(Rating.version_id.in_((first, second)))).all()) < 2:
        return None
    found, adjusted = tallies.read(session, pool.id), None
    lead = fit.lead(found.sizes, found.versions, found.wins, first, second)
    if lead is None:
        return None
    if found.adjusted is not None and (found.measured[first] or found.measured[second]):
        adjusted = fit.lead(found.sizes, found.versions, found.adjusted, first, second)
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
        adjusted=_lead(*adjusted, names) if adjusted else None,
    )
