"""Pausing, cancelling, playing again, granting and disqualifying, and what they do to results."""

from collections import Counter, defaultdict

import pytest
from sqlalchemy import func, select

from tests.support.office import DAY, TEACHER
from unoarena.errors import ConflictError, InvalidInputError, NotFoundError
from unoarena_server.ratings.fit import fit
from unoarena_server.store import games
from unoarena_server.store.models import AuditEntry, Game, Match
from unoarena_server.tournaments.lifecycle import control, corrections, legs, starts

pytestmark = pytest.mark.both_databases

BOTS = ["ada/a", "bo/a", "cy/a", "dee/a"]


def repeat(office, *ids):
    with office.database.write() as session:
        return corrections.repeat(session, TEACHER, ids)[1]


def count(office, table):
    with office.database.read() as session:
        return session.scalar(select(func.count()).select_from(table))


def scores(shown):
    return [(row.place, row.bot, row.wins, row.games) for row in shown.standings]


def assert_ratings_are_a_refit_of_the_games(office):
    wins = defaultdict(Counter)
    for listed in office.matches("cup"):
        with office.database.read() as session:
            for game in games.of_match(session, session.get(Match, listed.id), 0, 1000):
                if game.counted:
                    wins[listed.bots][game.winner] += 1
    names = sorted({name for table in wins for name in table})
    tables = [(tuple(map(names.index, t)), tuple(won[n] for n in t)) for t, won in wins.items()]
    fitted = {names[key]: rating for key, rating in fit(tables, None).items()}
    stored = office.ratings()
    assert stored.keys() == fitted.keys()
    for name, rating in fitted.items():
        assert stored[name].games == rating.games
        assert stored[name].elo == pytest.approx(rating.elo, abs=0.01)


def test_a_pause_keeps_the_games_in_flight_and_pairs_nothing_until_resumed(office):
    office.start(office.create(BOTS, format="knockout"))
    held = office.lease("cup")
    for _ in range(2):
        office.do(control.pause, "cup")
    assert not office.commit(held)
    office.advance("cup")
    assert (office.show("cup").games, len(office.matches("cup"))) == (16, 2)
    for _ in range(2):
        office.do(control.resume, "cup")
    assert office.finish("cup").games == 24
    assert count(office, AuditEntry) == 3
    with pytest.raises(ConflictError, match="already finished"):
        office.do(control.pause, "cup")


def test_cancelling_keeps_what_was_played_and_takes_nothing_more(office):
    office.start(office.create(BOTS))
    played, *late = office.lease("cup", 3)
    office.commit([played])
    office.do(control.cancel, "cup")
    assert office.commit(late) == {lease.match for lease in late}
    assert Counter(match.state for match in office.matches("cup")) == {
        "finished": 1,
        "cancelled": 5,
    }
    assert_ratings_are_a_refit_of_the_games(office)
    with pytest.raises(ConflictError, match="already cancelled"):
        office.do(control.resume, "cup")
    with pytest.raises(ConflictError, match="cancelled"):
        repeat(office, played.match)


def test_matches_played_again_replace_the_old_ones_which_are_kept(office):
    office.finish(office.create(BOTS), absent="ada/a@1")
    ids = [m.id for m in office.matches("cup") if m.walkovers or "bo/a@1" in m.bots]
    again = repeat(office, *ids)
    assert repeat(office, *ids) == again
    assert (office.show("cup").state, office.show("cup").games) == ("running", 8)
    done = office.finish("cup")
    assert (done.games, done.walkovers, done.decisions) == (48, 0, 48 * 20)
    assert scores(done) == [(at + 1, bot, 18 - 4 * at, 24) for at, bot in enumerate(BOTS)]
    assert count(office, Game) == 48 + 16
    assert_ratings_are_a_refit_of_the_games(office)


def test_a_match_in_flight_that_is_played_again_stores_nothing_more(office):
    office.start(office.create(BOTS))
    held = office.lease("cup", 1)
    repeat(office, held[0].match)
    assert office.commit(held) == {held[0].match}
    assert office.finish("cup").games == count(office, Game) == 48


