"""A stored ladder: who is on it, what it queues, and when it rests."""

import pytest
from sqlalchemy import update

from tests.support.office import DAY, HOUR, TEACHER
from unoarena.errors import ConflictError
from unoarena_server.bots import registry
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Match, Tournament
from unoarena_server.tournaments.lifecycle import control, corrections, due, ladders, latecomers

pytestmark = pytest.mark.both_databases

LADDER = {"format": "ladder", "precision": 60, "games": 1000}
EVERYBODY = {"ada/a@1", "bo/a@1", "cy/a@1", "dee/a@1"}


def in_turn(names):
    """The first in the alphabet wins a little more often."""
    return [*range(len(names))] * 2 + [names.index(min(names))]


def settle(office, *away, **how):
    """Play until it rests. Return the matches that this took."""
    before = len(office.matches("cup"))
    for _ in range(30):
        office.connect_all(*away)
        office.advance("cup")
        if office.row("cup").played_out_at:
            return office.matches("cup")[before:]
        office.commit(office.lease("cup"), in_turn, **how)
    raise AssertionError("The ladder does not rest.")


def start(office, entrants="all", *away, **fields):
    office.connect_all(*away)
    office.start(office.create(entrants, **LADDER | fields))


def states(office):
    rows = office.show("cup").standings
    return {f"{row.bot}@{row.version}": row.ladder_state for row in rows if not row.yardstick}


def is_due(office):
    with office.database.read() as session:
        return office.id("cup") in due.to_advance(session)


@pytest.mark.parametrize("seats", [2, 4])
def test_it_settles_everybody_rests_and_then_plays_only_for_a_new_version(office, seats):
    start(office, seats=seats, variants=["wilderness", "zelda"])
    settle(office)
    assert states(office) == dict.fromkeys(EVERYBODY, "settled")
    assert not is_due(office)
    assert settle(office) == []

    office.add("bo/a")
    assert is_due(office)
    matches = settle(office)
    assert matches
    assert all("bo/a@2" in match.bots and "bo/a@1" not in match.bots for match in matches)
    shown = office.show("cup")
    assert [row.bot for row in shown.standings if row.place == 1] == ["ada/a"]
    assert shown.planned_games == shown.games
    for row in shown.variant_standings:
        assert row.elo == 1000 if row.yardstick else row.elo_high - row.elo <= 60
    assert office.ratings()["bo/a@2"].games


def test_it_starts_empty_and_the_old_version_plays_on_during_a_trial(office):
    for name in ("ada/a", "bo/a", "cy/a", "dee/a"):
        office.retire(name)
    start(office, hosted_only=True, seats=2)
    assert (settle(office), states(office)) == ([], {})
    office.upload("eve/a")
    office.add("fay/a", "eve/a", hosted=True)
    settle(office)
    assert states(office) == {"eve/a@1": "settled"}
    assert office.entries()["fay"].reason == "on-trial"
    assert office.entries()["eve"].note == "Entered: eve/a@1. eve/a@2 is still on trial."


def test_with_too_few_for_a_table_it_says_so(office):
    start(office, ["ada/a"], seats=4)
    assert settle(office) == []
    assert office.show("cup").waiting_for == "enough bots to fill a table"


def test_an_offline_bot_holds_nobody_up_and_is_placed_when_it_comes(office):
    start(office)
    matches = settle(office, "cy/a")
    assert not any("cy/a@1" in match.bots for match in matches)
    assert states(office) == dict.fromkeys(EVERYBODY, "settled") | {"cy/a@1": "offline"}
    assert all("cy/a@1" in match.bots for match in settle(office))
    assert states(office)["cy/a@1"] == "settled"


def test_a_bot_that_leaves_a_match_keeps_nobody_waiting_and_gives_no_walkover(office):
    start(office, seats=3)
    held = office.lease("cup")
    stuck = [each for each in held if "cy/a@1" in [player.name for player in each.players]]
    office.commit([each for each in held if each not in stuck], in_turn)
    for _ in range(6):
        office.connect_all("cy/a")
        office.advance("cup")
        office.commit(office.lease("cup"), in_turn)
    assert states(office) == dict.fromkeys(EVERYBODY, "settled") | {"cy/a@1": "offline"}
    assert office.commit(stuck, in_turn) == {each.match for each in stuck}, "No stand-in counts."
    office.connect_all()
    office.advance("cup")
    office.commit(office.lease("cup"), in_turn, absent="cy/a@1", leaves_after=2)
    settle(office, "cy/a")
    shown = office.show("cup")
    assert shown.walkovers == sum(match.walkovers for match in office.matches("cup")) == 0
    assert not any(match.continued_in for match in office.matches("cup"))


def test_a_slow_bot_gets_its_games_and_a_quick_version_does_not_wait_for_them(office):
    start(office)
    settle(office)
    office.add("ada/a")
    office.set_pace("cy/a", 0.1)
    for _ in range(8):
        office.connect_all()
        office.advance("cup")
        held = office.lease("cup")
        office.commit([x for x in held if "cy/a@1" not in [p.name for p in x.players]], in_turn)
    assert states(office)["ada/a@2"] == "settled"
    left = [match for match in office.matches("cup") if match.state == "running"]
    assert {match.bots for match in left} == {("ada/a@2", "cy/a@1")}
    assert sum(match.planned_games for match in left) < office.show("cup").standings[0].games


