"""What a worker tells the arena while it finds out whether its sandbox works."""

import pytest

from tests.support.sandboxes import needs_sandbox
from tests.support.waiting import wait_for
from unoarena_server.runtime import processes, queues
from unoarena_server.runtime.settings import Queue
from unoarena_workers import worker
from unoarena_workers.sandbox import process

_HELD_UP = """
import os, sys, time
while not os.path.exists({verdict!r}):
    time.sleep(0.02)
if complaint := open({verdict!r}).read():
    sys.exit(complaint)
"""


@needs_sandbox
@pytest.mark.parametrize("complaint", ["", "bwrap: no namespaces"], ids=["works", "fails"])
def test_a_sandbox_that_is_slow_to_start_calls_for_the_operator_only_once_it_fails(
    desk, office, tmp_path, monkeypatch, request, complaint
):
    def read(question):
        with desk.database.read() as session:
            return question(session)

    def waits_for():
        for role in ("scheduler", "arbiter"):
            desk.announce(role, role)
        desk.stall()
        return office.show("cup").waiting_for

    verdict, launcher = tmp_path / "verdict", tmp_path / "launcher.py"
    launcher.write_text(_HELD_UP.format(verdict=str(verdict)) + process._LAUNCHER.read_text())
    monkeypatch.setattr(process, "_LAUNCHER", launcher)
    # It would end the tests' own process a little later.
    monkeypatch.setattr(worker, "end_in_time", lambda: None)
    monkeypatch.setattr(worker, "_PROBE_SECONDS", 0)
    monkeypatch.setattr(processes, "BEAT_SECONDS", 0.2)
    office.upload("ada/a")
    office.start(office.create(["ada/a", "random"]))
    taken = set(Queue)
    desk.worker.announce(lambda: list(taken), taken.add, taken.remove)
    request.addfinalizer(desk.worker.stop)
    assert waits_for() == "a worker with room for it on the hosted queue"
    assert not read(queues.workers)[Queue.HOSTED]

    (tmp_path / "draft").write_text(complaint)
    (tmp_path / "draft").rename(verdict)
    wait_for(lambda: read(queues.workers)[Queue.HOSTED] or read(processes.sandbox_problem))
    assert read(queues.workers)[Queue.HOSTED] == (not complaint)
    assert ("the operator: no worker can run uploads" in waits_for()) == bool(complaint)
