"""Who has a place, and who may read of a grant."""

import pytest
from sqlalchemy import update

from tests.support.luck import measure
from tests.support.office import DAY
from unoarena_server.accounts import users
from unoarena_server.accounts.tokens import Caller
from unoarena_server.store.models import Standings
from unoarena_server.tournaments.lifecycle import control, corrections

pytestmark = pytest.mark.both_databases

BOTS = ["ada/a", "bo/a", "cy/a", "dee/a"]


def test_a_cancelled_tournament_gives_no_places_and_seeds_no_other(office):
    office.start(office.create(BOTS, format="knockout", variants=["wilderness", "zelda"]))
    office.commit(office.lease("cup", 1))
    office.do(control.cancel, "cup")
    shown = office.show("cup")
    assert {row.place for row in (*shown.standings, *shown.variant_standings)} == {0}
    assert (sum(row.wins for row in shown.standings), shown.planned_games) == (8, 48)
    assert (
        "Seeded by rating"
        in office.start(office.create(BOTS, name="next", seeding="tournament:cup")).note
    )


def test_one_variant_has_one_set_of_places_after_a_disqualification(office):
    office.run(BOTS, format="knockout")
    office.do(corrections.disqualify, "cup", "ada/a", "")
    shown = office.show("cup")
    overall, by_variant = (
        [(row.bot, row.place) for row in rows]
        for rows in (shown.standings, shown.variant_standings)
    )
    assert overall == by_variant


def test_stored_standings_are_not_worked_out_again(office):
    office.finish(office.create(BOTS, seats=3), absent="dee/a@1")
    with office.database.write() as session:
        stored = session.get_one(Standings, office.id("cup")).rows
        # As release 0.1.0 stored them: with walkovers as wins, and without the later fields.
        old = [
            {k: v for k, v in row.items() if k != "short_games"} | {"wins": 99} for row in stored
        ]
        session.execute(update(Standings).values(rows=old))
    office.advance("cup")
    assert {row.wins for row in office.show("cup").standings} == {99}
    measure(office, lambda names, _: [0] * len(names))
    assert {row.wins for row in office.show("cup").standings} == {99}
    assert office.show("cup").standings[0].adjusted


def test_only_its_author_and_organisers_read_of_a_grant(office):
    office.create(BOTS, starts_at=(office.now + DAY).isoformat())
    office.do(corrections.grant, "cup", "ada/a@1")
    with office.database.read() as session:
        ada, bo = (Caller(0, users.lookup(session, n).id, n, "author") for n in ("ada", "bo"))
    assert office.show("cup").note == office.show("cup", ada).note == "Granted: ada/a@1."
    assert office.show("cup", bo).note == ""
