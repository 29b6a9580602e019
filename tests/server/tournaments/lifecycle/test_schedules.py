"""When tournaments and series start."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support.office import DAY, HOUR, MINUTE, Office
from unoarena.errors import ConflictError, InvalidInputError
from unoarena_server.tournaments.lifecycle import control, starts

pytestmark = pytest.mark.both_databases

PAIR = ["random", "greedy"]


@pytest.fixture
def office(database):
    return Office(database)


def nightly(office, entrants=PAIR, **fields):
    office.create(entrants, **{"name": "nightly", "schedule": "0 2 * * *", **fields})
    return office.show("nightly").next_run


def test_a_tournament_starts_at_its_time_and_not_before(office):
    due = office.now + DAY
    office.create(PAIR, starts_at=due.isoformat())
    assert office.start("cup", due - MINUTE).next_run == due
    started = office.start("cup", due)
    assert (started.state, started.started_at, started.next_run) == ("running", due, None)


def test_a_start_just_missed_is_at_once_and_one_long_past_is_a_mistake(office):
    office.create(PAIR, starts_at=(office.now - 5 * MINUTE).isoformat())
    assert office.start("cup").state == "running"
    with pytest.raises(InvalidInputError, match="starts_at is in the past"):
        office.create(PAIR, name="old", starts_at=(office.now - 2 * HOUR).isoformat())


def test_a_run_starts_once_however_many_schedulers_find_it_due(office):
    due, series = nightly(office), office.id("nightly")

    def start(_):
        with office.database.write() as session:
            starts.start_if_due(session, series, due)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(start, range(16)))
    office.finish("nightly/1")
    start(None)
    assert office.names() == ["nightly", "nightly/1"]
    assert office.show("nightly").next_run == due + DAY


def test_after_downtime_one_late_run_starts_and_no_backlog(office):
    due = nightly(office)
    back = due + 5 * DAY + HOUR
    office.start("nightly", back)
    office.finish("nightly/1")
    series = office.start("nightly", back + MINUTE)
    assert (series.latest_run, series.next_run) == ("nightly/1", due + 6 * DAY)


def test_a_run_waits_for_the_one_before(office):
    due = nightly(office)
    office.start("nightly", due)
    office.start("nightly", due + 3 * DAY)
    assert office.names() == ["nightly", "nightly/1"]
    assert office.waits_for("nightly") == "nightly/1 to end"
    office.finish("nightly/1")
    for _ in range(2):
        office.start("nightly", due + 3 * DAY)
        office.finish("nightly/2")
    assert office.names() == ["nightly", "nightly/1", "nightly/2"]
    assert office.waits_for("nightly") == ""


@pytest.mark.parametrize("eve", ["2031-03-29", "2031-10-25"])
def test_the_night_that_the_clocks_change_has_one_run(office, eve):
    office.now = datetime.fromisoformat(f"{eve} 22:00").replace(tzinfo=UTC)
    nightly(office, schedule="30 2 * * *", timezone="Europe/Berlin")
    for step in range(12):
        if run := office.start("nightly", office.now + step * 30 * MINUTE).latest_run:
            office.finish(run)
    assert office.names() == ["nightly", "nightly/1"]


def test_an_edit_changes_the_runs_to_come_and_not_the_one_under_way(office):
    due = nightly(office)
    office.start("nightly", due)
    office.now = due
    office.edit(PAIR, name="nightly", schedule="0 5 * * *", games=12)
    assert office.show("nightly").next_run == due + 3 * HOUR
    assert office.finish("nightly/1").games == 8
    office.start("nightly", due + 3 * HOUR)
    assert office.finish("nightly/2").games == 12
    with pytest.raises(ConflictError, match="needs a schedule"):
        office.edit(PAIR, name="nightly")


def test_a_tournament_can_be_edited_only_until_it_starts(office):
    office.create(PAIR, starts_at=(office.now + DAY).isoformat())
    with pytest.raises(ConflictError, match="tournament edit"):
        office.create(PAIR)
    office.edit(PAIR, games=4)
    assert office.start("cup").planned_games == 4
    with pytest.raises(ConflictError, match="cup is running"):
        office.edit(PAIR)


def test_a_paused_series_skips_its_runs_and_an_ended_one_has_no_more(office):
    office.now -= 10 * DAY
    missed = nightly(office)
    office.do(control.pause, "nightly")
    assert office.start("nightly", missed).next_run is None
    office.do(control.resume, "nightly")
    due = office.show("nightly").next_run
    assert due > missed + 8 * DAY
    office.start("nightly", due)
    office.do(control.cancel, "nightly")
    assert office.finish("nightly/1").state == "finished"
    assert office.start("nightly", due + DAY).over
    assert office.names() == ["nightly", "nightly/1"]


def test_a_run_with_too_few_entrants_says_so_and_the_series_goes_on(office):
    office.add("ada/a", group="class")
    due = nightly(office, "group:class")
    office.start("nightly", due)
    first = office.show("nightly/1")
    assert first.state == "cancelled"
    assert "Too few entrants" in first.note
    office.add("bo/b", group="class")
    office.start("nightly", due + DAY)
    assert office.finish("nightly/2").games == 8
