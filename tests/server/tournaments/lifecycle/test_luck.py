"""What luck does to standings, ratings, formats and ladders."""

import pytest
from sqlalchemy import select

from tests.server.tournaments.lifecycle.test_ladders import in_turn, start, states
from tests.support.luck import measure, picked, store, the_first_is_lucky, the_winner_is_lucky
from unoarena_server.analysis import measuring
from unoarena_server.bots import registry
from unoarena_server.ratings import comparison
from unoarena_server.store.models import Tally
from unoarena_server.tournaments.lifecycle import corrections, due

pytestmark = pytest.mark.both_databases

PAIR, FOUR = ["ada/a", "bo/a"], ["ada/a", "bo/a", "cy/a", "dee/a"]


def places(office):
    return [row.bot for row in office.show("cup").standings]


def test_after_the_end_it_appears_beside_the_plain_figures_and_moves_no_place(office):
    before = office.run(PAIR, games=40).standings[0]
    assert (before.adjusted, office.ratings()["ada/a@1"].adjusted) == (None, None)

    assert measure(office, most=20) == 20
    with office.database.read() as session:
        assert due.with_stale_standings(session) == [office.id("cup")]
    half = office.show("cup").standings[0].adjusted
    assert (half.win_rate, half.measured_games) == (pytest.approx(0.5625), 20)
    assert measure(office) == 20
    row, rating = office.show("cup").standings[0], office.ratings()["ada/a@1"]
    assert (row.bot, row.win_rate, row.low) == ("ada/a", 0.75, before.low)
    assert row.adjusted.low < row.adjusted.win_rate == 0.375 < row.adjusted.high
    assert row.adjusted.high - row.adjusted.low < 0.7 * (row.high - row.low)
    assert rating.adjusted.elo < 1000 < rating.elo
    with office.database.read() as session:
        assert not due.with_stale_standings(session)
        assert not measuring.any_unmeasured(session, needed=False)
        found = comparison.compare(session, *(registry.resolve(session, x)[1] for x in PAIR))
    assert (found.better, found.adjusted.better) == ("ada/a@1", "bo/a@1")


def test_two_workers_that_measure_the_same_games_count_them_once(office):
    office.run(PAIR)
    batch = picked(office, the_first_is_lucky)
    assert (store(office, batch), store(office, batch)) == (8, 0)
    assert office.matches("cup")[0].luck in ((3, -3), (-3, 3))


def test_a_game_that_cannot_be_measured_counts_as_it_ended(office):
    office.run(PAIR)
    parts, found = picked(office, the_first_is_lucky)
    assert store(office, (parts, [None, (["x", "y"], [1, -1]), *found[2:]])) == 8
    assert office.show("cup").standings[0].adjusted.win_rate == 0.5


def test_a_match_that_is_played_again_takes_its_luck_out_of_the_ratings(office):
    office.run(PAIR)
    measure(office, most=4)
    late = picked(office, the_first_is_lucky)
    office.do(lambda session, caller, _: corrections.repeat(session, caller, [1]), "cup")
    store(office, late)
    with office.database.read() as session:
        sums = session.execute(select(Tally.wins, Tally.measured, Tally.luck, Tally.squares)).all()
    assert set(map(tuple, sums)) == {(0, 0, 0, 0)}
    assert office.finish("cup").standings[0].adjusted is None


@pytest.mark.parametrize("format_", ["round-robin", "swiss", "knockout"])
def test_a_ranking_without_luck_waits_for_each_leg_to_be_measured_and_goes_by_that(office, format_):
    office.start(office.create(FOUR, format=format_, ranking="luck-adjusted"))
    while not office.show("cup").over:
        matches = len(office.matches("cup"))
        office.play_leg("cup")
        office.connect_all()
        assert len(office.matches("cup")) == matches
        assert office.show("cup").waiting_for == "the luck of its games to be measured"
        assert measure(office, needed=True)
        office.advance("cup")
    assert places(office)[0] == "dee/a"
    assert office.show("cup").standings[0].win_rate == 0.25


def settle(office):
    for _ in range(30):
        office.connect_all()
        office.advance("cup")
        if office.row("cup").played_out_at:
            return office.show("cup")
        office.commit(office.lease("cup"), in_turn)
        office.advance("cup")
        if unmeasured := picked(office, the_winner_is_lucky, needed=True)[0]:
            assert not office.row("cup").played_out_at
            assert all(part.match.needs_luck for part in unmeasured)
        measure(office, the_winner_is_lucky, needed=True)
    raise AssertionError("The ladder does not rest.")


def test_a_ladder_takes_out_luck_only_for_slow_bots_and_then_needs_far_fewer_games(office):
    start(office, precision=40)
    quick = settle(office)
    assert not any(row.adjusted_elo for row in quick.standings)

    measure(office, the_winner_is_lucky)
    for before, row in zip(quick.standings, office.show("cup").standings, strict=True):
        assert (row.place, row.elo) == (before.place, before.elo)
        assert row.adjusted_elo.high - row.adjusted_elo.elo < 0.6 * (row.elo_high - row.elo)

    office.add("bo/a")
    office.set_pace("bo/a", 0.002)
    (slow,) = (row for row in settle(office).standings if row.bot == "bo/a")
    assert states(office)["bo/a@2"] == "settled"
    assert slow.elo_high - slow.elo <= 40
    assert (
        slow.adjusted.measured_games
        == slow.games
        < 0.5 * min(r.games for r in quick.standings if r.place)
    )