def test_only_the_latest_leg_of_one_tournament_can_be_played_again(office):
    office.run(BOTS, format="knockout")
    office.run(BOTS, name="other")
    first, _, final = (match.id for match in office.matches("cup"))
    with pytest.raises(ConflictError, match=f"Later pairings rest on match {first}"):
        repeat(office, final, first)
    with pytest.raises(InvalidInputError, match="all of one tournament"):
        repeat(office, final, final + 1)
    with pytest.raises(NotFoundError, match="no match"):
        repeat(office, 2**64 - 1)
    assert office.show("cup").state == "finished"
    repeat(office, final)
    done = office.finish("cup", winners=lambda names: [names.index(max(names))])
    assert [row.bot for row in done.standings][:2] == ["bo/a", "ada/a"]


@pytest.mark.parametrize("played", [0, 4, 6])
def test_a_disqualification_at_any_time_leaves_the_results_of_the_others_alone(office, played):
    office.start(office.create(BOTS))
    office.commit(office.lease("cup", played))
    office.advance("cup")
    in_flight, before = office.lease("cup"), count(office, Game)
    for _ in range(2):
        office.do(corrections.disqualify, "cup", "Ada/a", "copied")
    assert count(office, Game) == before
    office.commit(in_flight)
    done = office.finish("cup")
    assert scores(done)[:3] == [(1, "bo/a", 12, 16), (2, "cy/a", 8, 16), (3, "dee/a", 4, 16)]
    assert (done.standings[3].place, done.standings[3].disqualified) == (0, True)
    assert_ratings_are_a_refit_of_the_games(office)
    assert "ada/a@1" not in office.ratings()
    assert count(office, AuditEntry) == 2


def test_a_disqualified_finalist_loses_the_final_unplayed(office):
    office.start(office.create(BOTS, format="knockout"))
    office.play_leg("cup")
    office.do(corrections.disqualify, "cup", "ada/a", "")
    assert office.finish("cup").standings[0].bot == "bo/a"


def test_a_wrong_disqualification_names_the_way_out(office):
    office.create(BOTS, starts_at=(office.now + DAY).isoformat())
    with pytest.raises(ConflictError, match="has not started"):
        office.do(corrections.disqualify, "cup", "ada/a", "")
    office.start("cup", office.now + DAY)
    for name, nearest in (("adda/a", "ada/a"), ("ada/a@2", "ada/a@1")):
        with pytest.raises(NotFoundError, match=f"Did you mean '{nearest}'"):
            office.do(corrections.disqualify, "cup", name, "")


def test_a_trial_cannot_be_steered(office):
    office.add("ada/up", hosted=True)
    trial = office.start("trial/ada/up@1", office.now + DAY).name
    for action, *more in [
        (control.pause,),
        (control.cancel,),
        (corrections.disqualify, "random", ""),
        (corrections.grant, "ada/a"),
    ]:
        with pytest.raises(ConflictError, match="an upload's trial"):
            office.do(action, trial, *more)


def test_a_granted_version_plays_all_of_its_bots_matches_afresh(office):
    office.run(BOTS)
    office.add("cy/a")
    for _ in range(2):
        office.do(corrections.grant, "cup", "cy/a@2")
    assert office.finish("cup").games == 48
    assert "cy/a@2" in office.entered("cup")
    assert [m.state for m in office.matches("cup") if "cy/a@1" in m.bots] == ["void"] * 3
    assert [m.state for m in office.matches("cup") if "cy/a@2" in m.bots] == ["finished"] * 3
    assert_ratings_are_a_refit_of_the_games(office)


def test_no_version_is_granted_to_a_bot_that_would_not_play_it(office):
    office.start(office.create(BOTS, format="knockout"))
    office.play_leg("cup")
    office.add("dee/a", "eve/a")
    with pytest.raises(ConflictError, match="dee/a is out of cup"):
        office.do(corrections.grant, "cup", "dee/a@2")
    with pytest.raises(ConflictError, match="started without eve/a"):
        office.do(corrections.grant, "cup", "eve/a")


def test_a_large_leg_is_queued_in_parts_that_take_in_later_changes(office):
    office.add(*(f"z{n}/a" for n in range(46)))
    office.create("all", variants=["wilderness", "zelda", "mario-kart"])
    with office.database.write() as session:
        starts.start_if_due(session, office.id("cup"), office.now)
    assert legs.advance(office.database, office.id("cup")) is legs.Next.ADVANCE
    assert 0 < count(office, Match) <= 2000
    office.do(corrections.disqualify, "cup", "z9/a", "")
    office.advance("cup")
    queued = {(m.variant, *m.bots) for m in office.matches("cup") if m.state == "queued"}
    assert len(queued) == 3 * 49 * 48 // 2
    assert not any("z9/a@1" in each for each in queued)
