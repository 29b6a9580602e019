"""Which matches start, and where."""

from collections import Counter
from itertools import combinations
from random import Random

import pytest

from unoarena_workers.matches.placement import (
    MATCHES_A_SLOW_UPLOAD,
    MATCHES_A_VERSION,
    Floor,
    Lineup,
    place,
)


def floor(streams, arbiters="AB", **limits):
    return Floor(arbiters, streams, **limits)


def remote(*pairs):
    return [Lineup(number, pair) for number, pair in enumerate(pairs)]


def test_matches_with_different_bots_spread_over_the_arbiters():
    everyone_at_a = {bot: {"A": 1} for bot in range(4)}
    assert place(floor(everyone_at_a), remote((0, 1), (2, 3)), 9) == {0: "A", 1: "B"}


def test_a_match_goes_where_its_bots_are_if_the_arbiters_are_equally_busy():
    assert place(floor({0: {"B": 1}, 1: {"B": 1}}), remote((0, 1)), 9) == {0: "B"}


def test_a_busy_bot_draws_its_next_match_to_its_own_arbiter():
    now = floor({bot: {"A": 1} for bot in range(3)})
    now.add(Lineup(9, (0, 1)), "A", own=False)
    assert place(now, remote((0, 2)), 9) == {0: "A"}


@pytest.mark.parametrize(("streams", "placed"), [(1, {}), (2, {0: "B"})])
def test_bots_that_are_busy_apart_meet_only_on_a_spare_stream(streams, placed):
    now = floor({0: {"A": streams}, 1: {"A": 1}, 2: {"B": 1}, 3: {"B": 1}})
    now.add(Lineup(8, (0, 1)), "A", own=False)
    now.add(Lineup(9, (2, 3)), "B", own=False)
    assert place(now, remote((0, 2)), 9) == placed


def test_an_absent_bot_holds_up_only_its_own_matches():
    assert place(floor({0: {"A": 1}, 1: {"A": 1}}), remote((0, 7), (0, 1)), 9).keys() == {1}


def test_a_house_bot_plays_at_every_arbiter_that_it_is_connected_to():
    tables = [Lineup(number, house=(0, 1)) for number in range(4)]
    both = {"A": 1, "B": 1}
    assert Counter(place(floor({0: both, 1: both}), tables, 9).values()) == {"A": 2, "B": 2}
    assert set(place(floor({0: both, 1: {"B": 1}}), tables, 9).values()) == {"B"}


def test_an_upload_is_led_to_one_arbiter_and_only_so_many_run_at_once():
    tables = [Lineup(at, hosted=pair) for at, pair in enumerate([(0, 1), (2, 3), (0, 2), (1, 2)])]
    assert place(floor({}, most_uploads=3), tables, 9) == {0: "A", 2: "A", 3: "A"}


def test_a_slow_upload_keeps_few_opponents_busy():
    tables = [Lineup(other, hosted=(0, other)) for other in range(1, 10)]
    assert len(place(floor({}, slow={0}), tables, 9)) == MATCHES_A_SLOW_UPLOAD


def test_a_bots_limit_of_matches_is_for_each_tournament():
    now, tables = floor({0: {"A": 1}, 1: {"A": 1}}), remote(*[(0, 1)] * 100)
    for table in tables:
        now.add(table, "A", own=False)
    assert list(place(now, tables, 100)) == list(range(MATCHES_A_VERSION))
    assert place(now, tables, 100) == {}


@pytest.mark.parametrize("seed", range(20))
def test_every_match_is_placed_and_no_bot_is_needed_in_more_places_than_it_has_streams(seed):
    rng = Random(seed)
    streams = {bot: {rng.choice("ABC"): rng.choice([1, 1, 2])} for bot in range(7)}
    waiting = remote(*combinations(streams, rng.choice([2, 3])))
    running = {}
    while waiting:
        now = floor(streams, "ABC")
        for table, arbiter in running.items():
            now.add(table, arbiter, own=False)
        placed = place(now, waiting, rng.randint(1, 8))
        running |= {table: placed[table.match] for table in waiting if table.match in placed}
        waiting = [table for table in waiting if table.match not in placed]
        for bot, held in streams.items():
            places = {arbiter for table, arbiter in running.items() if bot in table.remote}
            assert len(places) <= sum(held.values())
        assert running, "Nothing runs, and yet nothing could start."
        del running[rng.choice(list(running))]
