"""From an organiser's question to a report: the queue of examinations, and the task."""

import json
from datetime import timedelta

import pytest
from sqlalchemy import delete, select, update

from tests.support.sandboxes import needs_sandbox
from unoarena._core.uploads import archive
from unoarena._core.uploads.layout import Place
from unoarena.errors import ConflictError
from unoarena_server.runtime.settings import Queue
from unoarena_server.similarity import examinations, report, subjects
from unoarena_server.similarity.examinations import Result
from unoarena_server.store.clock import database_now
from unoarena_server.store.models import Examination, Upload
from unoarena_workers.broker import Task
from unoarena_workers.sandbox.examining import Examiner

NO_CODE = {"files": [], "left_out": 0}
HEAD = "import os, time\nfrom unoarena import Bot\nclass Mine(Bot):\n    def play(self, view):\n"


def bot(body):
    return archive.zipped({"bot.py": f"{HEAD}        {body}\n".encode()})


@pytest.fixture
def cup(office):
    """Two identical uploads, a connected bot and a house bot."""
    office.add("ada/a", "bo/b", "cy/c")
    office.mark_hosted("ada/a", "bo/b", language="python")
    with office.database.write() as session:
        for version in office.versions("ada/a", "bo/b"):
            session.add(Upload(version_id=version, archive=bot("return view.playable[-1]")))
    office.start(office.create(["ada/a", "bo/b", "cy/c", "greedy"]))
    return lambda **options: report.check(office.database, "cup", **options)


def settle(database, *conditions, **values):
    with database.write() as session:
        for key in session.scalars(select(Examination.id).where(*conditions)).all():
            examinations.finish(session, key, 0, Result(**{"code": NO_CODE} | values))


def sent(desk):
    desk.run(Task.RECONCILE)
    return [key for task, key in desk.take(Queue.HOSTED) if task is Task.EXAMINE_UPLOAD]


def lapse(database):
    with database.write() as session:
        session.execute(update(Examination).values(held_until=None))


@needs_sandbox
def test_each_examination_sends_the_next_until_the_report_is_done(desk, cup):
    assert "a worker that can run uploads" in cup().waiting_for
    desk.announce("worker")
    settle(desk.database, Examination.subject.in_([*subjects.HOUSE, *subjects.SAMPLES]))
    desk.run(Task.RECONCILE)
    assert desk.work(Queue.HOSTED) == {(Task.EXAMINE_UPLOAD, "SUCCESS"): 3}
    found = cup()
    assert (found.done, found.examined, found.usual_agreement) == (True, 2, 1)
    assert [each.versions for each in found.identical] == [("ada/a@1", "bo/b@1")]
    assert sent(desk) == [], "A second report needs no new examination."


@pytest.mark.both_databases
def test_a_few_are_sent_at_once_and_again_only_when_lost(desk, cup):
    desk.announce("worker")
    cup()
    first = sent(desk)
    assert (len(first), sent(desk)) == (examinations.AT_ONCE_A_WORKER, [])
    lapse(desk.database)
    assert sent(desk) == first


@pytest.mark.both_databases
def test_one_that_keeps_dying_is_given_up_and_a_late_attempt_stores_nothing(database, cup):
    cup()
    for attempt in range(1, examinations.MOST_ATTEMPTS + 1):
        with database.write() as session:
            assert examinations.take(session, 1) == attempt
            assert examinations.take(session, 1) is None, "Its message came twice."
            examinations.finish(session, 1, attempt - 1, Result())
        lapse(database)
    with database.write() as session:
        assert examinations.take(session, 1) is None
    settle(database)
    assert "The arena failed to examine it." in " ".join(each.text for each in cup().remarks)
    assert not cup(retry=True).done


@pytest.mark.both_databases
def test_a_removed_upload_takes_its_examination_along_and_is_explained(office, database, cup):
    cup()
    settle(database)
    with database.write() as session:
        session.execute(delete(Upload).filter_by(version_id=office.versions("bo/b")[0]))
        assert len(session.scalars(select(Examination.upload_id).distinct()).all()) == 2
    remarks = {each.version: each.text for each in cup().remarks}
    assert "has been removed" in remarks["bo/b@1"]
    assert "its author's machine" in remarks["cy/c@1"]
    with database.write() as session:
        examinations.forget_old(session, database_now(session) + timedelta(days=31))
    assert cup().examined == 0


def test_there_is_no_report_without_the_starters_to_discount(database, cup):
    cup()
    settle(database, code=None)
    with pytest.raises(ConflictError, match="could not read the starters"):
        cup()


def test_a_tournament_needs_a_start_but_no_uploads(office):
    office.create(["random", "greedy"])
    with pytest.raises(ConflictError, match="has not started"):
        report.check(office.database, "cup")
    office.start("cup")
    found = report.check(office.database, "cup")
    assert (found.done, found.uploads, found.remarks) == (True, 0, ())


@needs_sandbox
@pytest.mark.parametrize(
    ("body", "seconds", "failure"),
    [
        ("time.sleep(99)", 0.5, "ran out of its"),
        ("os.write(int(os.sys.argv[1]), bytes(999)); os._exit(0)", 60, "wrote more than"),
    ],
)
def test_a_bot_cannot_hold_or_flood_its_examination(body, seconds, failure):
    plan = [json.dumps([1, 2, "round", 500]), "wilderness"]
    outcome = Examiner().ask(bot(body), Place(""), plan, None, seconds)
    assert outcome.data == b""
    assert outcome.failure.startswith(failure)
