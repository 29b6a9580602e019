from dataclasses import replace

import pytest

from unoarena_server.tournaments.formats import advancing, rank
from unoarena_server.tournaments.formats.draw import first_leg, split_groups
from unoarena_server.tournaments.formats.pairings import Entrant, Pairing, PairingResult
from unoarena_server.tournaments.spec import Stage

ROUND_ROBIN = Stage("all", "round-robin", 10)
SWISS = Stage("swiss", "swiss", 10)
KNOCKOUT = Stage("cup", "knockout", 10)


def field(count, yardsticks=(), withdrawn=()):
    return [
        Entrant(at, f"bot{at}", None, at in yardsticks, at in withdrawn)
        for at in range(1, count + 1)
    ]


def leg(*tables):
    return [PairingResult(Pairing(tuple(t)), tuple(t.values()), sum(t.values())) for t in tables]


@pytest.mark.parametrize("stage", [ROUND_ROBIN, SWISS, KNOCKOUT])
@pytest.mark.parametrize("history", [[], [[]], [leg({1: 0, 4: 0})]])
def test_before_any_game_the_order_is_the_seeding(stage, history):
    assert rank(stage, field(5, yardsticks=[5]), history) == [1, 2, 3, 4]


def test_a_round_robin_goes_by_win_rate_not_by_wins():
    assert rank(ROUND_ROBIN, field(4), [leg({1: 60, 2: 40}, {3: 1, 4: 9})]) == [4, 1, 2, 3]


def test_a_tie_goes_to_whoever_won_between_them():
    history = [leg({1: 4, 2: 6}, {1: 9, 3: 1}, {2: 7, 3: 3})]
    assert rank(ROUND_ROBIN, field(3), history) == [2, 1, 3]


def test_then_to_whoever_beat_stronger_bots():
    history = [
        leg({1: 5, 2: 5}, {1: 6, 3: 4}, {1: 8, 4: 2}, {2: 8, 3: 2}, {2: 6, 4: 4}, {3: 9, 4: 1})
    ]
    assert rank(ROUND_ROBIN, field(4), history) == [2, 1, 3, 4]


def test_games_against_a_yardstick_count_and_those_against_a_disqualified_bot_do_not():
    history = [leg({1: 6, 2: 4}, {1: 0, 3: 10}, {2: 9, 3: 1})]
    assert rank(ROUND_ROBIN, field(3, yardsticks=[3]), history) == [2, 1]
    assert rank(ROUND_ROBIN, field(3, withdrawn=[3]), history) == [1, 2]


def test_swiss_goes_by_points_then_by_the_opponents_points():
    history = [leg({1: 10, 3: 0}, {2: 4, 4: 6}), leg({1: 4, 4: 6}, {2: 10, 3: 0})]
    assert rank(SWISS, field(4), history) == [4, 1, 2, 3]
    history = [leg({1: 9, 2: 1}, {3: 6, 4: 4}, {5: 0}), leg({4: 6, 2: 4})]
    assert rank(SWISS, field(5), history) == [3, 4, 1, 5, 2]


def test_a_bye_at_a_bigger_table_is_an_average_finish():
    history = [leg({1: 1, 2: 2, 3: 3, 4: 4}, {5: 0})]
    assert rank(SWISS, field(5), history) == [4, 3, 5, 2, 1]


def test_a_knockout_goes_by_how_far_each_came_and_a_tie_by_seed():
    history = [leg({1: 1, 4: 9}, {2: 5, 3: 5}), leg({4: 6, 2: 4})]
    assert rank(KNOCKOUT, field(4), history) == [4, 2, 3, 1]


def test_in_an_unfinished_leg_those_still_to_play_are_above_those_who_lost():
    assert rank(KNOCKOUT, field(4), [leg({1: 1, 4: 9})]) == [4, 2, 3, 1]


def test_disqualifying_the_champion_promotes_the_other_finalist():
    history = [leg({1: 6, 4: 4}, {2: 3, 3: 7}), leg({1: 9, 3: 1})]
    assert rank(KNOCKOUT, field(4, withdrawn=[1]), history) == [3, 4, 2]


def test_every_group_winner_is_above_every_runner_up():
    stage = replace(ROUND_ROBIN, groups=2, advance=2)
    history = [leg({1: 6, 4: 4}, {1: 10, 5: 0}, {4: 10, 5: 0}, {2: 4, 3: 6})]
    assert advancing(stage, field(5), history) == [1, 3]


@pytest.mark.parametrize("groups", [2, 4, 8, 16])
def test_two_from_one_group_can_meet_only_in_the_final(groups):
    entrants = field(groups * 4)
    seeds = advancing(replace(ROUND_ROBIN, groups=groups, advance=groups * 2), entrants, [])
    half = {seeds[seed] for table in first_leg(len(seeds), 2)[: groups // 2] for seed in table}
    assert seeds[:groups] == list(range(1, groups + 1))
    for group in split_groups(entrants, groups):
        assert (group[0].id in half) != (group[1].id in half)


def test_the_bracket_is_the_usual_one():
    assert first_leg(8, 2) == [[0, 7], [3, 4], [1, 6], [2, 5]]
    assert first_leg(5, 2) == [[0], [3, 4], [1], [2]]
    assert first_leg(8, 4) == [[0], [1], [2, 5], [3, 4, 6, 7]]
