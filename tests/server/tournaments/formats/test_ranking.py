from dataclasses import replace

from tests.server.tournaments.formats.stages import (
    ROUND_ROBIN,
    scored,
    seeded,
)
from unoarena_server.tournaments.formats import advancing, rank


def test_a_round_robin_goes_by_win_rate_not_by_wins():
    assert rank(ROUND_ROBIN, seeded(4), [scored({1: 60, 2: 40}, {3: 1, 4: 9})]) == [4, 1, 2, 3]


def test_a_tie_goes_to_whoever_won_between_them():
    history = [scored({1: 4, 2: 6}, {1: 9, 3: 1}, {2: 7, 3: 3})]
    assert rank(ROUND_ROBIN, seeded(3), history) == [2, 1, 3]


def test_then_to_whoever_beat_stronger_bots():
    history = [
        scored({1: 5, 2: 5}, {1: 6, 3: 4}, {1: 8, 4: 2}, {2: 8, 3: 2}, {2: 6, 4: 4}, {3: 9, 4: 1})
    ]
    assert rank(ROUND_ROBIN, seeded(4), history) == [2, 1, 3, 4]


def test_games_against_a_yardstick_count_and_those_against_a_disqualified_bot_do_not():
    history = [scored({1: 6, 2: 4}, {1: 0, 3: 10}, {2: 9, 3: 1})]
    assert rank(ROUND_ROBIN, seeded(3, yardsticks=[3]), history) == [2, 1]
    assert rank(ROUND_ROBIN, seeded(3, withdrawn=[3]), history) == [1, 2]


def test_every_group_winner_is_above_every_runner_up():
    stage = replace(ROUND_ROBIN, groups=2, advance=2)
    history = [scored({1: 6, 4: 4}, {1: 10, 5: 0}, {4: 10, 5: 0}, {2: 4, 3: 6})]
    assert advancing(stage, seeded(5), history) == [1, 3]
