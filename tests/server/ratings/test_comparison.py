"""Is one version better than another?"""

import pytest

from tests.support.office import Office
from unoarena.errors import InvalidInputError, NotFoundError
from unoarena.rules import get_variant
from unoarena_server.ratings import pools
from unoarena_server.ratings.comparison import compare
from unoarena_server.store.models import Pool, Version
from unoarena_server.store.variants import store_variant

pytestmark = pytest.mark.both_databases


@pytest.fixture
def office(database):
    return Office(database)


def rate(office, variant, **wins):
    ids = [office.versions(name)[0] for name in wins]
    with office.database.write() as session:
        store_variant(session, get_variant(variant))
        pool = pools.pool_id(session, variant, 2, "round", 0)
        pools.add_wins(session, [(pool, ids, list(wins.values()))])
    office.ratings()


def ask(office, first, second, *conditions):
    with office.database.read() as session:
        pair = (session.get(Version, office.versions(name)[0]) for name in (first, second))
        return compare(session, *pair, *conditions)


def test_one_pool_may_not_tell_what_several_do(office):
    for variant in ("wilderness", "zelda", "mario-kart"):
        rate(office, variant, greedy=56, random=44)
    one = ask(office, "greedy", "random", Pool.variant == "zelda")
    assert (one.low, one.difference, one.high) == pytest.approx((-27, 42, 110), abs=1)
    assert (one.better, one.pools[0].first_wins, one.pools[0].second_wins) == ("", 56, 44)
    every = ask(office, "random", "greedy")
    assert (every.better, every.difference) == ("greedy@1", pytest.approx(-one.difference))
    assert every.high - every.low == pytest.approx((one.high - one.low) / 3**0.5)


def test_bots_that_never_met_are_compared_through_an_opponent_of_both(office):
    rate(office, "zelda", greedy=500, random=500)
    rate(office, "zelda", tactician=600, random=400)
    found = ask(office, "tactician", "greedy")
    assert (found.difference, found.high - found.difference) == pytest.approx((70, 31), abs=1)
    assert (found.better, found.pools[0].first_wins) == ("tactician@1", 0)


def test_a_question_without_an_answer_says_why(office):
    rate(office, "zelda", greedy=5, random=5)
    rate(office, "zelda", tactician=5, searcher=5)
    with pytest.raises(NotFoundError, match="No rated games connect greedy@1 and searcher@1"):
        ask(office, "greedy", "searcher")
    with pytest.raises(InvalidInputError, match="Both are greedy@1"):
        ask(office, "greedy", "greedy")
