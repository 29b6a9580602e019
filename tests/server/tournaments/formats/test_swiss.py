import random
from itertools import chain

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.server.tournaments.formats.stages import (
    COUNTS,
    SEATS,
    SEEDS,
    SWISS,
    field,
    meetings,
    most_pairs,
    quick,
    run,
    scored,
    seatings,
    seeded,
    spread,
)
from unoarena_server.tournaments.formats import rank
from unoarena_server.tournaments.spec import Stage


@quick
@given(COUNTS, SEATS, st.integers(1, 12), SEEDS)
def test_each_swiss_leg_seats_everybody_and_byes_go_round(count, seats, legs, seed):
    assume(count >= seats)
    history = run(Stage("s", "swiss", 1, legs=legs), seats, field(count), random.Random(seed))
    byes = dict.fromkeys(range(100, 100 + count), 0)
    assert len(history) == legs
    for leg in history:
        tables = seatings([leg])
        assert sorted(chain(*tables)) == list(byes)
        assert sum(len(table) == 1 for table in tables) == count % seats
        for table in tables:
            byes[table[0]] += len(table) == 1
        assert spread(byes.values()) <= 1
    if count > 2 * legs * seats * (seats - 1):
        assert max(meetings(seatings(history)).values()) == 1


@settings(quick, max_examples=150)
@given(st.integers(2, 11), SEEDS)
def test_swiss_has_no_more_rematches_than_a_search_of_every_pairing_finds(count, seed):
    history = run(Stage("s", "swiss", 1, legs=count + 1), 2, field(count), random.Random(seed))
    bots = set(range(100, 100 + count))
    for at, leg in enumerate(history):
        past = seatings(history[:at])
        met = meetings(past)
        byes = {bot: past.count((bot,)) for bot in bots}
        options = [bots - {bot} for bot in bots if byes[bot] == min(byes.values())]
        best = max(
            most_pairs(option, lambda a, b, met=met: not met[a, b])
            for option in (options if count % 2 else [bots])
        )
        assert sum(not met[two] for two in meetings(seatings([leg]))) == best


def test_swiss_starts_with_top_half_against_bottom_half_and_then_pairs_winners():
    first, second, _ = run(Stage("s", "swiss", 1), 2, field(8))
    assert seatings([first]) == [(100, 104), (101, 105), (102, 106), (103, 107)]
    assert all((a < 104) == (b < 104) for a, b in seatings([second]))


def test_swiss_keeps_an_owners_bots_apart_at_bigger_tables():
    tables = seatings(run(Stage("s", "swiss", 1), 4, field(24, bots_each=4), random.Random(1)))
    assert all(len({each // 4 for each in table}) == 4 for table in tables)


def test_swiss_goes_by_points_then_by_the_opponents_points():
    history = [scored({1: 10, 3: 0}, {2: 4, 4: 6}), scored({1: 4, 4: 6}, {2: 10, 3: 0})]
    assert rank(SWISS, seeded(4), history) == [4, 1, 2, 3]
    history = [scored({1: 9, 2: 1}, {3: 6, 4: 4}, {5: 0}), scored({4: 6, 2: 4})]
    assert rank(SWISS, seeded(5), history) == [3, 4, 1, 5, 2]


def test_a_bye_at_a_bigger_table_is_an_average_finish():
    history = [scored({1: 1, 2: 2, 3: 3, 4: 4}, {5: 0})]
    assert rank(SWISS, seeded(5), history) == [4, 3, 5, 2, 1]
