"""What a tournament says that it waits for, and to whom."""

import pytest
from sqlalchemy import text

from tests.support.office import Office
from unoarena_server.runtime import processes
from unoarena_server.runtime.heartbeat import Heartbeat
from unoarena_server.runtime.settings import Settings
from unoarena_server.store.database import Database
from unoarena_server.store.models import Process, Secret
from unoarena_server.store.outages import Outage, OutageError
from unoarena_server.store.reasons import Stop, StopReason, Wait, WaitReason
from unoarena_server.tournaments.lifecycle import wording

FULL = "the operator: the database's disk is full, or cannot be written"


@pytest.fixture
def office(database):
    office = Office(database)
    office.create(["random", "greedy"])
    return office


def overfill(database):
    with database.write() as session:
        session.execute(text("PRAGMA max_page_count = 1"))
        session.add(Secret(name="large", value=bytes(1 << 20)))


def test_a_full_disk_is_not_taken_for_a_dead_arbiter(office):
    assert office.show("cup").waiting_for == "the operator: no arbiter is running"
    with pytest.raises(OutageError):
        overfill(office.database)
    assert office.show("cup").waiting_for == FULL


def test_a_worker_that_can_beat_but_not_store_says_so_through_other_processes(office):
    with office.database.write() as session:
        for role in ("arbiter", "scheduler"):
            processes.register(session, Process(id=role, role=role, host="", pid=1, metrics=role))
    url = office.database.url.render_as_string()
    workers_own = Database(url)
    with pytest.raises(OutageError):
        overfill(workers_own)
    workers_own.engine.dispose()
    heartbeat = Heartbeat(workers_own, Settings(url, ""), "worker")
    heartbeat.start()
    try:
        assert office.show("cup").waiting_for == FULL
    finally:
        heartbeat.stop()


@pytest.mark.parametrize("reason", WaitReason)
def test_every_wait_has_words_and_keeps_its_detail_from_the_public(reason):
    wait = Wait(reason, [Outage.DISK], detail="See /srv/private.")
    public = wording.waiting_for(wait, public=True)
    assert "private" not in public
    assert public.startswith("the operator: ") == wait.needs_operator
    assert wording.waiting_for(wait).startswith(public)


@pytest.mark.parametrize("reason", StopReason)
def test_every_stop_has_words_and_keeps_its_detail_from_the_public(reason):
    stop = Stop(reason, detail="No group private.")
    assert wording.stopped(stop) == f"{wording.stopped(Stop(reason))} No group private."
    assert "private" not in wording.stopped(stop, public=True)
