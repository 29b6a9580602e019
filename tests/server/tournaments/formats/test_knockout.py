from itertools import chain, pairwise

import pytest

from tests.server.tournaments.formats.stages import KNOCKOUT, field, run, scored, seatings, seeded
from unoarena_server.tournaments.formats import rank
from unoarena_server.tournaments.spec import Stage


@pytest.mark.parametrize("seats", range(2, 11))
def test_a_knockout_gives_top_seeds_the_byes_and_brings_them_to_the_final(seats):
    stage = Stage("s", "knockout", 1)
    for count in range(2, 201):
        entrants = field(count, 1)
        history = run(stage, seats, entrants)
        first = seatings(history[:1])
        assert sorted(chain(*first)) == list(range(100, 100 + count))
        byes = sorted(table[0] for table in first if len(table) == 1)
        assert byes == list(range(100, 100 + len(byes)))
        for before, leg in pairwise(history):
            winners = [min(table) for table in seatings([before])]
            assert sorted(winners) == list(range(100, 100 + len(winners)))
            for result in leg:
                feeders = winners[result.pairing.group * seats :][:seats]
                assert result.pairing.entrants == tuple(feeders)
        assert len(history[-1]) == 1
        assert rank(stage, entrants, history)[0] == 100


def test_a_knockout_goes_by_how_far_each_came_and_a_tie_by_seed():
    history = [scored({1: 1, 4: 9}, {2: 5, 3: 5}), scored({4: 6, 2: 4})]
    assert rank(KNOCKOUT, seeded(4), history) == [4, 2, 3, 1]


def test_in_an_unfinished_leg_those_still_to_play_are_above_those_who_lost():
    assert rank(KNOCKOUT, seeded(4), [scored({1: 1, 4: 9})]) == [4, 2, 3, 1]


def test_disqualifying_the_champion_promotes_the_other_finalist():
    history = [scored({1: 6, 4: 4}, {2: 3, 3: 7}), scored({1: 9, 3: 1})]
    assert rank(KNOCKOUT, seeded(4, withdrawn=[1]), history) == [3, 4, 2]
