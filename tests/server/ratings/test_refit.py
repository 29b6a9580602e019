"""The stored ratings are the fit of the stored tallies."""

import pytest
from sqlalchemy import select

from unoarena._core.elo import ANCHOR
from unoarena.rules import get_variant
from unoarena_server.ratings import pools, refit
from unoarena_server.ratings.fit import fit
from unoarena_server.store.models import Bot, Rating, Version
from unoarena_server.store.variants import store_variant


@pytest.mark.both_databases
def test_tables_of_any_size_are_read_back_and_an_emptied_pool_has_no_ratings(database):
    with database.write() as session:
        store_variant(session, get_variant("wilderness"))
        pool = pools.pool_id(session, "wilderness", 3, "round", 0)
        anchor = session.scalar(select(Version.id).join(Bot).where(Bot.name == ANCHOR))
        a, b, c = session.scalars(select(Version.id).where(Version.id != anchor).limit(3))
    results = [((c, anchor, a), (5, 0, 2)), ((b, a), (0, 4)), ((a, b, c), (1, 2, 3))]
    for sign, expected in [(1, fit(results, anchor)), (-1, {})]:
        with database.write() as session:
            pools.add_wins(session, [(pool, t, [sign * n for n in won]) for t, won in results])
        refit.refit(database, [pool], settled=True)
        with database.read() as session:
            assert not refit.stale_pools(session)
            stored = {row.version_id: row for row in session.scalars(select(Rating))}
        assert stored.keys() == expected.keys()
        for version, rating in expected.items():
            row = stored[version]
            assert (row.elo, row.low, row.games) == pytest.approx(
                (rating.elo, rating.low, rating.games)
            )
