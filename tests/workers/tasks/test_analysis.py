"""Measuring luck and analysing versions, in the worker's real child processes."""

from contextlib import closing

import psutil
import pytest
from sqlalchemy import update

from tests.support.desk import Desk
from unoarena import GameLog, analysis
from unoarena_server.analysis import measuring, reports
from unoarena_server.bots import registry
from unoarena_server.runtime.settings import Queue
from unoarena_server.store import games
from unoarena_server.store.models import Game
from unoarena_workers.broker import Task
from unoarena_workers.slots import Slots


@pytest.fixture
def desk(database, tmp_path, monkeypatch, office):
    office.add("ada/a")
    office.run(["ada/a", "greedy"], games=6)
    office.give_real_logs("cup")
    with closing(Desk(database, tmp_path, monkeypatch, measure_luck="all")) as made:
        made.announce("worker")
        yield made


def unmeasured(desk):
    with desk.database.read() as session:
        return measuring.count_unmeasured(session)


def children():
    found = psutil.Process().children()
    return [each for each in found if "unoarena_server.analysis.jobs" in each.cmdline()]


def test_old_games_are_measured_at_the_lowest_priority_past_lost_logs_and_a_dead_child(
    desk, office
):
    with desk.database.write() as session:
        session.execute(update(Game).filter_by(number=2).values(log=None))
        session.execute(update(Game).filter_by(number=3).values(log=b"damaged"))
    desk.worker.analysts.spare.start()
    children()[0].kill()
    for _ in range(2):
        desk.run(Task.RECONCILE)
        desk.work(Queue.RATINGS)
    assert unmeasured(desk) == 0
    assert [each.nice() for each in children()] == [19]
    assert office.show("cup").standings[0].adjusted.measured_games == 6
    with desk.database.read() as session:
        stored = [games.find(session, f"1-{number}") for number in (1, 2, 3)]
    assert stored[0].luck == analysis.luck(GameLog.from_bytes(stored[0].log))
    assert [each.luck_method for each in stored] == [analysis.LUCK_METHOD, 0, 0]


def test_it_gives_its_slot_to_a_task_that_waits(desk):
    desk.worker.slots = Slots(1, ["this task", "one that waits"])
    assert desk.run(Task.MEASURE_LUCK, 1).result == "0 games, and more are left"
    assert unmeasured(desk) == 6


def test_nothing_is_measured_while_bots_play_and_no_core_is_idle(desk, office, monkeypatch):
    office.start(office.create(["random", "greedy"], name="next"))
    office.lease("next")
    never_idle = psutil.cpu_times()
    monkeypatch.setattr(psutil, "cpu_times", lambda: never_idle)
    assert desk.run(Task.MEASURE_LUCK, 1).result == "0 games"
    assert (unmeasured(desk), children()) == (6, [])


def test_an_analysis_is_stored_without_a_name_and_says_when_the_logs_are_gone(desk):
    def analysed():
        with desk.database.write() as session:
            reports.ask(session, version := registry.resolve(session, "ada/a")[1])
        desk.lift_holds()
        desk.run(Task.RECONCILE)
        assert (Task.ANALYSE_VERSION, version.id) in desk.take(Queue.RATINGS)
        desk.run(Task.ANALYSE_VERSION, version.id)
        assert desk.run(Task.ANALYSE_VERSION, version.id).result == "there was nothing to do"
        with desk.database.read() as session:
            return reports.of_version(session, version)

    row, report = analysed()
    assert (report["games"], row.problem) == (6, "")
    assert report["costs"]
    assert "ada" not in row.report
    with desk.database.write() as session:
        session.execute(update(Game).values(log=None))
    row, report = analysed()
    assert not report
    assert "pruned" in row.problem
