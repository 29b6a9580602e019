"""A bug in a job of upkeep is logged in full, holds up nothing else, and is given up on."""

import pytest
from prometheus_client import CollectorRegistry
from sqlalchemy import text

from tests.support.office import Office
from unoarena_server.runtime.metrics import WorkerMetrics
from unoarena_server.tournaments.lifecycle import control
from unoarena_workers.tasks.failures import MOST_FAILURES
from unoarena_workers.tasks.upkeep import Upkeep

pytestmark = pytest.mark.both_databases

PAIR = ["random", "greedy"]


def rename(database, table, old, new):
    with database.write() as session:
        session.execute(text(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}"))


def tick(upkeep, times):
    for _ in range(times):
        upkeep.tick()


@pytest.fixture
def upkeep(database):
    return Upkeep(database, WorkerMetrics(CollectorRegistry()))


def test_a_tournament_that_meets_a_bug_is_paused_until_it_is_resumed(database, upkeep, caplog):
    office = Office(database)
    office.create(PAIR, name="seeded")
    office.create(PAIR, name="listed", seeding="listed")
    # Only seeding by rating reads this column.
    rename(database, "ratings", "elo", "gone")
    tick(upkeep, MOST_FAILURES - 1)
    assert (office.show("seeded").state, office.show("listed").state) == ("scheduled", "running")

    tick(upkeep, 3)
    paused = office.show("seeded")
    assert paused.state == "paused"
    assert f"failed {MOST_FAILURES} times in a row on the arena's side" in paused.note
    traces = [record for record in caplog.records if record.exc_info]
    assert [record.tournament for record in traces] == ["seeded"] * MOST_FAILURES
    assert "ratings.elo" in str(traces[0].exc_info[1])
    assert "free space" not in caplog.text

    rename(database, "ratings", "gone", "elo")
    office.do(control.resume, "seeded")
    upkeep.tick()
    assert (office.show("seeded").state, office.show("seeded").note) == ("running", "")


@pytest.mark.parametrize(("table", "column"), [("tokens", "expires_at"), ("tournaments", "runs")])
def test_a_job_that_no_pause_can_stop_is_no_longer_tried_at_each_tick(
    database, upkeep, caplog, table, column
):
    Office(database).create(PAIR)
    rename(database, table, column, "gone")
    tick(upkeep, 3 * MOST_FAILURES)
    assert len([record for record in caplog.records if record.exc_info]) == MOST_FAILURES
