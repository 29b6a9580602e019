"""How tasks follow one another, and what happens when one is lost or meets a bug."""

from datetime import timedelta

import pytest
from sqlalchemy import text, update

from unoarena_server.people import renaming
from unoarena_server.runtime.settings import Queue
from unoarena_server.store.clock import database_time
from unoarena_server.store.models import Match, TaskHold, Tournament
from unoarena_server.tournaments.lifecycle import control, due, legs
from unoarena_workers.broker import Task
from unoarena_workers.gauges import ArenaGauges
from unoarena_workers.tasks.base import MOST_FAILURES

pytestmark = pytest.mark.both_databases

PAIR = ["random", "greedy"]
UPKEEP, RATINGS = Queue.UPKEEP, Queue.RATINGS


def rename(database, table, old, new):
    with database.write() as session:
        session.execute(text(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}"))


def bugs(caplog):
    return [r for r in caplog.records if r.exc_info and r.name.startswith("unoarena")]


def played_out(office):
    office.start(office.create(PAIR))
    office.commit(office.lease("cup"))


@pytest.fixture(autouse=True)
def _a_worker(desk):
    desk.announce("worker")


def test_each_task_sends_the_next_until_the_tournament_ends_rated(desk, office):
    office.create(PAIR)
    desk.run(Task.RECONCILE)
    desk.work(UPKEEP)
    office.commit(office.lease("cup"))
    desk.run(Task.ADVANCE_TOURNAMENT, office.id("cup"))
    assert office.row("cup").state == "running"
    assert desk.work(RATINGS) == {(Task.RATE_TOURNAMENT, "SUCCESS"): 1}
    assert office.row("cup").state == "finished"
    desk.run(Task.RECONCILE)
    assert desk.take(RATINGS) == [], "Its pool is fitted, and its standings are stored."


@pytest.mark.parametrize("clock_step", [timedelta(minutes=15), timedelta(minutes=-15)])
def test_a_task_is_sent_again_only_once_it_must_have_been_lost(desk, office, clock_step):
    office.create(PAIR)
    start = (Task.START_TOURNAMENT, office.id("cup"))
    for _ in range(3):
        desk.run(Task.RECONCILE)
    assert desk.take(UPKEEP).count(start) == 1
    with desk.database.write() as session:
        then = database_time(clock_step)
        session.execute(update(TaskHold).values(since=then, until=then))
    desk.run(Task.RECONCILE)
    assert desk.take(UPKEEP).count(start) == 1


def test_nothing_is_sent_to_a_queue_that_no_worker_takes(desk, office):
    desk.announce("worker", queues=[UPKEEP])
    played_out(office)
    desk.run(Task.RECONCILE)
    assert desk.take(RATINGS) == []


def test_a_tournament_that_meets_a_bug_is_paused_and_holds_up_no_other(desk, office, caplog):
    office.create(PAIR, name="seeded")
    office.create(PAIR, name="listed", seeding="listed")
    # Only seeding by rating reads this column.
    rename(desk.database, "ratings", "elo", "gone")
    desk.run(Task.RECONCILE)
    ended = desk.work(UPKEEP)
    assert ended[Task.START_TOURNAMENT, "FAILURE"] == ended[Task.START_TOURNAMENT, "SUCCESS"] == 1
    paused = office.show("seeded")
    assert (paused.state, office.show("listed").state) == ("paused", "running")
    assert f"failed {MOST_FAILURES} times in a row on the arena's side" in paused.note
    assert [record.tournament for record in bugs(caplog)] == ["seeded"] * MOST_FAILURES
    assert "ratings.elo" in str(bugs(caplog)[0].exc_info[1])
    counted = desk.worker.heartbeat.registry.get_sample_value
    for outcome, count in (("retried", MOST_FAILURES - 1), ("failed", 1)):
        assert counted("unoarena_tasks_total", {"queue": "upkeep", "outcome": outcome}) == count

    rename(desk.database, "ratings", "gone", "elo")
    office.do(control.resume, "seeded")
    desk.run(Task.RECONCILE)
    desk.work(UPKEEP)
    assert (office.show("seeded").state, office.show("seeded").note) == ("running", "")


@pytest.mark.parametrize(("table", "column"), [("tokens", "expires_at"), ("tournaments", "runs")])
def test_a_task_that_no_pause_can_stop_rests_after_its_retries(desk, office, caplog, table, column):
    office.create(PAIR)
    rename(desk.database, table, column, "gone")
    for _ in range(3):
        desk.run(Task.RECONCILE)
        desk.work(UPKEEP)
    assert len(bugs(caplog)) == MOST_FAILURES


def test_a_bundle_that_meets_a_bug_fails_and_pauses_its_tournament(desk, office):
    office.start(office.create(PAIR))
    rename(desk.database, "matches", "arbiter", "gone")
    result = desk.run(Task.PLAY_MATCHES, [1])
    assert (result.state, "arbiter" in str(result.result)) == ("FAILURE", True)
    assert office.row("cup").state == "paused"


def test_a_fit_that_keeps_failing_only_delays_a_tournaments_end(desk, office):
    played_out(office)
    rename(desk.database, "tallies", "wins", "gone")
    desk.run(Task.RECONCILE)
    ended = desk.work(UPKEEP, RATINGS)
    assert ended[Task.REFIT_POOL, "FAILURE"] == ended[Task.RATE_TOURNAMENT, "FAILURE"] == 1
    assert office.row("cup").state == "running"
    with desk.database.write() as session:
        long_ago = database_time(-2 * legs.RATINGS_PATIENCE)
        session.execute(update(Tournament).values(played_out_at=long_ago))
    desk.run(Task.ADVANCE_TOURNAMENT, office.id("cup"))
    assert office.row("cup").state == "finished"


@pytest.mark.parametrize(
    ("backlog", "seconds", "again"), [(0, 0, False), (0, 10, True), (1, 10, False), (1, 90, True)]
)
def test_a_lost_bundle_is_sent_again(desk, office, backlog, seconds, again):
    desk.announce("arbiter", "arbiter", streams=office.versions(*PAIR))
    office.start(office.create(PAIR))
    desk.run(Task.ADVANCE_TOURNAMENT, office.id("cup"))
    assert desk.take(Queue.PLAY) == [(Task.PLAY_MATCHES, [1])]
    if backlog:
        desk.worker.broker.send(Task.PLAY_MATCHES, [99])
    with desk.database.write() as session:
        session.execute(update(Match).values(sent_at=database_time(timedelta(seconds=-seconds))))
    desk.lift_holds()
    desk.run(Task.RECONCILE)
    desk.work(UPKEEP)
    assert ((Task.PLAY_MATCHES, [1]) in desk.take(Queue.PLAY)) == again


def test_reconcile_has_a_renamed_accounts_logs_rewritten(desk, office):
    office.add("ada/a")
    office.manage(renaming.rename, "ada", "eve")
    desk.run(Task.RECONCILE)
    assert desk.work(UPKEEP)[Task.REWRITE_LOGS, "SUCCESS"] == 1
    with desk.database.read() as session:
        assert due.find_work(session) == (None, False)


def test_a_resting_ladder_keeps_nothing_busy_and_is_not_stalled(desk, office):
    office.start(office.create("all", format="ladder"))
    desk.stall()
    with desk.database.read() as session:
        assert due.find_work(session) == (None, False)
    gauges = {each.name: each.samples[0].value for each in ArenaGauges(desk.database).collect()}
    assert gauges["unoarena_tournaments_running"] == 1
    assert gauges["unoarena_tournament_stall_seconds"] == 0
