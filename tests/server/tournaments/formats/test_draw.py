from dataclasses import replace

import pytest

from tests.server.tournaments.formats.stages import ROUND_ROBIN, seeded
from unoarena_server.tournaments.formats import advancing
from unoarena_server.tournaments.formats.draw import first_leg, split_groups


@pytest.mark.parametrize("groups", [2, 4, 8, 16])
def test_two_from_one_group_can_meet_only_in_the_final(groups):
    entrants = seeded(groups * 4)
    seeds = advancing(replace(ROUND_ROBIN, groups=groups, advance=groups * 2), entrants, [])
    half = {seeds[seed] for table in first_leg(len(seeds), 2)[: groups // 2] for seed in table}
    assert seeds[:groups] == list(range(1, groups + 1))
    for group in split_groups(entrants, groups):
        assert (group[0].id in half) != (group[1].id in half)


def test_the_bracket_is_the_usual_one():
    assert first_leg(8, 2) == [[0, 7], [3, 4], [1, 6], [2, 5]]
    assert first_leg(5, 2) == [[0], [3, 4], [1], [2]]
    assert first_leg(8, 4) == [[0], [1], [2, 5], [3, 4, 6, 7]]
