"""A bot that stays away for `show_up_time` gives walkovers."""

import logging
from contextlib import contextmanager
from datetime import timedelta

import pytest
from sqlalchemy import event, select, update

from tests.support.office import HOUR, Office
from unoarena_server.runtime import processes
from unoarena_server.store.database import utc_now
from unoarena_server.store.models import Bot, Process, Tournament, Version
from unoarena_server.tournaments.lifecycle import control, no_shows

pytestmark = pytest.mark.both_databases

ADA, BOB, CY = "ada/a", "bob/b", "cy/c"


@pytest.fixture
def office(database):
    with database.write() as session:
        place = {"host": "here", "pid": 1, "metrics": "here:1", "started_at": utc_now() - HOUR}
        session.add(Process(id="arbiter", role="arbiter", **place))
    made = Office(database)
    made.add(ADA, BOB, CY)
    return made


def settle(office, *present, after=0):
    """One check, `after` so many seconds since the last, with some bots connected."""
    with office.database.write() as session:
        versions = session.scalars(select(Version.id).join(Bot).where(Bot.name.in_(present)))
        processes.set_presence(session, "arbiter", dict.fromkeys(versions, 1))
        processes.beat(session, "arbiter")
        counting = update(Tournament).where(Tournament.attended_at.is_not(None))
        session.execute(counting.values(attended_at=utc_now() - timedelta(seconds=after)))
    return no_shows.settle(office.database, office.id("cup"))


def blamed(office):
    return sorted(match.absent for match in office.matches("cup") if match.walkovers)


@contextmanager
def before_each_statement(database, act):
    def listener(connection, cursor, statement, *_):
        act(statement)

    event.listen(database.engine, "before_cursor_execute", listener)
    yield
    event.remove(database.engine, "before_cursor_execute", listener)


def test_a_match_waits_until_each_of_its_absent_bots_has_had_its_time(office):
    office.start(office.create([ADA, BOB, CY], show_up_time="5s"))
    assert settle(office, BOB, CY) == settle(office, BOB, CY, after=3) == (0, False)
    assert office.waits_for("cup") == "ada/a@1 to connect"
    assert settle(office, CY, after=3) == (8, False)
    assert blamed(office) == [("ada/a@1",)]
    assert settle(office, CY, after=3) == (16, False)
    assert sorted(map(len, blamed(office))) == [1, 1, 2]
    assert settle(office, CY) == (0, False)
    assert (office.waits_for("cup"), office.show("cup").walkovers) == ("", 24)


def test_time_starts_again_when_a_bot_has_come_and_a_jump_of_the_clock_counts_little(office):
    office.start(office.create([ADA, BOB], show_up_time="5s"))
    for present, after in [([], 0), ([], 900), ([ADA], 3), ([], 3), ([], -900), ([], 3)]:
        assert settle(office, BOB, *present, after=after) == (0, False)
    assert settle(office, BOB, after=3) == (8, False)


def test_nobody_is_blamed_for_a_house_bot_a_pause_or_a_new_arbiter(office):
    office.start(office.create([ADA, "random"], show_up_time=0))
    assert settle(office, ADA) == (0, False)
    assert "the house bot random is not running" in office.waits_for("cup")
    office.do(control.pause, "cup")
    assert settle(office) == (0, False)
    office.do(control.resume, "cup")
    with office.database.write() as session:
        session.execute(update(Process).values(started_at=utc_now() + HOUR))
    assert settle(office) == (0, False)


def test_a_match_that_is_leased_at_the_last_moment_is_played(office, monkeypatch):
    office.start(office.create([ADA, BOB, CY], show_up_time=0))
    write, turns = office.database.write, []

    def lease_before_the_last_turn():
        turns.append(True)
        if len(turns) == 3:
            monkeypatch.undo()
            office.lease("cup", most=1)
        return write()

    monkeypatch.setattr(office.database, "write", lease_before_the_last_turn)
    assert settle(office) == (16, False)
    leased = office.matches("cup")[0]
    assert (leased.state, leased.walkovers, leased.absent) == ("running", 0, ())


def test_nothing_is_written_while_every_bot_is_there(office):
    office.start(office.create([ADA, BOB]))
    settle(office, ADA, BOB)
    statements = []
    with before_each_statement(office.database, statements.append):
        no_shows.settle(office.database, office.id("cup"))
    assert not [each for each in statements if "IMMEDIATE" in each or "advisory" in each]


def test_a_crowd_is_settled_in_parts_with_no_query_for_each_bot(office, caplog):
    caplog.set_level(logging.INFO, no_shows.__name__)
    names = [f"owner{number}/bot" for number in range(70)]
    office.add(*names)
    office.start(office.create(names, games=2, show_up_time=0))
    statements = []
    with before_each_statement(office.database, statements.append):
        games, more = settle(office)
    assert more
    assert len(statements) < len(names)
    while more:
        part, more = settle(office)
        games += part
    assert games == 70 * 69
    office.advance("cup")
    assert office.show("cup").state == "finished"
    logged = [record.bot for record in caplog.records if record.name == no_shows.__name__]
    assert sorted(logged) == sorted(f"{name}@1" for name in names)
