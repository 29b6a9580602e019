"""Each group's own table."""

import pytest

from tests.support.season import GROUPS_AND_FINALS
from unoarena_server.tournaments.lifecycle import control, corrections, lookup, standings

pytestmark = pytest.mark.both_databases

BOTS = ["ada/a", "bo/a", "cy/a", "dee/a", "greedy", "tactician"]


def groups(office, variant="", stage=0):
    with office.database.read() as session:
        return standings.of_groups(session, lookup.find(session, "cup"), stage, variant)


def figures(group):
    return [(row.place, row.bot, row.wins, row.games) for row in group.rows]


def test_a_group_counts_its_own_games_and_says_who_went_through(office):
    fields = {"yardsticks": ["random"], "variants": ["zelda", "wilderness"]}
    office.start(office.create(BOTS, stages=GROUPS_AND_FINALS, **fields))
    assert [group.through for group in groups(office)] == [set(), set()]
    office.finish("cup")
    first, second = groups(office)
    assert figures(first) == [
        (1, "ada/a", 36, 48),
        (2, "dee/a", 28, 48),
        (3, "greedy", 20, 48),
        (0, "random", 12, 48),
    ]
    assert (second.name, second.through) == ("B", {("bo/a", 1), ("cy/a", 1)})
    assert figures(second)[2:] == [(0, "random", 20, 48), (3, "tactician", 12, 48)]
    assert figures(groups(office, "zelda")[0])[0] == (1, "ada/a", 18, 24)

    office.do(corrections.disqualify, "cup", "dee/a", "")
    first, _ = groups(office)
    assert figures(first)[::3] == [(1, "ada/a", 24, 32), (0, "dee/a", 28, 48)]
    assert first.through == {("ada/a", 1), ("dee/a", 1)}


def test_groups_at_three_seats_agree_with_the_standings_when_a_bot_is_absent(office):
    office.create(BOTS, groups=2, seats=3, seeding="listed")
    assert groups(office) == []
    overall = office.finish("cup", absent="dee/a@1").standings
    names = ("stage_group", "bot", "games", "wins", "walkovers", "win_rate")
    assert sorted(
        (group.name, *(getattr(row, name) for name in names[1:]))
        for group in groups(office)
        for row in group.rows
    ) == sorted(tuple(getattr(row, name) for name in names) for row in overall)


def test_a_cancelled_tournaments_groups_give_no_places(office):
    office.start(office.create(BOTS, groups=2))
    office.do(control.cancel, "cup")
    assert {row.place for group in groups(office) for row in group.rows} == {0}
