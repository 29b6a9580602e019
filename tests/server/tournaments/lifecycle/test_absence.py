"""A bot that is absent, leaves or is disqualified hurts only itself."""

import pytest

from tests.support.office import TEACHER
from unoarena_server.ratings.intervals import wilson
from unoarena_server.runtime import processes
from unoarena_server.store.models import Process
from unoarena_server.tournaments.lifecycle import corrections

pytestmark = pytest.mark.both_databases

# The higher seed is the weaker, so that no place is right by luck of the seeding.
BOTS = ["dee/a", "cy/a", "bo/a", "ada/a"]
THREE, DEE = ["dee/a", "bo/a", "ada/a"], "dee/a@1"


def create(office, bots, **fields):
    return office.create(bots, **{"seats": 3, "seeding": "listed", **fields})


def rows(shown):
    return [(row.place, row.bot, row.wins, row.games, row.walkovers) for row in shown.standings]


def assert_accounts_add_up(office):
    shown, matches = office.show("cup"), office.matches("cup")
    assert shown.games == sum(match.games for match in matches if match.state != "void")
    assert shown.games + shown.walkovers == shown.planned_games


def test_at_two_seats_a_walkover_is_in_no_rate_and_no_rating(office):
    done = office.finish(create(office, BOTS, seats=2), absent=DEE)
    assert (done.games, done.walkovers, done.planned_games) == (24, 24, 48)
    assert rows(done) == [
        (1, "ada/a", 12, 16, 0),
        (2, "bo/a", 8, 16, 0),
        (3, "cy/a", 4, 16, 0),
        (4, "dee/a", 0, 24, 24),
    ]
    best = done.standings[0]
    assert (best.walkover_wins, best.win_rate, best.low, best.high) == (8, 0.75, *wilson(12, 16))
    assert DEE not in office.ratings()


@pytest.mark.parametrize(
    "fields",
    [{}, {"format": "knockout"}, {"format": "swiss", "legs": 1}, {"format": "gauntlet"}],
    ids=lambda fields: fields.get("format", "round-robin"),
)
def test_those_who_came_play_among_themselves(office, fields):
    done = office.finish(create(office, THREE, **fields), absent=DEE)
    assert rows(done) == [(1, "ada/a", 6, 8, 0), (2, "bo/a", 2, 8, 0), (3, "dee/a", 0, 8, 8)]
    # A win against one opponent is worth two thirds of a win against two.
    assert [row.win_rate for row in done.standings] == pytest.approx([1 / 2, 1 / 6, 0])
    assert [row.short_games for row in done.standings] == [8, 8, 0]
    assert (done.games, done.walkovers, done.planned_games) == (8, 0, 8)
    first, second = office.matches("cup")
    assert (first.absent, first.continued_in) == ((DEE,), second.id)
    assert {rating.seats for rating in office.ratings().values()} == {2}


def test_after_a_bot_leaves_the_others_play_the_rest(office):
    done = office.finish(create(office, THREE, games=12), absent=DEE, leaves_after=4)
    assert rows(done) == [(1, "ada/a", 9, 12, 0), (2, "bo/a", 3, 12, 0), (3, "dee/a", 0, 12, 8)]
    assert [(m.games, len(m.bots)) for m in office.matches("cup")] == [(4, 3), (8, 2)]
    assert_accounts_add_up(office)


def test_a_bot_that_leaves_while_ahead_loses_the_games_that_it_misses(office):
    name = create(office, THREE, format="knockout", games=40)
    done = office.finish(name, absent="ada/a@1", leaves_after=4)
    assert [row.bot for row in done.standings] == ["bo/a", "dee/a", "ada/a"]
    assert done.standings[2].win_rate == pytest.approx(3 / 40)


def test_a_table_shrinks_once_for_each_absent_bot(office):
    office.start(create(office, BOTS, seats=4))
    for absent in (DEE, "cy/a@1", None):
        office.play_leg("cup", absent=absent)
    assert [len(match.bots) for match in office.matches("cup")] == [4, 3, 2]
    done = office.show("cup")
    assert [row[1:] for row in rows(done)][:2] == [("ada/a", 6, 8, 0), ("bo/a", 2, 8, 0)]
    assert [row.walkovers for row in done.standings] == [0, 0, 8, 8]
    assert_accounts_add_up(office)


@pytest.mark.parametrize("which", [0, 1])
def test_playing_it_again_seats_the_whole_table(office, which):
    office.finish(create(office, THREE), absent=DEE)
    with office.database.write() as session:
        corrections.repeat(session, TEACHER, [office.matches("cup")[which].id])
    done = office.finish("cup")
    assert [(m.state, len(m.bots)) for m in office.matches("cup")][1:] == [
        ("void", 2),
        ("finished", 3),
    ]
    assert {(row.games, row.walkovers, row.short_games) for row in done.standings} == {(8, 0, 0)}
    assert_accounts_add_up(office)


@pytest.mark.parametrize("format", ["round-robin", "knockout", "swiss"])
@pytest.mark.parametrize("finished", [False, True])
def test_the_others_play_afresh_without_a_disqualified_bot(office, format, finished):
    with office.database.write() as session:
        session.add(Process(id="arbiter", role="arbiter", host="here", pid=1, metrics=""))
        session.flush()
        processes.set_presence(session, "arbiter", dict.fromkeys(office.versions(*BOTS), 1))
    office.start(create(office, THREE, format=format, **{"legs": 1} if format == "swiss" else {}))
    if finished:
        office.play_leg("cup")
    office.do(corrections.disqualify, "cup", "ada/a", "")
    done = office.finish("cup")
    assert rows(done)[:2] == [(1, "bo/a", 6, 8, 0), (2, "dee/a", 2, 8, 0)]
    assert done.standings[2].disqualified
    assert_accounts_add_up(office)


def test_a_disqualification_costs_no_walkover_to_a_bot_that_has_gone_home(office):
    office.finish(create(office, THREE))
    office.do(corrections.disqualify, "cup", "ada/a", "")
    done = office.finish("cup")
    assert len(office.matches("cup")) == 1
    assert [(row.place, row.bot, row.walkovers) for row in done.standings][:2] == [
        (1, "bo/a", 0),
        (2, "dee/a", 0),
    ]
