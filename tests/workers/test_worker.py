from sqlalchemy import text

from tests.support.office import Office
from unoarena_server.runtime.settings import Settings
from unoarena_workers.tasks.failures import MOST_FAILURES
from unoarena_workers.worker import Worker


def test_a_task_that_a_bug_stops_at_once_is_not_tried_at_every_wake_up(database, caplog):
    office = Office(database)
    office.start(office.create(["random", "greedy"]))
    with database.write() as session:
        session.execute(text("ALTER TABLE matches RENAME COLUMN arbiter TO gone"))
    worker = Worker(Settings(database.url.render_as_string(), "redis://"))
    for _ in range(3 * MOST_FAILURES):
        worker.play()
    causes = [str(record.exc_info[1]) for record in caplog.records if record.exc_info]
    assert len(causes) == MOST_FAILURES
    assert "no such column: matches.arbiter" in causes[0]