def test_an_upload_that_fails_to_run_sits_out_for_a_while(office):
    office.mark_hosted("cy/a")
    start(office)
    settle(office, absent="cy/a@1")
    assert states(office)["cy/a@1"] == "offline"
    with office.database.write() as session:
        session.execute(update(Match).values(queued_at=utc_now() - HOUR))
    settle(office)
    assert states(office)["cy/a@1"] == "settled"


def test_an_author_past_the_days_budget_waits_until_tomorrow_and_holds_nobody_up(office):
    start(office, daily_games=250)
    settle(office)
    for _ in range(2):
        office.add("ada/a")
        settle(office)
    office.add("eve/a")
    settle(office)
    assert (states(office)["ada/a@3"], states(office)["eve/a@1"]) == ("over-budget", "settled")
    assert sum(m.games for m in office.matches("cup") if m.bots[0].startswith("ada/")) <= 250
    with office.database.write() as session:
        session.execute(update(Match).values(queued_at=utc_now() - DAY))
    settle(office)
    assert states(office)["ada/a@3"] == "settled"


def test_retired_revoked_and_disqualified_bots_leave_and_a_chosen_version_finds_its_games(office):
    start(office)
    settle(office)
    before = {row.bot: (row.elo, row.games) for row in office.show("cup").standings}
    office.retire("ada/a")
    office.revoke("bo")
    assert settle(office) == []
    for row in office.show("cup").standings:
        assert (row.elo, row.games) == before[row.bot]
    with pytest.raises(ConflictError, match="random fixes Elo"):
        office.do(corrections.disqualify, "cup", "Random@1", "")
    office.do(corrections.disqualify, "cup", "cy/a", "")
    office.add("cy/a")
    settle(office)
    assert states(office) == {"dee/a@1": "settled", "cy/a@1": ""}
    assert office.entries()["cy"].reason == "disqualified"
    with office.database.write() as session:
        bot = registry.find(session, "ada/a")
        registry.choose(session, bot, registry.find_version(session, bot, 1))
    office.advance("cup")
    assert next(row for row in office.show("cup").standings if row.bot == "ada/a").games


def test_it_can_be_paused_edited_and_ended_with_its_places(office):
    start(office)
    settle(office)
    office.do(control.pause, "cup")
    office.add("eve/a")
    office.edit("all", **LADDER | {"precision": 40, "yardsticks": ["greedy"]})
    assert not is_due(office)
    with pytest.raises(ConflictError, match="Keep its format"):
        office.edit("all")
    office.do(control.resume, "cup")
    settle(office)
    assert all(r.elo_high - r.elo <= 40 for r in office.show("cup").standings if r.place)
    with pytest.raises(ConflictError, match="takes in each new version by itself"):
        office.do(latecomers.admit, "cup", "ada/a")

    office.do(control.pause, "cup")
    office.add("ada/a")
    office.revoke("eve")
    for _ in range(2):
        office.do(ladders.end, "cup")
    shown = office.show("cup")
    assert (shown.state, [r.place for r in shown.standings if r.place]) == (
        "finished",
        [1, 2, 3, 4],
    )
    assert office.entries()["ada"].note.startswith("Entered: ada/a@1. ada/a@2 came too late")


def test_a_match_of_any_age_can_be_played_again(office):
    start(office)
    first = settle(office) and office.matches("cup")[0]
    with office.database.write() as session:
        _, (again,) = corrections.repeat(session, TEACHER, [first.id])
    settle(office)
    by_id = {match.id: match for match in office.matches("cup")}
    assert (by_id[first.id].state, by_id[again].games) == ("void", first.games)


def test_it_yields_to_a_tournament_that_plays_and_not_to_one_that_waits(office):
    start(office)
    office.start(office.create(["random", "greedy"], name="final"))
    held = office.lease("final")
    with office.database.write() as session:
        session.execute(update(Tournament).values(progressed_at=utc_now() - HOUR))
    office.connect_all()
    assert office.show("cup").waiting_for == "a scheduled tournament, which plays first"
    with office.database.write() as session:
        session.execute(update(Match).filter_by(id=held[0].match).values(state="queued"))
        assert not due.must_yield(session, session.get_one(Tournament, office.id("cup")))


def test_it_seeds_a_final_once_the_last_upload_is_placed(office):
    start(office, ["dee/a", "cy/a", "bo/a", "ada/a"])
    office.create(
        ["dee/a", "ada/a"],
        name="final",
        format="knockout",
        seeding="tournament:cup",
        variants=["zelda"],
    )
    assert office.start("final").state == "scheduled"
    settle(office)
    assert office.start("final").note == ""
    assert office.entered("final") == ["ada/a@1", "dee/a@1"]
