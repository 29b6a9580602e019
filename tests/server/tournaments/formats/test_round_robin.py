from collections import Counter
from itertools import chain, combinations

from hypothesis import assume, example, given
from hypothesis import strategies as st

from tests.server.tournaments.formats.stages import (
    COUNTS,
    field,
    meetings,
    quick,
    run,
    seatings,
    spread,
)
from unoarena_server.tournaments.spec import Stage


@quick
@given(COUNTS, st.integers(1, 8), st.integers(0, 2))
@example(200, 1, 0)
def test_in_a_round_robin_each_meets_its_group_and_the_yardsticks_once(count, groups, yardsticks):
    assume(count >= 2 * groups)
    (leg,) = run(Stage("s", "round-robin", 1, groups), 2, field(count, yardsticks))
    sizes = []
    for group in range(groups):
        tables = [result.pairing.entrants for result in leg if result.pairing.group == group]
        members = sorted({each for table in tables for each in table if each >= 100})
        everybody = combinations([*range(yardsticks), *members], 2)
        assert meetings(tables) == Counter(two for two in everybody if two[1] >= 100)
        sizes.append(len(members))
    assert sum(sizes) == count
    assert spread(sizes) <= 1


def test_a_small_field_plays_every_table_of_four():
    tables = seatings(run(Stage("s", "round-robin", 1), 4, field(8)))
    assert sorted(tables) == list(combinations(range(100, 108), 4))


def test_neighbouring_tables_of_a_round_robin_share_few_bots():
    tables = seatings(run(Stage("s", "round-robin", 1), 2, field(200)))
    bots = [len(set(chain(*tables[at : at + 64]))) for at in range(0, len(tables), 64)]
    assert max(bots) <= 40
    assert sum(bots) / len(bots) < 26
