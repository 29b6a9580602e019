"""A ladder's pairing and rating. benchmarks/ladder_simulation.py does the same at length."""

from random import Random
from statistics import fmean

import pytest

from tests.support.simulated_ladder import SimulatedLadder, grown, moved_beyond_intervals, resubmit
from unoarena_server.tournaments.formats.ladder import MOST_OPPONENTS, Planner
from unoarena_server.tournaments.formats.ladder_ratings import Field, even_games


def plan(field, owners, subject=1, allowance=10**6):
    return Planner(field, owners, set(), [], Random(0)).plan(subject, allowance)


@pytest.mark.slow
def test_the_same_code_resubmitted_moves_no_further_than_its_intervals_say():
    moves = []
    for seed in range(4):
        ladder = grown(seed, 12)
        keen = max(ladder.codes)
        for _ in range(30):
            keen, _, _ = resubmit(ladder, keen)
            moves.append(resubmit(ladder, ladder.rng.choice(sorted(ladder.codes.keys() - {keen}))))
        assert ladder.games_without_a_newcomer == 0
    assert fmean(moved_beyond_intervals(before, after) for _, before, after in moves) < 0.1


def test_a_late_upload_converges_on_its_true_rating_where_near_opponents_alone_would_not():
    ladder, wide, narrow = grown(1, 16), [], []
    for _ in range(50):
        key = ladder.upload(ladder.new_code(), replacing=ladder.rng.choice(sorted(ladder.codes)))
        for each in sorted(
            ladder.settled, key=lambda e: abs(ladder.codes[e].strength - ladder.codes[key].strength)
        )[:2]:
            ladder.play((key, each), 1200)
        narrow.append((ladder.placing(ladder.rate(), key), truth := ladder.true_lead(key)))
        key = ladder.upload(ladder.codes[key], replacing=key)
        wide.append((ladder.placing(ladder.settle(), key), truth))
    assert max(found.margin for found, _ in wide) <= 15
    assert fmean(abs(found.lead - truth) > found.margin for found, truth in wide) <= 0.1
    assert fmean(abs(found.lead - truth) > found.margin for found, truth in narrow) > 0.15


@pytest.mark.parametrize("seats", [2, 3, 4, 10])
def test_everybody_settles_at_any_table_size_and_a_newcomer_sits_in_all_that_follows(seats):
    ladder = SimulatedLadder(seats, seats=seats)
    for _ in range(12):
        ladder.upload(ladder.new_code())
    ladder.settle()
    before = ladder.games
    _, _, placed = resubmit(ladder, 5)
    assert placed.games == ladder.games - before < 2 * even_games(15, seats)
    assert max(map(ladder.rate().margin, ladder.codes)) <= 15


def test_closer_opponents_get_more_games_and_far_ones_still_some():
    field = Field({(1, 2): [200, 200], (1, 3): [40, 360], (2, 3): [40, 360]}, None, 15, 2)
    games = {table[1]: count for table, count in plan(field, {1: 1, 2: 2, 3: 3})}
    assert games[2] > 2 * games[3] > 0


def test_a_large_field_is_sampled_from_top_to_bottom():
    wins = {(1, each): [1, 1] for each in range(2, 302)}
    wins |= {(2, each): [each, 302 - each] for each in range(3, 302)}
    field = Field(wins, None, 15, 2)
    met = sorted(table[1] for table, _ in plan(field, {e: e for e in range(1, 302)}))
    assert MOST_OPPONENTS * 0.9 < len(met) <= MOST_OPPONENTS
    assert met[0] < 30 < 270 < met[-1]


def test_an_authors_other_bots_are_met_only_to_fill_a_table():
    owners = {1: 7, 2: 7, 3: 8}
    assert {table for table, _ in plan(Field({}, None, 15, 2), owners)} == {(1, 3)}
    assert [set(table) for table, _ in plan(Field({}, None, 15, 3), owners)] == [{1, 2, 3}]
    assert plan(Field({}, None, 15, 4), owners) == []


def test_a_plan_keeps_to_its_allowance():
    assert sum(games for _, games in plan(Field({}, None, 15, 2), {1: 1, 2: 2, 3: 3}, 1, 51)) == 50


def test_a_bot_that_loses_every_game_is_not_played_for_ever():
    lost = 0
    while (field := Field({(1, 2): [0, lost]}, None, 15, 2)).needs_games(1, settled=False):
        lost += sum(games for _, games in plan(field, {1: 1, 2: 2}))
    assert lost <= field.most_games + 2
